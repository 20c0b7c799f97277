// One thread's part of the search.
#pragma once

#include "search/Search.h"

namespace approx::runtime::verify {

/// Returns when the search is over.
void branchAndBound(Search &search, int worker);

} // namespace approx::runtime::verify
