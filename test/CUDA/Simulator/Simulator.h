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

/// Most kernels take only the first member of this.
using Kernel = void (*)(approx_cuda_phases);

/// The number in the environment variable APPROX_SIMULATOR_`name`.
inline long long setting(const std::string &name, long long otherwise) {
  const char *value = getenv(("APPROX_SIMULATOR_" + name).c_str());
  return value ? std::stoll(value) : otherwise;
}

/// Says what a kernel or the runtime did that CUDA forbids, and ends the process.
[[noreturn]] void fail(const char *reason);

/// Adds a line to the file that APPROX_SIMULATOR_TRACE names, if any.
void trace(std::string_view event, long long amount, std::string_view detail = {});

/// Finds accesses to one word, of which one is a write, that no barrier or launch puts in order.
/// It runs if APPROX_SIMULATOR_RACES is 1.
namespace races {
void watch(const char *begin, size_t bytes, bool isShared);
void forget(const char *begin);
void beginLaunch();
void beginBlock();
void passBarrier();
void access(unsigned thread, const void *address, unsigned long bytes, Access kind);
} // namespace races

/// Compiles CUDA C++ for the host, and returns the `dlopen` handle. Null if it does not compile.
void *compileAndLoad(std::string source);

void runGrid(const Exports &module, Kernel kernel, const approx_cuda_phases &launch, Index grid,
             unsigned threads);

} // namespace approx::simulator
