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
  // A pole splits a trend in two, but no interval inside the domain spans it.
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

bool varies(const Piece &piece) {
  const bool isCurved = piece.bend == Bend::Convex || piece.bend == Bend::Concave;
  return piece.bend == Bend::Varies || (isCurved && piece.trend == Trend::Varies);
}

bool isWavy(const Graph &graph) {
  if (graph.pieces.size() > 1 && llvm::any_of(graph.pieces, varies))
    llvm::report_fatal_error(
        "an activation of several pieces must give each curved one a trend and a bend");
  return varies(graph.pieces.front());
}

Band unknown(const Graph &graph) {
  const Expr zero = graph.x.lower.like(0);
  return {zero, {zero.like(-kInfinity), zero.like(kInfinity)}};
}

/// Calls `visit(holds, band)` for each band that replaces the general answer where it holds.
void forEachOverride(const Graph &graph, llvm::function_ref<void(Expr, Band)> visit) {
  for (auto [index, piece] : llvm::enumerate(graph.pieces)) {
    if (piece.bend == Bend::Straight)
      visit(graph.staysOn(index), graph.bandOf(piece));
    if (piece.bend == Bend::Undefined)
      visit(graph.enters(index), unknown(graph));
  }
  if (const std::optional<Jump> jump = graph.f.jump())
    visit(graph.isPast(*jump), graph.bandOf(jump->onto));
}

/// The image, for an interval inside the domain. It also stands in for lines that are not finite.
Band levelBand(const Graph &graph) {
  const Expr zero = graph.x.lower.like(0);
  if (!isWavy(graph))
    return {zero, {extreme(graph, Facing::Down), extreme(graph, Facing::Up)}};
  const Enclosure image = graph.f.value({graph.x.lower, graph.x.upper});
  return {zero, {image.lower, image.upper}};
}

/// On one step it is that step. Otherwise it follows their line, unless that is level.
Band bandOfSteps(const Graph &graph) {
  const Piece &steps = *std::ranges::find(graph.pieces, Bend::Steps, &Piece::bend);
  if (steps.slope == 0)
    return levelBand(graph);
  const Band line = graph.bandOf(steps);
  const Expr distance = graph.f.distanceFromLine({graph.x.lower, graph.x.upper});
  const Interval offset{roundedDown(line.offset.lower - distance),
                        roundedUp(line.offset.upper + distance)};
  return select(equals(graph.left.y.lower, graph.right.y.upper), levelBand(graph),
                Band{line.slope, offset});
}

Band generalBand(const Graph &graph) {
  if (hasPiece(graph.pieces, Bend::Steps))
    return bandOfSteps(graph);
  if (isPiecewiseLinear(graph.pieces))
    return kinked::band(graph);
  const Band band = isWavy(graph) ? wavy::band(graph) : curved::band(graph);
  return select(isFinite(band.offset.lower) & isFinite(band.offset.upper), band, levelBand(graph));
}

Side generalSide(const Graph &graph, Facing facing) {
  if (hasPiece(graph.pieces, Bend::Steps)) {
    const Line line = edge(facing, bandOfSteps(graph));
    return {line, line};
  }
  if (isPiecewiseLinear(graph.pieces))
    return kinked::side(graph, facing);
  const Side side = isWavy(graph) ? wavy::side(graph, facing) : curved::side(graph, facing);
  const Line usual =
      select(isFinite(side.usual.intercept), side.usual, edge(facing, levelBand(graph)));
  return {usual, select(isFinite(side.other.intercept), side.other, usual)};
}

Side sideOf(const Graph &graph, Facing facing) {
  Side side = generalSide(graph, facing);
  for (Line *line : {&side.usual, &side.other})
    *line = edge(facing, {line->slope, graph.withJump({line->intercept, line->intercept})});
  forEachOverride(graph, [&](Expr holds, Band band) {
    side = select(holds, Side{edge(facing, band), edge(facing, band)}, side);
  });
  return side;
}

