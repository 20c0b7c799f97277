#include "numeric/Intervals.h"

namespace approx::runtime {
namespace {

/// At most the sum of each end times its weight, where `sign` picks the ends that make it least.
double leastSum(const Intervals &matrix, int64_t row, std::span<const double> vector, double sign) {
  double sum = 0;
  double size = 0;
  for (int64_t column = 0; column < matrix.columns; ++column) {
    const double weight = sign * vector[column];
    if (weight == 0)
      continue;
    const Interval entry = matrix.at(row, column);
    const double end = weight > 0 ? entry.lower : entry.upper;
    sum += weight * end;
    size += std::max(std::abs(weight), DBL_MIN) * std::abs(end) + DBL_MIN;
  }
  const double least = sum - sumError(matrix.columns + 4, size);
  return std::isfinite(least) ? least : -HUGE_VAL;
}

} // namespace

void Intervals::tighten(const Intervals &by) {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < columns; ++column)
      tighten(row, column, by.at(row, column));
}

Interval Intervals::times(int64_t row, std::span<const double> vector) const {
  return {leastSum(*this, row, vector, 1), 0 - leastSum(*this, row, vector, -1)};
}

} // namespace approx::runtime
