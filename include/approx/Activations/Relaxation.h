// What the domains derive from an activation's facts. Each function builds scalar code in the
// precision of its operands, f32 or f64, and allows for that code's own rounding.
//
// An end of `x` may be infinite or a NaN, which means that nothing is known on that side. Then,
// and where `x` leaves the function's domain, a result is either still true or not finite.
#pragma once

#include "approx/Activations/Activation.h"

namespace approx {

inline Expr isFinite(Expr x) { return abs(x) < kInfinity; }

struct Interval {
  Expr lower;
  Expr upper;
};

struct Line {
  Expr slope;
  Expr intercept;
};

/// Contains f(x) for every real x of the interval. Exact where f is 0 or the identity.
Interval imageOf(const Activation &f, Interval x);

/// Contains every one-sided derivative of f at every real x of the interval, leaving out its
/// `jump`. Steps get no bounds.
Interval slopesOf(const Activation &f, Interval x);

/// False only if the interval keeps to one side of f's `jump`.
Expr mayJump(const Activation &f, Interval x);

/// f(x) - slope * x lies in `offset` throughout the interval.
struct Band {
  Expr slope;
  Interval offset;
};

/// A narrow band around f, with the slope of its chord (Fast-Lin, zonotopes). Its width is of
/// second order in the interval's. On one straight piece it is that piece, with no width.
Band bandAround(const Activation &f, Interval x);

/// Two lines on one side of f throughout the interval, so that any blend of them is too.
struct Side {
  /// The line that CROWN takes: about the nearest to f in the middle of the interval.
  Line usual;
  /// The line towards which alpha-CROWN may move it. It equals `usual` where no other can gain.
  Line other;
};

struct Relaxation {
  Side below;
  Side above;
};

/// On one straight piece all four lines are that piece.
Relaxation linesAround(const Activation &f, Interval x);

/// Whether tighter bounds could change the lines: false on one straight piece or one level, true
/// for a NaN.
Expr isUnstable(const Activation &f, Interval x);

/// Where to cut the interval in two, so that the lines of both parts gain most: at a kink, or in
/// the middle. It is strictly inside, or a NaN if no cut can change the lines. Levels are cut at a
/// jump, which may be an end.
Expr splitPoint(const Activation &f, Interval x);

/// Which part gets such a jump itself: 1 for the upper, and -1 for the lower. The other part ends
/// one float short of it, and f keeps that float's level all the way to the jump.
Expr sideOfJump(const Activation &f, Interval x, Expr jump);

/// About f(x), to a few units in the last place. A NaN stays one.
Expr evaluate(const Activation &f, Expr x);

} // namespace approx
