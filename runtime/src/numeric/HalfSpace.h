// Lower bounds on the probability of an interval, and of a half-space within a box.
#pragma once

#include "numeric/Intervals.h"

namespace approx::runtime {

/// The sum of their sizes, rounded to nearest at each step.
double steepnessOf(std::span<const double> slopes);

/// Encloses the probability that a standard normal variable exceeds z.
Interval normalTail(double z);

/// Not above the probability that a standard normal variable lies in the interval.
double normalMassDown(Interval ends);

/// Within the interval, a standard normal variable is at most this many half-widths from one that
/// is uniform there.
double unevenness(Interval ends);

/// Each gives at most the probability that `constant + slopes . e` is negative, for independent e.
/// Here they are uniform in [-1, 1].
double uniformShareBelow(double constant, std::span<const double> slopes);

/// Here each is a standard normal variable that is known to lie in its interval, scaled to [-1, 1].
double normalShareBelow(double constant, std::span<const double> slopes,
                        std::span<const double> lower, std::span<const double> upper);

} // namespace approx::runtime
