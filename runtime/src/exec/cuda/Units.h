// Cuts a program's source into units, which NVRTC compiles on several threads.
#pragma once

#include "approx/module.h"
#include "exec/cuda/Compiler.h"

#include <functional>

namespace approx::runtime::cuda {

struct Unit {
  std::string source;
  std::vector<int64_t> kernels; ///< Indices in the module's.
};

/// They depend on nothing but the program, so that the cache finds them again.
std::vector<Unit> unitsOf(const approx_cuda_module &code, const approx_cuda_program &program);

/// Each unit's image, from the cache if it is there. Once `isStopped` says so on this thread,
/// the units that have not been begun stay empty.
std::vector<std::string> compileAll(const Compiler &compiler, const std::vector<Unit> &units,
                                    const std::function<bool()> &isStopped);

} // namespace approx::runtime::cuda
