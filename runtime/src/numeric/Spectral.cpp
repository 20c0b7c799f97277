// Matrices here are scaled so that their largest entry is about 1. Then nothing overflows, and all
// that underflow can lose is far below kUnderflow.
#include "numeric/Spectral.h"

#include "approx/approx.h"
#include "numeric/Norm.h"
#include "support/Overdue.h"

#include <numeric>
#include <random>
#include <utility>

namespace approx::runtime {
namespace {

constexpr double kUnderflow = 1e-200;
constexpr int64_t kFewEntries = 1 << 10;

using Vector = std::vector<double>;

/// At least 1 + the relative error of so many roundings.
double growth(int64_t roundings) { return 1 + sumError(roundings + 4, 1); }

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

struct Matrix {
  int64_t rows;
  int64_t columns;
  Vector entries = Vector(rows * columns);

  std::span<const double> row(int64_t index) const {
    return std::span(entries).subspan(index * columns, columns);
  }

  /// A^T A x
  Vector stretch(std::span<const double> x) const {
    Vector result(columns);
    for (int64_t i = 0; i < rows; ++i) {
      const std::span weights = row(i);
      const double image = dot(weights, x);
      for (int64_t j = 0; j < columns; ++j)
        result[j] += image * weights[j];
    }
    return result;
  }

  /// Whether a limit has ended the work on it. Asking takes longer than a step on a small one.
  bool isGivenUp() const { return rows * columns > kFewEntries && isOverdue(); }

