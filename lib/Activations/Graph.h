// An activation's graph over one interval: what every derivation starts from.
#pragma once

#include "Precision.h"
#include "approx/Activations/Relaxation.h"

namespace approx {

/// The side of the graph on which a bound lies.
enum class Facing { Down, Up };

/// The end of `e` that is a bound on that side.
inline Expr outer(Facing facing, Enclosure e) { return facing == Facing::Up ? e.upper : e.lower; }

/// The looser of two bounds. It keeps a NaN.
inline Expr outermost(Facing facing, Expr a, Expr b) {
  return facing == Facing::Up ? most(a, b) : least(a, b);
}

inline Line edge(Facing facing, Band band) {
  return {band.slope, facing == Facing::Up ? band.offset.upper : band.offset.lower};
}

inline Expr middleOf(Enclosure e) { return 0.5 * e.lower + 0.5 * e.upper; }

inline Interval select(Expr condition, Interval ifTrue, Interval ifFalse) {
  return {select(condition, ifTrue.lower, ifFalse.lower),
          select(condition, ifTrue.upper, ifFalse.upper)};
}

inline Band select(Expr condition, Band ifTrue, Band ifFalse) {
  return {select(condition, ifTrue.slope, ifFalse.slope),
          select(condition, ifTrue.offset, ifFalse.offset)};
}

inline Line select(Expr condition, Line ifTrue, Line ifFalse) {
  return {select(condition, ifTrue.slope, ifFalse.slope),
          select(condition, ifTrue.intercept, ifFalse.intercept)};
}

inline Side select(Expr condition, Side ifTrue, Side ifFalse) {
  return {select(condition, ifTrue.usual, ifFalse.usual),
          select(condition, ifTrue.other, ifFalse.other)};
}

/// A point of the graph.
struct Point {
  Enclosure x;
  Enclosure y;

  /// The intercept of the line through this point.
  Enclosure offset(Expr slope) const { return y - Enclosure::exactly(slope) * x; }
};

Enclosure alongLine(const Piece &straight, Enclosure x);

/// f at the exact or estimated point `x`, on whichever piece that is.
Enclosure valueOf(const Activation &f, Enclosure x);

struct Graph {
  Graph(const Activation &f, Interval interval);

  Expr middle() const { return middleOf({x.lower, x.upper}); }
  /// Where piece `index` meets the next.
  Enclosure endOf(size_t index) const;
  Point knot(size_t index) const;
  /// False only if that knot is not strictly inside the interval.
  Expr spans(size_t index) const;
  /// True only if the whole interval is on piece `index`.
  Expr staysOn(size_t index) const;
  /// False only if no point of the interval is on the undefined piece `index`.
  Expr enters(size_t index) const;
  /// True only if the whole interval is on the piece that the jump leads to.
  Expr isPast(const Jump &jump) const { return x.lower > precision.up(jump.at); }
  /// Whether the kink between two straight pieces points to this side.
  bool kinkFaces(size_t index, Facing facing) const;

  /// About the slope from end to end. Where rounding hides that, the derivative.
  Expr chordSlope() const;
  /// A bound on f(x) - slope * x at the interval's ends and at those knots where it may peak.
  /// That bounds it everywhere but on the pieces that bulge towards `facing`.
  Expr cornerOffset(Facing facing, Expr slope) const;
  /// A straight piece, extended over the interval. It has a width only if the precision cannot
  /// hold its slope or intercept.
  Band bandOf(const Piece &straight) const;

  /// Bounds on the curve, or on its slope, moved out to hold past any jump too.
  Interval withJump(Interval bounds) const;

  const Activation &f;
  Pieces pieces;
  Precision precision;
  /// An end of which nothing is known is the infinity of its own side.
  Interval x;
  Point left;
  Point right;
};

/// The bend that bulges towards that side.
inline Bend bulging(Facing facing) { return facing == Facing::Up ? Bend::Concave : Bend::Convex; }

} // namespace approx
