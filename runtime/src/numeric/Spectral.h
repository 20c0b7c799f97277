// The largest singular value.
#pragma once

#include "numeric/Intervals.h"

namespace approx::runtime {

/// At least that of every matrix within the intervals. Iteration only suggests it, and it is then
/// proved. A call that is overdue gets a looser bound, which may be infinite.
double spectralNormUp(const Intervals &matrix);

/// A vector of about unit length that the intervals' centre stretches about the most.
std::vector<double> steepestDirection(const Intervals &matrix);

} // namespace approx::runtime
