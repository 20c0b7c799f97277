#include "exec/cuda/Units.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <span>
#include <thread>

namespace approx::runtime::cuda {
namespace {

/// Each unit pays for reading the prelude, which takes about as long as two small kernels.
constexpr size_t kKernelsInUnit = 8;
/// Each takes a few hundred megabytes.
constexpr size_t kMostThreads = 8;

} // namespace

std::vector<Unit> unitsOf(const approx_cuda_module &code, const approx_cuda_program &program) {
  std::set<int64_t> phases;
  std::set<int64_t> kernels;
  for (const approx_cuda_step &step : std::span(program.steps, program.step_count))
    if (step.kernel >= 0)
      (step.threads == 0 ? phases : kernels).insert(step.kernel);
  std::vector<Unit> units;
  if (!phases.empty()) {
    Unit &unit = units.emplace_back(Unit{code.prelude, {program.phases_kernel}});
    for (const int64_t phase : phases)
      unit.source += code.kernels[phase].source;
    unit.source += code.kernels[program.phases_kernel].source;
  }
  size_t placed = 0;
  for (const int64_t kernel : kernels) {
    if (placed++ % kKernelsInUnit == 0)
      units.push_back({code.prelude, {}});
    units.back().source += code.kernels[kernel].source;
    units.back().kernels.push_back(kernel);
  }
  return units;
}

std::vector<std::string> compileAll(const Compiler &compiler, const std::vector<Unit> &units,
                                    const std::function<bool()> &isStopped) {
  std::vector<std::string> images;
  images.reserve(units.size());
  for (const Unit &unit : units)
    images.push_back(compiler.recall(unit.source).value_or(""));
  std::atomic<size_t> next = 0;
  const auto compileNext = [&] {
    const size_t at = next++;
    if (at < units.size() && images[at].empty())
      images[at] = compiler.compile(units[at].source);
    return at < units.size();
  };
  const auto missing = static_cast<size_t>(std::ranges::count_if(images, &std::string::empty));
  if (missing == 0 || isStopped())
    return images;
  std::vector<std::future<void>> threads;
  while (threads.size() < std::clamp<size_t>(std::thread::hardware_concurrency(), 1,
                                             std::min(missing, kMostThreads)))
    threads.push_back(std::async(std::launch::async, [&] {
      while (compileNext()) {
      }
    }));
  for (std::future<void> &thread : threads) {
    while (thread.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready)
      if (isStopped())
        next = units.size();
    thread.get();
  }
  return images;
}

} // namespace approx::runtime::cuda
