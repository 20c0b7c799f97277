#include "numeric/MatrixNorms.h"

#include "approx/approx.h"
#include "numeric/Spectral.h"
#include "support/Overdue.h"

namespace approx::runtime {
namespace {

using Size = double (Interval::*)() const;

std::vector<double> rowOf(const Intervals &matrix, int64_t row, Size size) {
  std::vector<double> sizes(matrix.columns);
  for (int64_t column = 0; column < matrix.columns; ++column)
    sizes[column] = (matrix.at(row, column).*size)();
  return sizes;
}

/// The l1 operator norm is the largest sum in a column.
double largestColumn(const Intervals &matrix, Size size, decltype(lengthUp) length) {
  std::vector<double> sizes(matrix.rows);
  double largest = 0;
  for (int64_t column = 0; column < matrix.columns; ++column) {
    for (int64_t row = 0; row < matrix.rows; ++row)
      sizes[row] = (matrix.at(row, column).*size)();
    largest = std::max(largest, length(APPROX_NORM_1, sizes));
  }
  return largest;
}

double geometricMeanUp(double a, double b) {
  return stepUp(std::sqrt(a) * std::sqrt(b) * (1 + sumError(4, 1)));
}

double spectralNormDown(const Intervals &matrix) {
  const std::vector<double> direction = steepestDirection(matrix);
  std::vector<double> image(matrix.rows);
  for (int64_t row = 0; row < matrix.rows; ++row)
    image[row] = matrix.times(row, direction).mignitude();
  const double gain = lengthDown(APPROX_NORM_2, image) / lengthUp(APPROX_NORM_2, direction);
  return std::max(0.0, stepDown(gain));
}

} // namespace

double rowNormUp(const Intervals &matrix, int64_t row, int32_t norm, double sum) {
  return std::min(lengthUp(norm, rowOf(matrix, row, &Interval::magnitude)), sum);
}

double normUp(const Intervals &matrix, int32_t norm, std::span<const double> sums) {
  if (isOverdue())
    return HUGE_VAL;
  std::vector<double> rows(matrix.rows);
  for (int64_t row = 0; row < matrix.rows; ++row)
    rows[row] = rowNormUp(matrix, row, dualOf(norm), sums[row]);
  const double byRows = lengthUp(norm, rows);
  if (norm == APPROX_NORM_INF || matrix.rows == 1)
    return byRows;
  if (norm == APPROX_NORM_1)
    return std::min(byRows, largestColumn(matrix, &Interval::magnitude, lengthUp));
  const double interpolated =
      geometricMeanUp(normUp(matrix, APPROX_NORM_1, sums), normUp(matrix, APPROX_NORM_INF, sums));
  return std::min({byRows, interpolated, spectralNormUp(matrix)});
}

double normDown(const Intervals &matrix, int32_t norm) {
  if (isOverdue())
    return 0;
  if (norm == APPROX_NORM_1)
    return largestColumn(matrix, &Interval::mignitude, lengthDown);
  double largest = norm == APPROX_NORM_2 && matrix.rows > 1 ? spectralNormDown(matrix) : 0;
  for (int64_t row = 0; row < matrix.rows; ++row)
    largest = std::max(largest, lengthDown(dualOf(norm), rowOf(matrix, row, &Interval::mignitude)));
  return largest;
}

} // namespace approx::runtime
