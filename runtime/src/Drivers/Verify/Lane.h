// One thread's part of the search.
#pragma once

#include "Drivers/Verify/Search.h"

namespace approx::runtime::verify {

/// Returns when the search is over.
void searchOnLane(Search &search, int lane);

} // namespace approx::runtime::verify
