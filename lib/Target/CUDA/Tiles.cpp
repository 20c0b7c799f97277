// A wide tile spreads a stage's loads over more multiply-adds. A narrow one wastes less on channels
// that do not exist, and makes more blocks for a card that would stand idle.
#include "Tiles.h"

#include <llvm/Support/MathExtras.h>

namespace approx::cuda {
namespace {

/// A card for computing, from sm_70 on. A block's four warps each have a scheduler, which issues
/// one instruction a cycle, and a float64 multiply-add every other cycle.
constexpr int64_t kMultiprocessors = 128;
constexpr int64_t kCyclesOfFloat64 = 2;
constexpr int64_t kBytesInLoad = 16;
/// Of a thread's 255 registers, 32 can hold sums. Its totals and its loads need the rest.
constexpr int64_t kBytesOfSums = 128;

/// Instructions for each input channel that do not multiply or read the stage, as cuobjdump shows.
constexpr int64_t kOverhead = 8;

/// For one block and one input channel.
int64_t cyclesOf(int64_t lines, int64_t columns, int64_t bytes) {
  const int64_t reads = llvm::divideCeilSigned(lines * bytes, kBytesInLoad) +
                        llvm::divideCeilSigned(columns * bytes, kBytesInLoad);
  const int64_t products = lines * columns;
  return std::max(products + reads + kOverhead, bytes == 8 ? kCyclesOfFloat64 * products : 0);
}

} // namespace

int64_t columnsOfTile(Grid grid, int64_t lines, bool isAlone) {
  const int64_t bytes = grid.element.getIntOrFloatBitWidth() / 8;
  const auto timeWith = [&](int64_t columns) {
    const int64_t blocks = grid.sites * llvm::divideCeilSigned(grid.channels, kAcross * columns);
    return cyclesOf(lines, columns, bytes) *
           (isAlone ? llvm::divideCeilSigned(blocks, kMultiprocessors) : blocks);
  };
  int64_t best = 1;
  for (int64_t columns = 2; kLines * columns * bytes <= kBytesOfSums; columns *= 2)
    if (timeWith(columns) < timeWith(best))
      best = columns;
  return best;
}

} // namespace approx::cuda
