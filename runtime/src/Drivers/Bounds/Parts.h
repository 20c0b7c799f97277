// How back-substitution has had to be cut up, so far, to fit in one lane's memory.
#pragma once

#include "Devices/Device.h"

#include <utility>

namespace approx::runtime {

struct Parts {
  int64_t count = 1;
  bool firstSweepHasSymbols = true;

  /// Call it with the bytes of rows that a finished query needed. A CPU is faster on a few
  /// megabytes at a time, which stay in its cache.
  void fitCache(const Device &device, int64_t bytes) {
    constexpr int64_t kBytesInCache = int64_t{4} << 20;
    constexpr int64_t kMostPartsForCache = 16;
    if (std::string_view(device.name()) == "cpu")
      count = std::max(count, std::min(count * bytes / kBytesInCache, kMostPartsForCache));
  }

  /// Call it when a query did not fit. False if there is nothing left to try.
  bool makeRoom(Device &device, int lane, bool mayDropSymbols = true) {
    // Up to here more parts cost little, and keep the workspace small.
    constexpr int64_t kCheapParts = 64;
    constexpr int64_t kMostParts = 1 << 14;
    // With few inputs, back-substitution begins with a zonotope, which parts do not shrink.
    if (mayDropSymbols && std::exchange(firstSweepHasSymbols, false))
      return true;
    if (count >= kCheapParts && device.growWorkspace(lane))
      return true;
    // If nothing helped, smaller questions should not pay for it.
    const bool canSplit = count < kMostParts;
    count = canSplit ? 2 * count : kCheapParts;
    return canSplit;
  }
};

} // namespace approx::runtime
