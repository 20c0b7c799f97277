// An interval, and how regions and results become one. Freestanding code shares this.
#pragma once

#include "numeric/Number.h"

#include <algorithm>
#include <cmath>

namespace approx::runtime {

struct Interval {
  double lower = -HUGE_VAL;
  double upper = HUGE_VAL;

  /// The most and the least absolute value in it.
  double magnitude() const { return std::max(-lower, upper); }
  double mignitude() const { return std::max({lower, -upper, 0.0}); }
};

/// Tighten a bound by a program's result. One that is not finite, whatever its sign, is no bound.
inline void raiseTo(double &lower, double result) {
  lower = std::isfinite(result) ? std::max(lower, result) : lower;
}

inline void cutTo(double &upper, double result) {
  upper = std::isfinite(result) ? std::min(upper, result) : upper;
}

inline Interval operator-(Interval a, Interval b) {
  return {stepDown(a.lower - b.upper), stepUp(a.upper - b.lower)};
}

/// A centre and a radius that cover an interval whose ends may be rounded decimals. A point keeps a
/// radius of zero, which spares its symbol: programs allow for the rounding of a centre.
inline Number centered(Interval ends) {
  if (ends.lower == ends.upper)
    return {ends.lower, 0};
  const double middle = ends.lower / 2 + ends.upper / 2;
  // Covers half a unit in the last place of an end, and the two roundings of the radius.
  const double error = sumError(2, std::max(std::abs(ends.lower), std::abs(ends.upper))) + DBL_MIN;
  return {middle, std::max(ends.upper - middle, middle - ends.lower) + error};
}

/// The reverse, for a centre and a radius that may be rounded decimals.
inline Interval endsAround(double center, double radius) {
  const double reach = radius + sumError(2, std::abs(center) + radius) + DBL_MIN;
  return {center - reach, center + reach};
}

} // namespace approx::runtime
