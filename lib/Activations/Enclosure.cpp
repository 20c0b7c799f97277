#include "approx/Activations/Enclosure.h"

#include "Precision.h"

namespace approx {
namespace {

/// At least the distance from `x` to either neighbour. Since rounding is monotonic, a step of
/// this size reaches the neighbour even after it is rounded itself.
Expr spacing(Expr x) {
  const Precision precision(x);
  const double share = 2 * precision.unitRoundoff();
  return max(precision.underflow() / share, abs(x)) * share;
}

/// The result of one operation on `a` and `b`, whose ends were rounded to nearest.
Enclosure widened(Enclosure a, Enclosure b, Expr lower, Expr upper, bool nonNegative) {
  if (a.isEstimate || b.isEstimate)
    return Enclosure::estimate(lower);
  if (lower.value() != upper.value())
    return {roundedDown(lower), roundedUp(upper), nonNegative};
  const Expr step = spacing(lower);
  return {lower - step, lower + step, nonNegative};
}

Enclosure timesNonNegative(Enclosure a, Enclosure b) {
  if (a.nonNegative)
    return widened(a, b, max(0, a.lower) * max(0, b.lower), a.upper * b.upper, true);
  if (b.isPoint())
    return widened(a, b, a.lower * b.lower, a.upper * b.lower, false);
  return widened(a, b, a.lower * select(a.lower < 0, b.upper, b.lower),
                 a.upper * select(a.upper < 0, b.lower, b.upper), false);
}

} // namespace

Expr roundedDown(Expr rounded) { return rounded - spacing(rounded); }
Expr roundedUp(Expr rounded) { return rounded + spacing(rounded); }

Expr least(Expr a, Expr b) { return select(differs(a, a), a, min(a, b)); }
Expr most(Expr a, Expr b) { return select(differs(a, a), a, max(a, b)); }

Enclosure Enclosure::like(double number, double slack) const {
  if (isEstimate)
    return estimate(lower.like(number));
  const Precision precision(lower);
  const double low = precision.down(slack == 0 ? number : -roundedUp(slack - number));
  const double high = precision.up(slack == 0 ? number : roundedUp(number + slack));
  const Expr first = lower.like(low);
  return {first, low == high ? first : lower.like(high), low >= 0};
}

Enclosure Enclosure::about(double number) const {
  return like(number, 2 * kUnitRoundoff * std::abs(number));
}

Enclosure operator-(Enclosure a) {
  const Expr lower = -a.upper;
  return {lower, a.isPoint() ? lower : -a.lower, false, a.isEstimate};
}

Enclosure operator+(Enclosure a, Enclosure b) {
  const Expr lower = a.lower + b.lower;
  const Expr upper = a.isPoint() && b.isPoint() ? lower : a.upper + b.upper;
  return widened(a, b, lower, upper, a.nonNegative && b.nonNegative);
}

Enclosure operator-(Enclosure a, Enclosure b) {
  const Expr lower = a.lower - b.upper;
  return widened(a, b, lower, a.isPoint() && b.isPoint() ? lower : a.upper - b.lower, false);
}

Enclosure operator*(Enclosure a, Enclosure b) {
  if (a.isPoint() && b.isPoint()) {
    const Expr product = a.lower * b.lower;
    return widened(a, b, product, product, a.nonNegative && b.nonNegative);
  }
  if (b.nonNegative)
    return timesNonNegative(a, b);
  if (a.nonNegative)
    return timesNonNegative(b, a);
  if (a.isPoint())
    std::swap(a, b);
  if (b.isPoint()) {
    const Expr flips = b.lower < 0;
    return widened(a, b, select(flips, a.upper, a.lower) * b.lower,
                   select(flips, a.lower, a.upper) * b.lower, false);
  }
  return hull(a * Enclosure::exactly(b.lower), a * Enclosure::exactly(b.upper));
}

Enclosure operator/(Enclosure a, Enclosure b) {
  if (a.isEstimate || b.isEstimate)
    return Enclosure::estimate(a.lower / b.lower);
  const Expr flips = b.upper < 0;
  const Enclosure top = b.nonNegative ? a : select(flips, -a, a);
  const Enclosure bottom = b.nonNegative ? b : select(flips, -b, b);
  const Expr nearest = select(bottom.lower > 0, bottom.lower, NAN);
  const Expr farthest = select(bottom.lower > 0, bottom.upper, NAN);
  return widened(a, b, top.lower / select(top.lower < 0, nearest, farthest),
                 top.upper / select(top.upper < 0, farthest, nearest),
                 a.nonNegative && b.nonNegative);
}

Enclosure operator+(Enclosure a, double b) { return b == 0 ? a : a + a.like(b); }

Enclosure operator*(double a, Enclosure b) {
  if (a < 0)
    return -(-a * b);
  if (a == 0)
    return b.like(0);
  return a == 1 ? b : b * b.like(a);
}

Enclosure abs(Enclosure a) {
  if (a.isPoint()) {
    const Expr size = abs(a.lower);
    return {size, size, true, a.isEstimate};
  }
  return {max(a.lower, max(-a.upper, 0)), most(-a.lower, a.upper), true};
}

Enclosure square(Enclosure a) {
  const Enclosure size = abs(a);
  return within(size * size, 0, kInfinity);
}

Enclosure sqrt(Enclosure a) {
  const Expr lower = sqrt(a.lower);
  return within(widened(a, a, lower, a.isPoint() ? lower : sqrt(a.upper), true), 0, kInfinity);
}

Enclosure select(Expr condition, Enclosure ifTrue, Enclosure ifFalse) {
  const Expr lower = select(condition, ifTrue.lower, ifFalse.lower);
  const bool point = ifTrue.isPoint() && ifFalse.isPoint();
  return {lower, point ? lower : select(condition, ifTrue.upper, ifFalse.upper),
          ifTrue.nonNegative && ifFalse.nonNegative, ifTrue.isEstimate || ifFalse.isEstimate};
}

Enclosure hull(Enclosure a, Enclosure b) {
  if (a.isEstimate)
    return a;
  return {least(a.lower, b.lower), most(a.upper, b.upper), a.nonNegative && b.nonNegative};
}

Enclosure within(Enclosure a, double low, double high) {
  if (a.isEstimate)
    return a;
  const Precision precision(a.lower);
  return {low == -kInfinity ? a.lower : max(a.lower, precision.down(low)),
          high == kInfinity ? a.upper : min(a.upper, precision.up(high)),
          a.nonNegative || low >= 0};
}

} // namespace approx
