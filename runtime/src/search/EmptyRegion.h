// Finds the properties that are unsat whatever the network does.
#pragma once

#include "spec/Problem.h"

namespace approx::runtime::verify {

/// Whether, in every case, the constraints that name no output leave no input.
bool hasEmptyRegion(const Problem &problem);

} // namespace approx::runtime::verify
