#include "exec/cuda/Units.h"

#include <algorithm>
#include <set>
#include <span>
#include <thread>

namespace approx::runtime::cuda {
namespace {

/// Each unit pays for reading the prelude, which takes about as long as two small kernels.
constexpr size_t kKernelsInUnit = 8;
/// Each takes a few hundred megabytes.
constexpr size_t kMostThreads = 8;

/// They depend on nothing but the program, so that the cache finds them again.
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

bool lacksImage(const Unit &unit) { return unit.image.empty(); }

} // namespace

Compilation::Compilation(const Compiler &compiler, const approx_cuda_module &code,
                         const approx_cuda_program &program)
    : units(unitsOf(code, program)) {
  for (Unit &unit : units)
    unit.image = compiler.recall(unit.source).value_or("");
  const size_t count =
      std::min({static_cast<size_t>(std::ranges::count_if(units, lacksImage)), kMostThreads,
                std::max<size_t>(std::thread::hardware_concurrency(), 1)});
  while (threads.size() < count)
    threads.emplace_back(std::async(std::launch::async, [this, &compiler] {
      for (size_t at = next++; at < units.size(); at = next++)
        if (lacksImage(units[at]))
          units[at].image = compiler.compile(units[at].source);
    }));
}

bool Compilation::wait(const std::function<bool()> &isStopped) {
  for (const std::shared_future<void> &thread : threads) {
    while (thread.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready)
      if (isStopped())
        next = units.size();
    thread.get();
  }
  return std::ranges::none_of(units, lacksImage);
}

} // namespace approx::runtime::cuda
