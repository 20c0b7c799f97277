// Chooses the width of a tile (Skeletons/Tile.cuh) from a model of the card.
#pragma once

#include "approx/Support/Grid.h"

namespace approx::cuda {

/// As in Skeletons/Tile.cuh.
constexpr int64_t kAcross = 16;
constexpr int64_t kLines = 8;

/// How many channels each thread takes, so that a product onto `grid` is soonest done. A thread
/// sums `lines` lines. With `isAlone` each site has one tile of lines, and otherwise enough to fill
/// any card.
int64_t columnsOfTile(Grid grid, int64_t lines, bool isAlone);

} // namespace approx::cuda
