// Workspaces outlive a call, so that the next one need not fault their pages in again.
#pragma once

#include "support/Pages.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace approx::runtime {

class WorkspacePool {
public:
  WorkspacePool() { idle.reserve(kMostIdle); }

  /// What else the pool holds serves other threads and analyses. Without `keepsOthers` it is
  /// freed, since it would count against the caller's memory limit.
  std::vector<Pages> take(int count, int64_t size, bool huge, bool keepsOthers) {
    std::vector<Pages> taken(count);
    {
      const std::scoped_lock lock(mutex);
      auto next = taken.begin();
      for (auto kept = idle.rbegin(); kept != idle.rend() && next != taken.end(); ++kept)
        if (sizeOf(*kept) == size)
          *next++ = std::move(*kept);
      std::erase_if(idle, [&](const Pages &workspace) { return !workspace || !keepsOthers; });
    }
    for (Pages &workspace : taken)
      if (!workspace)
        workspace = reservePages(size, huge);
    return taken;
  }

  /// Keeps those that still have the size that they were taken with.
  void giveBack(std::vector<Pages> &workspaces, int64_t size) noexcept {
    const std::scoped_lock lock(mutex);
    for (Pages &workspace : workspaces)
      if (sizeOf(workspace) == size && idle.size() < kMostIdle)
        idle.push_back(std::move(workspace));
  }

private:
  static constexpr size_t kMostIdle = 512;

  std::mutex mutex;
  std::vector<Pages> idle;
};

} // namespace approx::runtime
