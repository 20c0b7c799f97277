// Bands and lines for each shape of function. They hold for any interval inside the domain.
#pragma once

#include "Graph.h"

namespace approx {

/// Every piece is straight.
namespace kinked {
Band band(const Graph &graph);
Side side(const Graph &graph, Facing facing);
} // namespace kinked

/// Some pieces are convex or concave.
namespace curved {
Band band(const Graph &graph);
Side side(const Graph &graph, Facing facing);
} // namespace curved

/// The bend varies.
namespace wavy {
Band band(const Graph &graph);
Side side(const Graph &graph, Facing facing);
} // namespace wavy

} // namespace approx
