#include "Shapes.h"

namespace approx {
namespace {

/// Whether a piece keeps to that trend. A flat piece keeps to both.
bool keepsTo(const Piece &piece, Trend trend) {
  if (piece.bend == Bend::Straight)
    return trend == Trend::Rising ? piece.slope >= 0 : piece.slope <= 0;
  return piece.bend == Bend::Undefined || piece.trend == trend;
}

/// The highest or lowest value: at an end, or at a knot where the function turns.
Expr extreme(const Graph &graph, Facing facing) {
  const Trend outwards = facing == Facing::Up ? Trend::Rising : Trend::Falling;
  const Trend inwards = facing == Facing::Up ? Trend::Falling : Trend::Rising;
  const auto always = [&](Trend trend) {
    return llvm::all_of(graph.pieces, [&](const Piece &piece) { return keepsTo(piece, trend); });
  };
  if (always(outwards))
    return outer(facing, graph.right.y);
  if (always(inwards))
    return outer(facing, graph.left.y);
  Expr bound = outermost(facing, outer(facing, graph.left.y), outer(facing, graph.right.y));
  for (size_t index = 0; index + 1 < graph.pieces.size(); ++index)
    if (keepsTo(graph.pieces[index], outwards) && keepsTo(graph.pieces[index + 1], inwards))
      bound = select(graph.spans(index),
                     outermost(facing, bound, outer(facing, graph.knot(index).y)), bound);
  return bound;
}

/// Calls `visit(holds, band)` for each band that overrides the general answer where it holds.
void forEachOverride(const Graph &graph, llvm::function_ref<void(Expr, Band)> visit) {
  for (auto [index, piece] : llvm::enumerate(graph.pieces))
    if (piece.bend == Bend::Straight)
      visit(graph.staysOn(index), graph.bandOf(piece));
}

Interval select(Expr condition, Interval ifTrue, Interval ifFalse) {
  return {select(condition, ifTrue.lower, ifFalse.lower),
          select(condition, ifTrue.upper, ifFalse.upper)};
}

} // namespace

Interval imageOf(const Activation &f, Interval x) {
  const Graph graph(f, x);
  return {extreme(graph, Facing::Down), extreme(graph, Facing::Up)};
}

Band bandAround(const Activation &f, Interval x) {
  const Graph graph(f, x);
  Band band = kinked::band(graph);
  forEachOverride(graph, [&](Expr holds, Band exact) {
    band = {select(holds, exact.slope, band.slope), select(holds, exact.offset, band.offset)};
  });
  return band;
}

Relaxation linesAround(const Activation &f, Interval x) {
  const Graph graph(f, x);
  Relaxation lines{kinked::side(graph, Facing::Down), kinked::side(graph, Facing::Up)};
  forEachOverride(graph, [&](Expr holds, Band exact) {
    const Line below{exact.slope, exact.offset.lower};
    const Line above{exact.slope, exact.offset.upper};
    lines = {select(holds, Side{below, below}, lines.below),
             select(holds, Side{above, above}, lines.above)};
  });
  return lines;
}

Expr isUnstable(const Activation &f, Interval x) {
  const Graph graph(f, x);
  Expr unstable = Expr::integer(x.lower.builder(), differs(x.lower, x.lower).type(), 1);
  for (auto [index, piece] : llvm::enumerate(graph.pieces))
    if (piece.bend == Bend::Straight)
      unstable = unstable & !graph.staysOn(index);
  return unstable | differs(x.lower, x.lower) | differs(x.upper, x.upper);
}

Expr evaluate(const Activation &f, Expr x) {
  return select(differs(x, x), x, valueOf(f, Enclosure::estimate(x)).lower);
}

} // namespace approx
