// Cuts a program's source into units, which NVRTC compiles on several threads.
#pragma once

#include "approx/module.h"
#include "exec/cuda/Compiler.h"

#include <atomic>
#include <functional>
#include <future>

namespace approx::runtime::cuda {

struct Unit {
  std::string source;
  std::vector<int64_t> kernels; ///< Indices in the module's.
  std::string image{};
};

/// Begins at once, on threads of its own. Units that the cache has are not compiled again.
class Compilation {
public:
  Compilation(const Compiler &compiler, const approx_cuda_module &code,
              const approx_cuda_program &program);
  ~Compilation() { next = units.size(); }

  /// Any threads may wait. Once one of them `isStopped`, no further unit is begun. Returns whether
  /// all have their images.
  bool wait(const std::function<bool()> &isStopped);

  std::vector<Unit> units;

private:
  std::atomic<size_t> next = 0;
  std::vector<std::shared_future<void>> threads;
};

} // namespace approx::runtime::cuda
