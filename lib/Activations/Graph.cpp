#include "Graph.h"

namespace approx {
namespace {

Point pointAt(const Activation &f, Expr x) {
  return {Enclosure::exactly(x), valueOf(f, Enclosure::exactly(x))};
}

} // namespace

Enclosure alongLine(const Piece &straight, Enclosure x) {
  return straight.slope == 0 ? x.like(straight.intercept) : straight.slope * x + straight.intercept;
}

Enclosure valueOf(const Activation &f, Enclosure x) {
  const Pieces pieces = f.pieces();
  const Enclosure curved = isPiecewiseLinear(pieces) ? x : f.value(x);
  const auto on = [&](const Piece &piece) {
    return piece.bend == Bend::Straight ? alongLine(piece, x) : curved;
  };
  Enclosure value = on(pieces.front());
  for (auto [before, piece] : llvm::zip(pieces, llvm::drop_begin(pieces))) {
    const Precision precision(x.lower);
    // A knot counts to the straight piece, which is exact, and else to the left.
    if (piece.bend == Bend::Straight && before.bend != Bend::Straight)
      value = select(x.lower >= precision.up(before.upTo), on(piece), value);
    else if (before.bend == Bend::Straight)
      value = select(x.lower > precision.down(before.upTo), on(piece), value);
  }
  return value;
}

// A sum that overflowed may be infinite with the wrong sign, so both infinities mean "unknown".
Graph::Graph(const Activation &f, Interval interval)
    : f(f), pieces(f.pieces()), precision(interval.lower),
      x{select(interval.lower < kInfinity, interval.lower, -kInfinity),
        select(interval.upper > -kInfinity, interval.upper, kInfinity)},
      left(pointAt(f, x.lower)), right(pointAt(f, x.upper)) {
  if (f.jump() && isPiecewiseLinear(pieces))
    llvm::report_fatal_error("a piecewise-linear activation cannot have a jump");
}

Enclosure Graph::endOf(size_t index) const {
  return left.x.like(pieces[index].upTo, pieces[index].slack);
}

Point Graph::knot(size_t index) const {
  const Enclosure at = endOf(index);
  for (const Piece &piece : {pieces[index], pieces[index + 1]})
    if (piece.bend == Bend::Straight)
      return {at, alongLine(piece, at)};
  return {at, f.value(at)};
}

Expr Graph::spans(size_t index) const {
  const Enclosure at = endOf(index);
  return (x.lower < at.upper) & (x.upper > at.lower);
}

Expr Graph::staysOn(size_t index) const {
  const Expr endsInTime = x.upper <= precision.down(pieces[index].upTo);
  if (index == 0)
    return endsInTime;
  const Expr startsInTime = x.lower >= precision.up(pieces[index - 1].upTo);
  return index + 1 == pieces.size() ? startsInTime : startsInTime & endsInTime;
}

Expr Graph::enters(size_t index) const {
  const double start = index == 0 ? -kInfinity : pieces[index - 1].upTo;
  const double end = pieces[index].upTo;
  if (start == end)
    return (x.lower <= precision.down(end)) & (x.upper >= precision.up(start));
  return (x.lower < precision.up(end)) & (x.upper > precision.down(start));
}

Expr Graph::chordSlope() const {
  const Enclosure secant = (right.y - left.y) / (right.x - left.x);
  const Expr derivative = f.derivative(Enclosure::estimate(middle())).lower;
  return min(secant.upper, max(secant.lower, select(isFinite(derivative), derivative, 0)));
}

bool Graph::kinkFaces(size_t index, Facing facing) const {
  const double before = pieces[index].slope;
  const double after = pieces[index + 1].slope;
  return facing == Facing::Up ? after <= before : after >= before;
}

Expr Graph::cornerOffset(Facing facing, Expr slope) const {
  Expr offset =
      outermost(facing, outer(facing, left.offset(slope)), outer(facing, right.offset(slope)));
  for (size_t index = 0; index + 1 < pieces.size(); ++index) {
    const Bend before = pieces[index].bend;
    const Bend after = pieces[index + 1].bend;
    const auto touches = [&](Bend bend) { return before == bend || after == bend; };
    const bool mayPeak = before == after ? before == Bend::Straight && kinkFaces(index, facing)
                                         : !touches(bulging(facing)) && !touches(Bend::Undefined);
    if (mayPeak)
      offset = select(spans(index),
                      outermost(facing, offset, outer(facing, knot(index).offset(slope))), offset);
  }
  return offset;
}

Band Graph::bandOf(const Piece &straight) const {
  const double slope = precision.nearest(straight.slope);
  Enclosure offset = left.x.like(straight.intercept);
  // The difference of a double and its nearest float is a double.
  if (slope != straight.slope)
    offset = offset + (straight.slope - slope) * Enclosure{x.lower, x.upper};
  return {x.lower.like(slope), {offset.lower, offset.upper}};
}

Interval Graph::withJump(Interval bounds) const {
  const std::optional<Jump> jump = f.jump();
  if (!jump)
    return bounds;
  const double gap = precision.up(jump->gap);
  return select(x.upper < precision.down(jump->at), bounds,
                Interval{roundedDown(bounds.lower - gap), roundedUp(bounds.upper + gap)});
}

} // namespace approx
