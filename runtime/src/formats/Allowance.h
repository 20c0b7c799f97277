// Keeps reading within a memory limit, and refuses a huge file before any of it is read.
#pragma once

#include "support/Error.h"

#include <algorithm>
#include <functional>

namespace approx::runtime {

class Allowance {
public:
  constexpr Allowance(int64_t limit, int64_t held) : limit(limit), most(limit), held(held) {}

  /// Under a limit that nothing fits in, small files are still read, so that the analysis can say
  /// how much it needs in all.
  static Allowance beforeAnalysis(int64_t limit, int64_t held) {
    Allowance allowance(limit, held);
    allowance.most = std::max(limit, held + 4 * kMegabyte);
    return allowance;
  }

  /// Call it before allocating.
  void spend(int64_t bytes) {
    if (bytes > most - held)
      throw outOfMemory(limit, held + bytes, "reading it, before any analysis,");
    held += bytes;
    unwatched += bytes;
    if (watch && unwatched > kMegabyte) {
      unwatched = 0;
      (*watch)();
    }
  }

  int64_t spent() const { return held; }

  /// If set, it is called after each megabyte or so, and may throw to end the reading.
  const std::function<void()> *watch = nullptr;

private:
  int64_t limit;
  int64_t most;
  int64_t held;
  int64_t unwatched = 0;
};

} // namespace approx::runtime