  int64_t mostIterations() const {
    return std::clamp<int64_t>((1 << 22) / (rows * columns), 30, 2000);
  }
};

double middleOf(Interval entry) {
  return std::isfinite(entry.magnitude()) ? entry.lower / 2 + entry.upper / 2 : 0;
}

double radiusOf(Interval entry) {
  return std::max(entry.upper - middleOf(entry), middleOf(entry) - entry.lower) * growth(0);
}

double magnitudeOf(Interval entry) { return entry.magnitude(); }

/// The power of two that scales the largest finite entry.
int exponentOf(const Intervals &matrix) {
  double largest = DBL_MIN;
  for (size_t i = 0; i < matrix.lower.size(); ++i)
    if (const double size = magnitudeOf({matrix.lower[i], matrix.upper[i]}); std::isfinite(size))
      largest = std::max(largest, size);
  return std::ilogb(largest);
}

Matrix partOf(const Intervals &matrix, int exponent, double (*part)(Interval), bool transposes) {
  Matrix result{transposes ? matrix.columns : matrix.rows,
                transposes ? matrix.rows : matrix.columns};
  const double scale = std::ldexp(1, -exponent);
  for (int64_t i = 0; i < result.rows; ++i)
    for (int64_t j = 0; j < result.columns; ++j) {
      const Interval entry = transposes ? matrix.at(j, i) : matrix.at(i, j);
      result.entries[i * result.columns + j] = part({entry.lower * scale, entry.upper * scale});
    }
  return result;
}

/// Power iteration. Leaves the direction in `x`, and returns about the norm's square.
double iterate(const Matrix &matrix, Vector &x) {
  std::minstd_rand random(matrix.columns);
  x.resize(matrix.columns);
  for (double &element : x)
    element = std::normal_distribution()(random) / std::sqrt(x.size());
  double square = 0;
  for (int64_t step = 0; step < matrix.mostIterations() && !matrix.isGivenUp(); ++step) {
    const Vector next = matrix.stretch(x);
    const double before = std::exchange(square, lengthIn(APPROX_NORM_2, next));
    if (square < kUnderflow)
      break;
    std::ranges::transform(next, x.begin(), [&](double element) { return element / square; });
    if (std::abs(square - before) <= 1e-13 * square)
      break;
  }
  return square;
}

/// For entries that are not negative. With any positive x, no eigenvalue of A^T A exceeds the
/// largest (A^T A x)[i] / x[i] (Collatz and Wielandt).
double squareOfPositiveUp(const Matrix &matrix) {
  Vector x(matrix.columns, 1);
  double least = HUGE_VAL;
  for (int64_t step = 0; step < matrix.mostIterations() && !matrix.isGivenUp(); ++step) {
    const Vector next = matrix.stretch(x);
    double ratio = kUnderflow;
    for (size_t i = 0; i < x.size(); ++i)
      ratio = std::max(ratio, next[i] / x[i]);
    least = std::min(least, ratio);
    const double largest = std::ranges::max(next);
    if (largest < kUnderflow || least <= (1 + 1e-9) * dot(next, x) / dot(x, x))
      break;
    std::ranges::transform(next, x.begin(), [&](double z) { return z / largest + 1e-30; });
  }
  return least * growth(matrix.rows + matrix.columns);
}

/// Whether Cholesky's factorisation of shift * I - gram runs to its end. Reads the lower triangle.
bool factorises(Matrix gram, double shift) {
  for (int64_t i = 0; i < gram.rows; ++i)
    for (int64_t j = 0; j <= i; ++j) {
      double &entry = gram.entries[i * gram.columns + j];
      entry = ((i == j ? shift : 0) - entry) - dot(gram.row(i).first(j), gram.row(j).first(j));
      if (i == j && (!(entry > kUnderflow) || gram.isGivenUp()))
        return false;
      entry = i == j ? std::sqrt(entry) : entry / gram.row(j)[j];
    }
  return true;
}

/// For no more rows than columns. If B = shift * I - A A^T factorises in floating point, it is
/// within (n + 1) u trace(B) of a positive definite matrix (Higham, Accuracy and Stability of
/// Numerical Algorithms, theorem 10.3). That bounds the eigenvalues of A A^T.
double squareUp(const Matrix &matrix) {
  const int64_t size = matrix.rows;
  Matrix gram{size, size};
  for (int64_t i = 0; i < size; ++i) {
    if (matrix.isGivenUp())
      return HUGE_VAL;
    for (int64_t j = 0; j <= i; ++j)
      gram.entries[i * size + j] = dot(matrix.row(i), matrix.row(j));
  }
  const double gramError = (growth(matrix.columns) - 1) * dot(matrix.entries, matrix.entries);
  Vector direction;
  const double guess = iterate(matrix, direction);
  for (int exponent = -36; exponent <= 0; exponent += 3)
    if (const double shift = guess * (1 + std::ldexp(1, exponent)); factorises(gram, shift))
      return shift * growth((size + 2) * size) + gramError + kUnderflow;
  return HUGE_VAL;
}

} // namespace

double spectralNormUp(const Intervals &matrix) {
  if (isOverdue() || std::ranges::min(matrix.lower) == -HUGE_VAL ||
      std::ranges::max(matrix.upper) == HUGE_VAL)
    return HUGE_VAL;
  const int exponent = exponentOf(matrix);
  const auto part = [&](double (*of)(Interval)) {
    return partOf(matrix, exponent, of, matrix.rows > matrix.columns);
  };
  double norm = std::sqrt(squareOfPositiveUp(part(magnitudeOf)));
  // Narrow intervals are better served by their centre, in which signs cancel.
  constexpr int64_t kMostProducts = int64_t{1} << 30;
  if (std::min(matrix.rows, matrix.columns) * std::ssize(matrix.lower) <= kMostProducts &&
      !isOverdue())
    norm = std::min(norm, std::sqrt(squareOfPositiveUp(part(radiusOf))) +
                              std::sqrt(squareUp(part(middleOf))));
  return stepUp(std::ldexp(norm * growth(4), exponent));
}

std::vector<double> steepestDirection(const Intervals &matrix) {
  Vector direction;
  iterate(partOf(matrix, exponentOf(matrix), middleOf, false), direction);
  return direction;
}

} // namespace approx::runtime
