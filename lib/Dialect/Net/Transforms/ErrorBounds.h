// Arithmetic on bounds of errors. Each result is at least the real one, and an operation that is
// plainly exact adds nothing, so that what had no error keeps none.
#pragma once

#include "approx/Support/Rounding.h"

namespace approx::net {

inline double addUp(double a, double b) { return a == 0 || b == 0 ? a + b : roundedUp(a + b); }

inline double multiplyUp(double a, double b) {
  return a == 0 || b == 0 || a == 1 || b == 1 ? a * b : roundedUp(a * b);
}

/// The relative error of a product whose factors have these relative errors.
inline double compound(double a, double b) { return addUp(addUp(a, b), multiplyUp(a, b)); }

/// How far the rounded `a * b` is from the real product. It is not finite after an overflow.
inline double productError(double a, double b) {
  if (a == 0 || b == 0 || std::abs(a) == 1 || std::abs(b) == 1)
    return 0;
  const double product = a * b;
  // The residual of a tiny product can itself underflow.
  return std::abs(product) < kUnderflow ? kUnderflow : std::abs(std::fma(a, b, -product));
}

/// How far the rounded `a + b` is from the real sum. It is not finite after an overflow.
inline double additionError(double a, double b) {
  const double sum = a + b;
  return std::abs(std::abs(a) >= std::abs(b) ? b - (sum - a) : a - (sum - b));
}

} // namespace approx::net
