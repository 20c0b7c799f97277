// Lines around a function with convex and concave pieces.
//
// Slopes and points of contact are estimates, on which only tightness depends. Each intercept is
// then derived from its slope with enclosures.
#include "Shapes.h"

namespace approx::curved {
namespace {

/// A run of pieces that bulge towards one side, and so lie behind each of their tangents.
struct Arc {
  /// False only if the interval has no point on the arc but perhaps an end.
  Expr isMet;
  /// Holds the part of the interval that is on the arc.
  Enclosure span;
  /// Surely on the arc, and as much of the interval as that allows.
  Interval inside;
  /// Whether the function goes on before and after the arc.
  bool hasBefore;
  bool hasAfter;
};

Arc arcOf(const Graph &graph, size_t first, size_t last) {
  const Pieces &pieces = graph.pieces;
  const Enclosure start = first == 0 ? graph.left.x.like(-kInfinity) : graph.endOf(first - 1);
  const Enclosure end = graph.endOf(last);
  const auto [lower, upper] = graph.x;
  return {(lower <= end.upper) & (upper >= start.lower),
          {max(lower, start.lower), min(upper, end.upper)},
          {clamp(lower, start.upper, end.lower), clamp(upper, start.upper, end.lower)},
          first > 0 && pieces[first - 1].bend != Bend::Undefined,
          last + 1 < pieces.size() && pieces[last + 1].bend != Bend::Undefined};
}

llvm::SmallVector<Arc> arcsOf(const Graph &graph, Facing facing) {
  llvm::SmallVector<Arc> arcs;
  const auto bulges = [&](size_t index) {
    return index < graph.pieces.size() && graph.pieces[index].bend == bulging(facing);
  };
  for (size_t index = 0, first = 0; index < graph.pieces.size(); ++index) {
    if (!bulges(index))
      first = index + 1;
    else if (!bulges(index + 1))
      arcs.push_back(arcOf(graph, first, index));
  }
  return arcs;
}

/// Positive towards `facing`.
Expr towards(Facing facing, Expr x) { return facing == Facing::Up ? x : -x; }

/// About where `falling` passes zero in the bracket, or else the end that is nearer to that.
Expr findRoot(Interval bracket, llvm::function_ref<Expr(Expr)> falling) {
  constexpr int kBisections = 4;
  constexpr int kSecants = 2;
  // A geometric mean, so that a wide bracket soon closes in on the bends near 0.
  const auto middle = [&] {
    const Expr ratio = sqrt((1 + abs(bracket.upper)) / (1 + abs(bracket.lower)));
    return bracket.lower + (bracket.upper - bracket.lower) / (1 + ratio);
  };
  Expr point = middle();
  Expr lastPoint;
  Expr lastValue;
  for (int step = 1; step <= kBisections + kSecants; ++step) {
    const Expr value = falling(point);
    bracket = {select(value > 0, point, bracket.lower), select(value > 0, bracket.upper, point)};
    const Expr next =
        step < kBisections ? middle() : point - (point - lastPoint) * (value / (value - lastValue));
    // A secant through two equal values leads nowhere.
    const Expr kept = step < kBisections ? next : select(equals(value, lastValue), point, next);
    lastPoint = std::exchange(point, clamp(kept, bracket.lower, bracket.upper));
    lastValue = value;
  }
  return point;
}

/// The point of the arc whose tangent passes through `end`, which is before or after it.
Expr touchFrom(const Graph &graph, Facing facing, const Arc &arc, const Point &end, bool before) {
  return findRoot(arc.inside, [&](Expr point) {
    const Enclosure at = Enclosure::estimate(point);
    const Expr reached =
        graph.f.value(at).lower + graph.f.derivative(at).lower * (end.x.lower - point);
    const Expr clearance = towards(facing, reached - middleOf(end.y));
    return before ? -clearance : clearance;
  });
}

struct Tangent {
  Tangent(const Graph &graph, Expr at)
      : point{Enclosure::exactly(at), graph.f.value(Enclosure::exactly(at))},
        slope(graph.f.derivative(point.x)) {}

