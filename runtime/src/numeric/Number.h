// A real number that is known by a double, and by a bound on that double's error.
#pragma once

#include "numeric/Directed.h"

namespace approx::runtime {

/// Arithmetic keeps `error` at zero for as long as it is exact.
struct Number {
  double value = 0;
  double error = 0;

  double low() const { return addDown(value, -error); }
  double high() const { return addUp(value, error); }
  bool isZero() const { return value == 0 && error == 0; }
  bool mayBeZero() const { return !(std::abs(value) > error); }
};

/// The real numbers that round to this one, if it is normal or 0.
inline Number roundedTo(double value) { return {value, sumError(1, std::abs(value)) / 2}; }

inline Number operator-(Number a) { return {-a.value, a.error}; }

inline Number operator+(Number a, Number b) {
  const double rounding = addUp(a.value, b.value) - addDown(a.value, b.value);
  return {a.value + b.value, addUp(addUp(a.error, b.error), rounding)};
}

inline Number operator-(Number a, Number b) { return a + -b; }

inline Number operator*(Number a, Number b) {
  const double rounding = multiplyUp(a.value, b.value) - multiplyDown(a.value, b.value);
  const double carried = addUp(multiplyUp(addUp(std::abs(a.value), a.error), b.error),
                               multiplyUp(std::abs(b.value), a.error));
  return {a.value * b.value, addUp(carried, rounding)};
}

/// For a divisor that cannot be zero.
inline Number operator/(Number a, Number b) {
  if (std::abs(b.value) == 1 && b.error == 0)
    return {a.value * b.value, a.error};
  const double quotient = a.value / b.value;
  const Number rest = a - Number{quotient} * b;
  const double most = addUp(std::abs(rest.value), rest.error);
  return {quotient, most == 0 ? 0 : stepUp(most / addDown(std::abs(b.value), -b.error))};
}

} // namespace approx::runtime
