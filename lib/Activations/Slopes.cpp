// The range of a derivative. On a convex or concave piece it is monotone, so the ends decide.
#include "Graph.h"

namespace approx {
namespace {

/// For the part of the interval on a convex or concave piece, given the derivative at its ends.
Enclosure onCurve(const Graph &graph, size_t index, Enclosure atLeft, Enclosure atRight) {
  if (index > 0) {
    const Enclosure start = graph.endOf(index - 1);
    atLeft = select(graph.x.lower > start.upper, atLeft, graph.f.derivative(start));
  }
  if (index + 1 < graph.pieces.size()) {
    const Enclosure end = graph.endOf(index);
    atRight = select(graph.x.upper < end.lower, atRight, graph.f.derivative(end));
  }
  const Piece &piece = graph.pieces[index];
  Enclosure slopes = piece.bend == Bend::Convex ? Enclosure{atLeft.lower, atRight.upper}
                                                : Enclosure{atRight.lower, atLeft.upper};
  // This also stands in where the formula gives a NaN at infinity.
  if (piece.trend == Trend::Rising)
    slopes.lower = select(isFinite(slopes.lower), max(slopes.lower, 0), 0);
  if (piece.trend == Trend::Falling)
    slopes.upper = select(isFinite(slopes.upper), min(slopes.upper, 0), 0);
  return slopes;
}

/// False only if the interval has no point on the piece, ends included.
Expr touches(const Graph &graph, size_t index) {
  const Enclosure start = index == 0 ? graph.left.x.like(-kInfinity) : graph.endOf(index - 1);
  return (graph.x.lower <= graph.endOf(index).upper) & (graph.x.upper >= start.lower);
}

Interval slopesOfPieces(const Graph &graph) {
  const Activation &f = graph.f;
  const Interval unknown{graph.x.lower.like(-kInfinity), graph.x.lower.like(kInfinity)};
  if (hasPiece(graph.pieces, Bend::Steps))
    return unknown;
  if (graph.pieces.front().bend == Bend::Varies) {
    const Enclosure slopes = f.derivative({graph.x.lower, graph.x.upper});
    return {slopes.lower, slopes.upper};
  }
  const Enclosure atLeft = f.derivative(graph.left.x);
  const Enclosure atRight = f.derivative(graph.right.x);
  Interval all{unknown.upper, unknown.lower};
  for (auto [index, piece] : llvm::enumerate(graph.pieces)) {
    if (piece.bend == Bend::Undefined) {
      all = select(graph.enters(index), unknown, all);
      continue;
    }
    const Enclosure here = piece.bend == Bend::Straight ? graph.left.x.like(piece.slope)
                                                        : onCurve(graph, index, atLeft, atRight);
    const Interval known{select(isFinite(here.lower), here.lower, unknown.lower),
                         select(isFinite(here.upper), here.upper, unknown.upper)};
    all = select(touches(graph, index),
                 Interval{min(all.lower, known.lower), max(all.upper, known.upper)}, all);
  }
  // A slope of exactly zero would hide that the argument may be undefined.
  const bool isConstant = graph.pieces.size() == 1 && graph.pieces.front().slope == 0;
  return isConstant ? select(isFinite(graph.x.lower) | isFinite(graph.x.upper), all, unknown) : all;
}

} // namespace

Interval slopesOf(const Activation &f, Interval x) {
  const Graph graph(f, x);
  return graph.withJump(slopesOfPieces(graph));
}

} // namespace approx
