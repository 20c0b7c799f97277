// A property of two networks, in the inputs of the `tied` programs: the first network's inputs x,
// and then the differences d by which the second's exceed them.
#pragma once

#include "spec/Problem.h"

namespace approx::runtime::verify {

/// How many inputs the problem does not make equal in both networks.
int64_t differingInputs(const Problem &problem, int64_t inputs);

/// The same problem in x and d, if it keeps each difference narrow beside its input.
std::optional<Problem> inDifferences(const Problem &problem, int64_t inputs);

} // namespace approx::runtime::verify
