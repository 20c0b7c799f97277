// Workspaces outlive a call, so that the next one need not fault their pages in again.
#pragma once

#include "Support/Pages.h"

#include <mutex>
#include <vector>

namespace approx::runtime {

class WorkspacePool {
public:
  /// Frees whatever else the pool holds, which would count against the caller's memory limit.
  std::vector<Pages> take(int count, int64_t size, bool huge) {
    std::vector<Pages> taken;
    {
      const std::scoped_lock lock(mutex);
      taken.swap(idle);
    }
    taken.resize(count);
    for (Pages &workspace : taken)
      if (sizeOf(workspace) != size)
        workspace = reservePages(size, huge);
    return taken;
  }

  void giveBack(std::vector<Pages> &workspaces) noexcept {
    const std::scoped_lock lock(mutex);
    idle.swap(workspaces);
  }

private:
  std::mutex mutex;
  std::vector<Pages> idle;
};

} // namespace approx::runtime
