// Lines around a function of whose bends nothing is known, by the mean value theorem.
#include "Shapes.h"

namespace approx::wavy {

Band band(const Graph &graph) {
  const Expr slope = graph.chordSlope();
  const Enclosure whole{graph.x.lower, graph.x.upper};
  const Enclosure middle = Enclosure::exactly(clamp(graph.middle(), whole.lower, whole.upper));
  const Enclosure offset =
      Point{middle, graph.f.value(middle)}.offset(slope) +
      (graph.f.derivative(whole) - Enclosure::exactly(slope)) * (whole - middle);
  // Over a wide interval a level band is narrower.
  const Enclosure image = graph.f.value(whole);
  const Expr slopes = offset.upper - offset.lower < image.upper - image.lower;
  const Enclosure chosen = select(slopes, offset, image);
  return {select(slopes, slope, 0), {chosen.lower, chosen.upper}};
}

Side side(const Graph &graph, Facing facing) {
  const Line line = edge(facing, band(graph));
  return {line, line};
}

} // namespace approx::wavy
