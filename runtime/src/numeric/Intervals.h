// Matrices that are known only by bounds on their entries.
#pragma once

#include "numeric/Interval.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace approx::runtime {

/// In row-major order. Its bounds are infinite at first, and never NaN.
struct Intervals {
  Intervals() = default;
  Intervals(int64_t rows, int64_t columns)
      : rows(rows), columns(columns), lower(rows * columns, -HUGE_VAL),
        upper(rows * columns, HUGE_VAL) {}

  Interval at(int64_t row, int64_t column) const {
    return {lower[row * columns + column], upper[row * columns + column]};
  }

  void tighten(int64_t row, int64_t column, Interval by) {
    raiseTo(lower[row * columns + column], by.lower);
    cutTo(upper[row * columns + column], by.upper);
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
