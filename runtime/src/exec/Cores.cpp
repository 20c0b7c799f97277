#include "exec/Cores.h"

#include <algorithm>
#include <cfenv>
#include <memory>
#include <thread>
#include <vector>

namespace approx::runtime {
namespace {

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

/// Nothing has run if this throws. The caller gets all the floating-point flags that were raised,
/// since an evaluation that raises none counts as exact.
void runOnThreads(const approx_sites &sites, int helpers) {
  constexpr int64_t kPartsPerThread = 16;
  const int64_t part = std::max<int64_t>(1, sites.count / (kPartsPerThread * (helpers + 1)));
  const int64_t lines = sites.scratch_size / int64_t{sizeof(CacheLine)} + 1;
  const auto scratch = std::make_unique_for_overwrite<CacheLine[]>(lines * (helpers + 1));
  std::atomic<int64_t> next = 0;
  std::atomic<int> raised = 0;
  const auto work = [&](int thread) {
    for (int64_t begin = next.fetch_add(part); begin < sites.count; begin = next.fetch_add(part))
      sites.run(&sites, &scratch[thread * lines], begin, std::min(begin + part, sites.count));
    raised |= std::fetestexcept(FE_ALL_EXCEPT);
  };
  std::vector<std::jthread> threads;
  try {
    while (std::ssize(threads) < helpers)
      threads.emplace_back(work, static_cast<int>(threads.size()) + 1);
  } catch (const std::exception &) {
    work(0); // Those that have started share the work.
  }
  work(0);
  threads.clear();
  std::feraiseexcept(raised);
}

} // namespace

int Cores::borrow(int64_t most) {
  int before = idle.load(std::memory_order_relaxed);
  int taken = 0;
  do
    taken = static_cast<int>(std::min<int64_t>(before, most));
  while (taken > 0 &&
         !idle.compare_exchange_weak(before, before - taken, std::memory_order_relaxed));
  return std::max(taken, 0);
}

int64_t Cores::spread(void *cores, const approx_sites *sites) noexcept {
  auto &self = *static_cast<Cores *>(cores);
  const int helpers = self.borrow(std::min(sites->count - 1, sites->work / APPROX_LEAST_SPREAD));
  bool hasRun = helpers > 0;
  try {
    if (hasRun)
      runOnThreads(*sites, helpers);
  } catch (const std::bad_alloc &) {
    hasRun = false;
  }
  self.giveBack(helpers);
  return hasRun;
}

} // namespace approx::runtime
