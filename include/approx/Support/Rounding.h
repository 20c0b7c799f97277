// Facts about float64 in round-to-nearest, from which every error bound is built.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace approx {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// One operation whose result is normal is off by at most this share of that result.
constexpr double kUnitRoundoff = 0x1p-53;

/// Exceeds the total error from underflow in any sum that fits in memory. It is far above the
/// subnormal range, where many processors are slow.
constexpr double kUnderflow = 0x1p-900;

/// Not below the real result of the one operation that gave `rounded`.
inline double roundedUp(double rounded) { return std::nextafter(rounded, kInfinity); }

/// A sum of products, none of which passes through more than `depth` roundings, is off by at
/// most this share of the sum of their magnitudes, apart from underflow.
inline double sumError(int64_t depth, double unit = kUnitRoundoff) {
  const double share = static_cast<double>(depth) * unit;
  return roundedUp(share / (1 - share));
}

} // namespace approx
