// A stand-in for a GPU, which tests load in place of NVIDIA's driver and NVRTC.
#pragma once

#include "Machine.h"

#include "approx/module.h"

#include <cstdlib>
#include <string>
#include <string_view>

namespace approx::simulator {

/// A "cubin" is this line and then the source, which is compiled when it is loaded.
constexpr std::string_view kImageHeader = "simulated\n";

using Kernel = void (*)(approx_cuda_launch);

/// The number in the environment variable APPROX_SIMULATOR_`name`.
inline long long setting(const std::string &name, long long otherwise) {
  const char *value = getenv(("APPROX_SIMULATOR_" + name).c_str());
  return value ? std::stoll(value) : otherwise;
}

/// Says what a kernel or the runtime did that CUDA forbids, and ends the process.
[[noreturn]] void fail(const char *reason);

/// Compiles CUDA C++ for the host, and returns the `dlopen` handle. Null if it does not compile.
void *compileAndLoad(const std::string &source);

void runGrid(const Exports &module, Kernel kernel, const approx_cuda_launch &launch, Index grid,
             unsigned threads);

} // namespace approx::simulator
