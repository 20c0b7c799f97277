// Interval arithmetic that builds scalar IR, in f32 or f64, and widens for its own rounding.
#pragma once

#include "approx/Support/Expr.h"

namespace approx {

/// A real number lies between the ends. An end that is a NaN says nothing about its side.
///
/// A formula may also be run on an estimate. Then nothing is widened and both ends stay equal,
/// so that the one formula also gives the cheap, plain value.
struct Enclosure {
  Expr lower;
  Expr upper;
  /// Known while compiling, of the real number. It makes products cheaper.
  bool nonNegative = false;
  bool isEstimate = false;

  static Enclosure exactly(Expr x) { return {x, x}; }
  static Enclosure estimate(Expr x) { return {x, x, false, true}; }

  /// A constant in this one's precision: any real number within `slack` of `number`.
  Enclosure like(double number, double slack = 0) const;
  /// A real constant, such as pi, of which `number` is the nearest double.
  Enclosure about(double number) const;

  bool isPoint() const { return lower.value() == upper.value(); }
};

/// Not above, and not below, the real result of the one operation that gave `rounded`.
/// An overflow in the other direction gives a NaN.
Expr roundedDown(Expr rounded);
Expr roundedUp(Expr rounded);

/// Unlike `min` and `max`, these keep a NaN in either operand.
Expr least(Expr a, Expr b);
Expr most(Expr a, Expr b);

Enclosure operator-(Enclosure a);
Enclosure operator+(Enclosure a, Enclosure b);
Enclosure operator-(Enclosure a, Enclosure b);
Enclosure operator*(Enclosure a, Enclosure b);
/// Nothing is known if `b` may be zero.
Enclosure operator/(Enclosure a, Enclosure b);

// A double stands for exactly itself. Adding 0 and multiplying by 0, 1 or -1 are exact.
Enclosure operator+(Enclosure a, double b);
Enclosure operator*(double a, Enclosure b);
inline Enclosure operator+(double a, Enclosure b) { return b + a; }
inline Enclosure operator-(Enclosure a, double b) { return a + -b; }
inline Enclosure operator-(double a, Enclosure b) { return -b + a; }
inline Enclosure operator*(Enclosure a, double b) { return b * a; }
inline Enclosure operator/(Enclosure a, double b) { return a / a.like(b); }
inline Enclosure operator/(double a, Enclosure b) { return b.like(a) / b; }

Enclosure abs(Enclosure a);
/// Narrower than `a * a`, and never negative.
Enclosure square(Enclosure a);
/// Of the part of `a` that is not negative.
Enclosure sqrt(Enclosure a);

Enclosure select(Expr condition, Enclosure ifTrue, Enclosure ifFalse);
/// Holds both.
Enclosure hull(Enclosure a, Enclosure b);
/// `a`, of which the caller knows that it lies in [low, high].
Enclosure within(Enclosure a, double low, double high);

} // namespace approx
