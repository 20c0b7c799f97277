// The reference: MPFR, with so many bits that its own rounding cannot matter.
#pragma once

#include <mpfr.h>

namespace approx::test {

class Real {
public:
  Real(double number = 0) {
    mpfr_init2(value, 192);
    mpfr_set_d(value, number, MPFR_RNDN);
  }
  Real(const Real &other) : Real() { mpfr_set(value, other.value, MPFR_RNDN); }
  Real &operator=(const Real &) = delete;
  ~Real() { mpfr_clear(value); }

  static Real pi() {
    Real result;
    mpfr_const_pi(result.value, MPFR_RNDN);
    return result;
  }

  /// For example `Real::of(mpfr_exp, x)`.
  template <typename Function, typename... Operands>
  static Real of(Function function, const Operands &...operands) {
    Real result;
    function(result.value, operands.value..., MPFR_RNDN);
    return result;
  }

  double nearest() const { return mpfr_get_d(value, MPFR_RNDN); }

  friend Real operator+(const Real &a, const Real &b) { return of(mpfr_add, a, b); }
  friend Real operator-(const Real &a, const Real &b) { return of(mpfr_sub, a, b); }
  friend Real operator*(const Real &a, const Real &b) { return of(mpfr_mul, a, b); }
  friend Real operator/(const Real &a, const Real &b) { return of(mpfr_div, a, b); }
  friend bool operator<=(const Real &a, const Real &b) {
    return mpfr_lessequal_p(a.value, b.value);
  }

private:
  mpfr_t value;
};

inline Real logistic(const Real &x) { return 1 / (1 + Real::of(mpfr_exp, 0 - x)); }

inline Real softRamp(const Real &x) {
  return x <= 0 ? Real::of(mpfr_log1p, Real::of(mpfr_exp, x))
                : x + Real::of(mpfr_log1p, Real::of(mpfr_exp, 0 - x));
}

} // namespace approx::test
