// The threads that a call may use, of which a large query borrows those that are idle.
#pragma once

#include "approx/module.h"

#include <atomic>

namespace approx::runtime {

class Cores {
public:
  explicit Cores(int threads) : idle(threads) {}

  /// A worker never waits for its own, so for a moment more threads than that may run.
  void take() { idle.fetch_sub(1, std::memory_order_relaxed); }

  /// Returns how many were idle, up to `most`.
  int borrow(int64_t most);
  void giveBack(int count) { idle.fetch_add(count, std::memory_order_relaxed); }

  /// For `approx_call::spread`, with a `Cores` as its context.
  static int64_t spread(void *cores, const approx_sites *sites) noexcept;

private:
  std::atomic<int> idle;
};

} // namespace approx::runtime
