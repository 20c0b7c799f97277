// A matrix that is known only by bounds on its entries.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace approx::runtime {

struct Interval {
  double lower = -HUGE_VAL;
  double upper = HUGE_VAL;

  /// The most and the least absolute value in it.
  double magnitude() const { return std::max(-lower, upper); }
  double mignitude() const { return std::max({lower, -upper, 0.0}); }
};

/// In row-major order. Its bounds are infinite at first, and never NaN.
struct Intervals {
  Intervals() = default;
  Intervals(int64_t rows, int64_t columns)
      : rows(rows), columns(columns), lower(rows * columns, -HUGE_VAL),
        upper(rows * columns, HUGE_VAL) {}

  Interval at(int64_t row, int64_t column) const {
    return {lower[row * columns + column], upper[row * columns + column]};
  }

  /// An end that is not finite, whatever its sign, is no bound.
  void tighten(int64_t row, int64_t column, Interval by) {
    const int64_t place = row * columns + column;
    lower[place] = std::isfinite(by.lower) ? std::max(lower[place], by.lower) : lower[place];
    upper[place] = std::isfinite(by.upper) ? std::min(upper[place], by.upper) : upper[place];
  }

  void tighten(const Intervals &by);

  /// Encloses a row's product with a vector, whose elements may be rounded decimals.
  Interval times(int64_t row, std::span<const double> vector) const;

  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> lower;
  std::vector<double> upper;
};

} // namespace approx::runtime
