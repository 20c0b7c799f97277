// How back-substitution has had to be cut up, so far, to suit one worker's memory, cache and
// threads.
#pragma once

#include "exec/Device.h"

#include <string_view>

namespace approx::runtime {

/// False once a method without symbols would be faster than one that keeps them all.
inline bool growForSymbols(Device &device, int worker) {
  constexpr int64_t kMostBytesOfSymbols = int64_t{1} << 30;
  return device.workspaceSize(worker) < kMostBytesOfSymbols && device.growWorkspace(worker);
}

class Parts {
public:
  explicit Parts(const Device &device, int64_t least = 1)
      : needed(least), forThreads(device.leastParts()) {}

  int64_t count() const { return std::max(needed, forThreads); }

  /// Call it with the bytes of rows that a finished query needed. A CPU is faster on a few
  /// megabytes at a time, which stay in its cache. Far fewer are not worth sharing out.
  void learn(const Device &device, int64_t bytes) {
    constexpr int64_t kBytesInCache = int64_t{4} << 20;
    constexpr int64_t kMostPartsForCache = 16;
    const int64_t whole = count() * bytes;
    if (std::string_view(device.name()) == "cpu")
      needed = std::max(needed, std::min(whole / kBytesInCache, kMostPartsForCache));
    forThreads = whole >= kBytesInCache / 2 ? device.leastParts() : 1;
  }

  /// Call it when a query did not fit. False if there is nothing left to try.
  bool makeRoom(Device &device, int worker, bool beginsWithZonotope) {
    // Up to here more parts cost little, and keep the workspace small.
    constexpr int64_t kCheapParts = 64;
    constexpr int64_t kMostParts = 1 << 14;
    // Parts do not shrink a zonotope. They go first, since dropping symbols changes the answer.
    if (count() >= kCheapParts && beginsWithZonotope && firstSweepHasSymbols) {
      firstSweepHasSymbols = growForSymbols(device, worker);
      needed = firstSweepHasSymbols ? needed : 1;
      return true;
    }
    if (count() >= kCheapParts && device.growWorkspace(worker))
      return true;
    // If nothing helped, smaller queries should not pay for it.
    const bool canSplit = count() < kMostParts;
    needed = canSplit ? 2 * count() : kCheapParts;
    return canSplit;
  }

  bool firstSweepHasSymbols = true;

private:
  int64_t needed;
  int64_t forThreads;
};

} // namespace approx::runtime
