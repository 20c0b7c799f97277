#include "Series.h"

#include "Precision.h"

#include <numbers>

namespace approx::series {
namespace {

using std::numbers::pi;

mlir::Type integerType(Expr x) { return x.builder().getIntegerType(Precision(x).pick(32, 64)); }
mlir::Type floatType(Expr x) { return mlir::getElementTypeOrSelf(x.type()); }
int exponentBias(Expr x) { return Precision(x).pick(127, 1023); }

/// Adding this rounds to an integer, which then stands in the sum's low bits.
double rounder(Expr x) { return std::ldexp(1.5, Precision(x).fractionBits()); }

double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
double alternating(int n) { return n % 2 == 0 ? 1 : -1; }

/// The sum of coefficient(n) * x^(n - first), for n from `first` to `last`.
Expr horner(Expr x, int first, int last, llvm::function_ref<double(int)> coefficient) {
  Expr sum = x.like(coefficient(last));
  for (int n = last - 1; n >= first; --n)
    sum = sum * x + coefficient(n);
  return sum;
}

/// ln 2 in two parts. The product of the first and any exponent is exact.
std::pair<double, double> splitLn2(Expr x) {
  return Precision(x).pick(std::pair(0x1.62e4p-1, 0x1.7f7d1cf79abcap-20),
                           std::pair(0x1.62e42fefa2p-1, 0x1.9ef35793c7673p-41));
}

/// exp(x) = 2 * halfScale * (1 + rest), where rest = expm1(r) and |r| < 0.35.
///
/// `rest` is off by 1 u at most, absolutely: 0.35 from rounding r, 0.1 from cutting the series,
/// 0.3 from its terms above the first, and 0.25 from the last sum.
struct Exponential {
  explicit Exponential(Expr x) {
    const Precision precision(x);
    // Below this the result would be subnormal; at the upper limit it overflows.
    const double lowest = precision.pick(-86, -707);
    vanishes = x < lowest;
    x = min(precision.pick(89, 710), max(lowest, x));
    const Expr shifted = x * std::numbers::log2e + rounder(x);
    const Expr exponent = shifted - rounder(x);
    const auto [high, low] = splitLn2(x);
    const Expr r = (x - exponent * high) - exponent * low;
    rest = r + r * r * horner(r, 2, precision.pick(7, 13), [](int n) { return 1 / factorial(n); });
    const Expr biased = shifted.bitcast(integerType(x)) + (exponentBias(x) - 1);
    halfScale = (biased << precision.fractionBits()).bitcast(floatType(x));
  }

  Expr value() const { return (2 + 2 * rest) * halfScale; }

