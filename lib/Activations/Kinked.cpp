// Lines around a piecewise-linear function.
#include "Shapes.h"

namespace approx::kinked {
namespace {

/// About the slope from `a` to `b`. Rounding cannot take it outside the pieces' own slopes.
Expr secant(const Graph &graph, const Point &a, const Point &b) {
  const auto [flattest, steepest] = std::ranges::minmax(graph.pieces, {}, &Piece::slope);
  const Expr slope = (b.y.upper - a.y.upper) / (b.x.upper - a.x.upper);
  return min(max(slope, flattest.slope), steepest.slope);
}

Line withSlope(const Graph &graph, Facing facing, Expr slope) {
  return {slope, graph.cornerOffset(facing, slope)};
}

/// The two extreme lines through a kink that faces this side: along its left and its right.
std::pair<Line, Line> linesThrough(const Graph &graph, Facing facing, size_t kink) {
  const auto allFace = [&](size_t begin, size_t end) {
    return llvm::all_of(llvm::seq(begin, end),
                        [&](size_t index) { return graph.kinkFaces(index, facing); });
  };
  const size_t kinks = graph.pieces.size() - 1;
  const auto along = [&](const Piece &piece, bool unobstructed, const Point &end) -> Line {
    const Band band = graph.bandOf(piece);
    // A convex function is above each of its pieces, with no rounding.
    if (allFace(0, kinks))
      return edge(facing, band);
    return withSlope(graph, facing,
                     unobstructed ? band.slope : secant(graph, graph.knot(kink), end));
  };
  return {along(graph.pieces[kink], allFace(0, kink), graph.left),
          along(graph.pieces[kink + 1], allFace(kink, kinks), graph.right)};
}

} // namespace

Band band(const Graph &graph) {
  const Expr slope = secant(graph, graph.left, graph.right);
  return {slope, {graph.cornerOffset(Facing::Down, slope), graph.cornerOffset(Facing::Up, slope)}};
}

Side side(const Graph &graph, Facing facing) {
  llvm::SmallVector<size_t> kinks;
  for (size_t index = 0; index + 1 < graph.pieces.size(); ++index)
    if (graph.kinkFaces(index, facing))
      kinks.push_back(index);

  const Line chord = withSlope(graph, facing, secant(graph, graph.left, graph.right));
  Side side{chord, chord};
  // If every kink faces this side, an interval that spans none is on one piece: no chord is due.
  const bool allFace = kinks.size() + 1 == graph.pieces.size();
  // Of the kinks next to the middle, take the line that is nearer to the graph there.
  const Expr twiceMiddle = graph.x.lower + graph.x.upper;
  double previous = -kInfinity;
  for (const size_t kink : kinks) {
    const double at = graph.pieces[kink].upTo;
    const auto [left, right] = linesThrough(graph, facing, kink);
    const Side here = select(twiceMiddle > 2 * at, Side{right, left}, Side{left, right});
    side = allFace && kink == 0
               ? here
               : select(graph.spans(kink) & (twiceMiddle > 2 * previous), here, side);
    previous = at;
  }
  return side;
}

} // namespace approx::kinked