  Point point;
  Enclosure slope;
};

/// `offset`, moved so that the line also clears the arc, as it does if it clears the tangent.
Expr clearing(Facing facing, const Arc &arc, const Tangent &tangent, Expr slope, Expr offset) {
  const Enclosure drift =
      (tangent.slope - Enclosure::exactly(slope)) * (arc.span - tangent.point.x);
  const Expr needed = outer(facing, tangent.point.offset(slope) + drift);
  return select(arc.isMet, outermost(facing, offset, needed), offset);
}

Expr offsetFor(const Graph &graph, Facing facing, Expr slope) {
  Expr offset = graph.cornerOffset(facing, slope);
  for (const Arc &arc : arcsOf(graph, facing)) {
    const Expr touch = findRoot(arc.inside, [&](Expr point) {
      return towards(facing, graph.f.derivative(Enclosure::estimate(point)).lower - slope);
    });
    offset = clearing(facing, arc, Tangent(graph, touch), slope, offset);
  }
  return offset;
}

/// Of the lines that `fit` gives for these slopes, the one nearest to the graph in the middle.
Line nearest(const Graph &graph, Facing facing, llvm::ArrayRef<Expr> slopes,
             llvm::function_ref<Expr(Expr)> fit) {
  Line best{slopes.front(), fit(slopes.front())};
  for (const Expr slope : slopes.drop_front()) {
    const Line line{slope, fit(slope)};
    const Expr gain = (best.slope - slope) * graph.middle() + (best.intercept - line.intercept);
    best = select(towards(facing, gain) > 0, line, best);
  }
  return best;
}

/// The best line that touches no arc has one of these slopes: the chord's, or that from the end of
/// a straight piece across the middle to the interval's end.
Exprs cornerSlopes(const Graph &graph) {
  const Expr chord = graph.chordSlope();
  Exprs slopes{chord};
  for (size_t index = 0; index + 1 < graph.pieces.size(); ++index) {
    if (graph.pieces[index].bend != Bend::Straight &&
        graph.pieces[index + 1].bend != Bend::Straight)
      continue;
    const Point knot = graph.knot(index);
    const auto secantTo = [&](const Point &end) {
      return (middleOf(end.y) - middleOf(knot.y)) / (end.x.lower - knot.x.lower);
    };
    const Expr secant =
        select(graph.middle() > knot.x.lower, secantTo(graph.right), secantTo(graph.left));
    slopes.push_back(select(graph.spans(index), secant, chord));
  }
  return slopes;
}

/// The tangent at `touch`, unless a line through corners is nearer.
Line lineAt(const Graph &graph, Facing facing, const Arc &arc, Expr touch) {
  const Tangent tangent(graph, touch);
  Exprs slopes = cornerSlopes(graph);
  slopes.push_back(middleOf(tangent.slope));
  return nearest(graph, facing, slopes, [&](Expr slope) {
    return clearing(facing, arc, tangent, slope, graph.cornerOffset(facing, slope));
  });
}

/// Tangents clear the interval's ends only between two points of the arc. The usual line touches
/// as near to the middle as that allows, which leaves the least area.
Side alongArc(const Graph &graph, Facing facing, const Arc &arc) {
  auto [first, last] = arc.inside;
  if (arc.hasBefore)
    first = select(graph.x.lower < first, touchFrom(graph, facing, arc, graph.left, true), first);
  if (arc.hasAfter)
    last = select(graph.x.upper > last, touchFrom(graph, facing, arc, graph.right, false), last);
  return {lineAt(graph, facing, arc, clamp(graph.middle(), first, last)),
          lineAt(graph, facing, arc, select(abs(first) > abs(last), first, last))};
}

} // namespace

Band band(const Graph &graph) {
  const Expr slope = graph.chordSlope();
  return {slope, {offsetFor(graph, Facing::Down, slope), offsetFor(graph, Facing::Up, slope)}};
}

Side side(const Graph &graph, Facing facing) {
  const llvm::SmallVector<Arc> arcs = arcsOf(graph, facing);
  if (arcs.size() == 1)
    return alongArc(graph, facing, arcs.front());
  Exprs slopes = cornerSlopes(graph);
  const Expr atMiddle = graph.f.derivative(Enclosure::estimate(graph.middle())).lower;
  for (const Arc &arc : arcs) {
    const Expr staysOn = (arc.inside.lower <= graph.x.lower) & (graph.x.upper <= arc.inside.upper);
    slopes.front() = select(staysOn, atMiddle, slopes.front());
  }
  const Line line =
      nearest(graph, facing, slopes, [&](Expr slope) { return offsetFor(graph, facing, slope); });
  return {line, line};
}

} // namespace approx::curved