/// The end of the step in the middle, or of the first if that is the last.
Expr jumpIn(const Activation &f, Interval x) {
  const Expr first = evaluate(f, x.lower);
  const Expr last = evaluate(f, x.upper);
  const Expr middle = evaluate(f, 0.5 * x.lower + 0.5 * x.upper);
  const Expr jump = f.endOfStep(select(middle < last, middle, first));
  // Further out, a step is only a few floats wide.
  const double farthest = std::ldexp(1, Precision(jump).fractionBits() - 3);
  return select((first < last) & isFinite(last - first) & (abs(jump) < farthest), jump, NAN);
}

} // namespace

Interval imageOf(const Activation &f, Interval x) {
  const Graph graph(f, x);
  Interval image = graph.withJump(levelBand(graph).offset);
  for (auto [index, piece] : llvm::enumerate(graph.pieces))
    if (piece.bend == Bend::Undefined)
      image = select(graph.enters(index), unknown(graph).offset, image);
  if (const std::optional<Jump> jump = f.jump()) {
    const Enclosure past = alongLine(jump->onto, {graph.x.lower, graph.x.upper});
    image = select(graph.isPast(*jump), Interval{past.lower, past.upper}, image);
  }
  return image;
}

Band bandAround(const Activation &f, Interval x) {
  const Graph graph(f, x);
  Band band = generalBand(graph);
  band.offset = graph.withJump(band.offset);
  forEachOverride(graph, [&](Expr holds, Band special) { band = select(holds, special, band); });
  return band;
}

Relaxation linesAround(const Activation &f, Interval x) {
  const Graph graph(f, x);
  return {sideOf(graph, Facing::Down), sideOf(graph, Facing::Up)};
}

Expr isUnstable(const Activation &f, Interval x) {
  const Graph graph(f, x);
  Expr unstable = Expr::integer(x.lower.builder(), differs(x.lower, x.lower).type(), 1);
  for (auto [index, piece] : llvm::enumerate(graph.pieces))
    if (piece.bend == Bend::Straight)
      unstable = unstable & !graph.staysOn(index);
  if (hasLevels(graph.pieces))
    unstable = differs(graph.right.y.upper - graph.left.y.lower, 0);
  return unstable | differs(x.lower, x.lower) | differs(x.upper, x.upper);
}

Expr splitPoint(const Activation &f, Interval x) {
  const Pieces pieces = f.pieces();
  if (hasLevels(pieces))
    return jumpIn(f, x);
  const Expr middle = 0.5 * x.lower + 0.5 * x.upper;
  const auto isInside = [&](Expr point) { return (point > x.lower) & (point < x.upper); };
  Expr point = isPiecewiseLinear(pieces) ? middle.like(NAN) : middle;
  // On a curve, a knot near an end would leave nearly all of the interval.
  Expr nearest = isPiecewiseLinear(pieces) ? middle.like(kInfinity) : 0.4 * (x.upper - x.lower);
  for (const Piece &piece : llvm::ArrayRef(pieces).drop_back()) {
    const Expr knot = middle.like(piece.upTo);
    const Expr isNearer = isInside(knot) & (abs(knot - middle) < nearest);
    point = select(isNearer, knot, point);
    nearest = select(isNearer, abs(knot - middle), nearest);
  }
  return select(isUnstable(f, x) & isInside(point) & isFinite(middle), point, NAN);
}

Expr sideOfJump(const Activation &f, Interval x, Expr jump) {
  const Expr before = evaluate(f, max(roundedDown(jump), x.lower));
  return select(before < evaluate(f, jump), jump.like(1), -1);
}

Expr evaluate(const Activation &f, Expr x) {
  Expr y = valueOf(f, Enclosure::estimate(x)).lower;
  if (const std::optional<Jump> jump = f.jump())
    y = select(x > Precision(x).down(jump->at), valueAt({jump->onto}, x), y);
  return select(differs(x, x), x, y);
}

Expr mayJump(const Activation &f, Interval x) {
  const Graph graph(f, x);
  const std::optional<Jump> jump = f.jump();
  const double at = jump ? jump->at : kInfinity;
  return (graph.x.lower <= graph.precision.up(at)) & (graph.x.upper > graph.precision.down(at));
}

} // namespace approx