  Expr vanishes;
  Expr halfScale;
  Expr rest;
};

/// erf by its Taylor series, for |x| up to 1/2. Off by 4 u.
Expr erfNearZero(Expr x) {
  return x * horner(x * x, 0, Precision(x).pick(6, 12), [](int n) {
           return 2 * std::numbers::inv_sqrtpi * alternating(n) / (factorial(n) * (2 * n + 1));
         });
}

/// exp(-x^2), off by 5 u. The square's own rounding error is found exactly, and put back.
Expr gaussian(Expr x) {
  const Expr magnified = x * Precision(x).pick(0x1p12 + 1, 0x1p27 + 1);
  const Expr high = magnified - (magnified - x);
  const Expr low = x - high;
  const Expr square = x * x;
  return exp(-square) * (1 - (((high * high - square) + 2 * high * low) + low * low));
}

/// erfc(x) for x from 1/2, by the trapezoidal rule with step h on
///   erfc(x) = x / pi * exp(-x^2) * the integral of exp(-t^2) / (t^2 + x^2) over all t.
/// While x < pi / h, the poles at t = ix and -ix add a term. The rule is then off by less than
/// 11 exp(-pi^2 / h^2) < 1 u. The sum adds 8 u, the products 4, the Gaussian 5 and the poles 2.
Expr erfcOfLarge(Expr x) {
  const Precision precision(x);
  const double step = precision.pick(0.6875, 0.5);
  x = min(30, x);
  const Expr square = x * x;
  Expr sum = x.like(0);
  for (int n = precision.pick(6, 12); n >= 0; --n) {
    const double node = n * step * n * step;
    sum = sum + (n == 0 ? 0.5 : std::exp(-node)) / (square + node);
  }
  const Expr decay = exp((-2 * pi / step) * x);
  const Expr poles = select(x < pi / step, 2 * decay / (1 - decay), 0);
  return (2 * step / pi) * x * sum * gaussian(x) - poles;
}

} // namespace

Expr nearestInteger(Expr x) { return (x + rounder(x)) - rounder(x); }

// 1 + rest is above 0.7, so rest gives 1.5 u and the sum 1.
Expr exp(Expr x) {
  const Exponential parts(x);
  return select(parts.vanishes, 0, parts.value());
}

// Worst at a scale of 2, where twice the error of rest meets a result of 0.41: 5.9 u.
// For negative x the worst is at a scale of 1/2: 2.8 u.
Expr expm1(Expr x) {
  const Exponential parts(x);
  const Expr scale = 2 * parts.halfScale;
  return select(x > 1, parts.value() - 1, scale * parts.rest + (scale - 1));
}

// x = 2^e * m with m between 0.707 and 1.415, and log m = 2 atanh((m - 1) / (m + 1)).
// The ratio is off by 2 u and its series by 2.2 more. Adding e ln 2 at most doubles the sizes: 2 u.
Expr log(Expr x) {
  const Precision precision(x);
  const Expr small = x < precision.underflow();
  const Expr bits = select(small, x * 0x1p64, x).bitcast(integerType(x));
  const Expr lowest = x.like(std::numbers::sqrt2 / 2).bitcast(integerType(x));
  const Expr power = (bits - lowest) >> precision.fractionBits();
  const Expr m = (bits - (power << precision.fractionBits())).bitcast(floatType(x));
  const Expr exponent =
      power.to(x.builder().getI32Type()).to(floatType(x)) - select(small, x.like(64), 0);
  const Expr ratio = (m - 1) / (m + 1);
  const Expr ofM = ratio * horner(ratio * ratio, 0, precision.pick(4, 10),
                                  [](int n) { return 2.0 / (2 * n + 1); });
  const auto [high, low] = splitLn2(x);
  const Expr special = select(equals(x, 0), -kInfinity, select(x < 0, NAN, x));
  return select((x > 0) & (x < kInfinity), exponent * high + (exponent * low + ofM), special);
}

// The 2.8 u of expm1 count twice at most, and there are two more roundings.
Expr tanh(Expr x) {
  const Expr m = expm1(-2 * abs(x));
  const Expr negative = m / (2 + m);
  return select(x < 0, negative, 0 - negative);
}

// The error of exp counts once at most, and there are two more roundings.
Expr sigmoid(Expr x) {
  const Expr small = exp(-abs(x));
  return select(x < 0, small, 1) / (1 + small);
}

// log(1 + y) / y changes so slowly that it may be taken at the rounded 1 + y, for 0.5 u.
// exp and log give 11 u, and there are three more roundings.
Expr softplus(Expr x) {
  const Expr small = exp(-abs(x));
  const Expr sum = 1 + small;
  return max(0, x) + select(equals(sum, 1), small, log(sum) / (sum - 1) * small);
}

// From 1/2 on, erfc is smaller than erf, so its 20 u shrink.
Expr erf(Expr x) {
  const Expr tail = erfcOfLarge(abs(x));
  return select(abs(x) < 0.5, erfNearZero(x), select(x < 0, tail - 1, 1 - tail));
}

Expr erfc(Expr x) {
  const Expr tail = erfcOfLarge(abs(x));
  return select(abs(x) < 0.5, 1 - erfNearZero(x), select(x < 0, 2 - tail, tail));
}

// atan |x| is 0, pi / 4 or pi / 2, plus atan t for a t below 0.415. t is off by 3 u, and its series
// by 1.5 more. That part is at most the result, to which the constant and the sum add 1.5 u and 1.
Expr atan(Expr x) {
  const Expr size = abs(x);
  const Expr isLarge = size > std::numbers::sqrt2 + 1;
  const Expr isMiddling = size > std::numbers::sqrt2 - 1;
  const Expr t = select(isLarge, x.like(-1), select(isMiddling, size - 1, size)) /
                 select(isLarge, size, select(isMiddling, size + 1, 1));
  const Expr rest = horner(t * t, 1, Precision(x).pick(9, 20),
                           [](int n) { return alternating(n) / (2 * n + 1); });
  const Expr base = select(isLarge, x.like(pi / 2), select(isMiddling, x.like(pi / 4), 0));
  const Expr angle = base + (t + t * (t * t) * rest);
  return select(x < 0, 0 - angle, angle);
}

// x + halfTurns * pi = k pi + r with |r| up to pi / 2, always in f64. Pi has three parts, and the
// products of the first two are exact. r is off by 2 u, the series by 3 and the last sum by 1.
Expr sin(Expr x, double halfTurns) {
  const Expr wide = x.to(x.builder().getF64Type());
  const Expr shifted = (wide * std::numbers::inv_pi + halfTurns) + rounder(wide);
  const Expr turns = (shifted - rounder(wide)) - halfTurns;
  const Expr reduced =
      ((wide - turns * 0x1.921fb5p+1) - turns * 0x1.110b46p-25) - turns * 0x1.1a62633145c07p-53;
  const Expr odd = differs(shifted.bitcast(integerType(wide)) & 1, 0);
  const Expr r = select(odd, -reduced, reduced).to(floatType(x));
  const Expr rest = horner(r * r, 1, Precision(x).pick(6, 10),
                           [](int n) { return alternating(n) / factorial(2 * n + 1); });
  return select(abs(x) <= 0x1p44, r + r * (r * r) * rest, NAN);
}

} // namespace approx::series
