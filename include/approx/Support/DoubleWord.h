// Numbers of twice float64's precision, as IR. See Joldes, Muller and Popescu (2017).
#pragma once

#include "approx/Support/Expr.h"

namespace approx {

/// The real number `high + low`, where |low| <= u |high|. All errors below are apart from
/// underflow, and an overflow leaves a part that is not finite.
struct DoubleWord {
  Expr high;
  Expr low;
};

/// Exactly a + b, by Knuth's method.
inline DoubleWord twoSum(Expr a, Expr b) {
  const Expr sum = a + b;
  const Expr shareOfB = sum - a;
  return {sum, (a - (sum - shareOfB)) + (b - shareOfB)};
}

/// Exactly a b, by Dekker's method, which needs no fused multiply-add.
inline DoubleWord twoProduct(Expr a, Expr b) {
  const auto halves = [](Expr x) {
    const Expr shifted = (0x1p27 + 1) * x;
    const Expr upper = shifted - (shifted - x);
    return std::pair(upper, x - upper);
  };
  const auto [aUpper, aLower] = halves(a);
  const auto [bUpper, bLower] = halves(b);
  const Expr product = a * b;
  return {product,
          (((aUpper * bUpper - product) + aUpper * bLower) + aLower * bUpper) + aLower * bLower};
}

/// Each of the next two errs by less than this share of |a| + |b|, or of |a b|.
constexpr double kDoubleWordError = 0x1p-104;

inline DoubleWord operator+(DoubleWord a, DoubleWord b) {
  const DoubleWord sum = twoSum(a.high, b.high);
  return twoSum(sum.high, sum.low + (a.low + b.low));
}

inline DoubleWord operator*(Expr a, DoubleWord b) {
  const DoubleWord product = twoProduct(a, b.high);
  return twoSum(product.high, product.low + a * b.low);
}

inline DoubleWord operator-(DoubleWord x) { return {-x.high, -x.low}; }

inline DoubleWord select(Expr condition, DoubleWord ifTrue, DoubleWord ifFalse) {
  return {select(condition, ifTrue.high, ifFalse.high), select(condition, ifTrue.low, ifFalse.low)};
}

inline DoubleWord widened(Expr x) { return {x, x.like(0)}; }

} // namespace approx
