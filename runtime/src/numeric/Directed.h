// Arithmetic rounded in one direction, built on round-to-nearest, and the error of a sum. Operands
// are finite and small.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

namespace approx::runtime {

inline double stepDown(double value) { return std::nextafter(value, -HUGE_VAL); }
inline double stepUp(double value) { return std::nextafter(value, HUGE_VAL); }

/// Bounds the error of a sum of products, if each passes through at most that many roundings and
/// their sizes add up to `size`. It is twice the first-order term, which also covers the roundings
/// of `size` and of this product. A decimal's rounding counts as one. Underflow is left to the
/// caller.
constexpr double sumError(int64_t roundings, double size) {
  return static_cast<double>(roundings) * DBL_EPSILON * size;
}

/// Exact whenever the sum can be represented.
inline double addDown(double a, double b) {
  const double sum = a + b;
  const double share = sum - a;
  const double lost = (a - (sum - share)) + (b - share); // Knuth's TwoSum.
  return lost < 0 ? stepDown(sum) : sum;
}

inline double addUp(double a, double b) { return 0 - addDown(-a, -b); }

/// Exact whenever the product can be represented and is not tiny.
inline double multiplyDown(double a, double b) {
  constexpr double kTiny = 0x1p-900; // What a smaller product loses may underflow.
  const double product = a * b;
  const bool isTiny = std::abs(product) < kTiny && a != 0 && b != 0;
  return isTiny || std::fma(a, b, -product) < 0 ? stepDown(product) : product;
}

inline double multiplyUp(double a, double b) { return 0 - multiplyDown(-a, b); }

/// For a positive count. Exact whenever the quotient can be represented.
inline double divideDown(double sum, int64_t count) {
  const auto divisor = static_cast<double>(count);
  const double quotient = sum / divisor;
  return std::fma(quotient, divisor, -sum) > 0 ? stepDown(quotient) : quotient;
}

/// Bounds the mean of numbers that are known only by their bounds.
class Mean {
public:
  void add(double lower, double upper) {
    least = addDown(least, lower);
    most = addUp(most, upper);
    ++count;
  }
  double lower() const { return divideDown(least, count); }
  double upper() const { return 0 - divideDown(-most, count); }

private:
  double least = 0;
  double most = 0;
  int64_t count = 0;
};

} // namespace approx::runtime
