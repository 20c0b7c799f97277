// The few functions of NVIDIA's driver API that the device needs, declared as in <cuda.h>.
#pragma once

#include "exec/cuda/Library.h"

namespace approx::runtime::cuda {

using Address = unsigned long long; ///< In the device's memory.
using Handle = void *;

enum Status { kSuccess = 0, kOutOfMemory = 2 };
enum Attribute { kMultiprocessors = 16, kCapabilityMajor = 75, kCapabilityMinor = 76 };

/// CUDA_KERNEL_NODE_PARAMS_v1.
struct KernelNode {
  Handle function;
  unsigned grid[3], block[3];
  unsigned sharedBytes;
  void **parameters, **extra;
};

/// CUDA_MEMCPY2D.
struct PitchedCopy {
  enum class Kind : int { Host = 1, Device = 2 };
  struct End {
    size_t x = 0, y = 0;
    Kind kind;
    void *host = nullptr;
    Address device = 0;
    Handle array = nullptr;
    size_t pitch;
  };

  End from, to;
  size_t width, height;
};

static_assert(sizeof(KernelNode) == 56 && sizeof(PitchedCopy) == 128);

class Driver {
  const Library library;

  template <typename... Parameters>
  class Call {
  public:
    Call(const Driver *driver, const char *name)
        : driver(*driver), name(name), function(driver->library.find<int(Parameters...)>(name)) {}

    /// Throws if it fails.
    void operator()(Parameters... arguments) const { check(function(arguments...)); }
    int attempt(Parameters... arguments) const { return function(arguments...); }

    void check(int status) const {
      if (status != kSuccess)
        throw machineFailure("the GPU failed in ", name, ": ", driver.explain(status),
                             ". The device \"cpu\" does not need it");
    }

  private:
    const Driver &driver;
    const char *name;
    int (*function)(Parameters...);
  };

public:
  /// Throws, and says what to install, if there is no driver or no card.
  Driver();
  Driver(const Driver &) = delete;
  Driver &operator=(const Driver &) = delete;

  std::string explain(int status) const;

  const Call<int, const char **> errorString{this, "cuGetErrorString"};
  const Call<unsigned> init{this, "cuInit"};
  const Call<int *> version{this, "cuDriverGetVersion"};
  const Call<int *, int> device{this, "cuDeviceGet"};
  const Call<int *, int, int> attribute{this, "cuDeviceGetAttribute"};
  const Call<Handle *, int> retainContext{this, "cuDevicePrimaryCtxRetain"};
  const Call<int> releaseContext{this, "cuDevicePrimaryCtxRelease_v2"};
  const Call<Handle> pushContext{this, "cuCtxPushCurrent_v2"};
  const Call<Handle *> popContext{this, "cuCtxPopCurrent_v2"};
  const Call<Handle> synchronize{this, "cuStreamSynchronize"};
  const Call<size_t *, size_t *> memoryInfo{this, "cuMemGetInfo_v2"};
  const Call<Address *, size_t> allocate{this, "cuMemAlloc_v2"};
  const Call<Address> free{this, "cuMemFree_v2"};
  const Call<Address, const void *, size_t> upload{this, "cuMemcpyHtoD_v2"};
  const Call<void **, size_t> allocatePinned{this, "cuMemAllocHost_v2"};
  const Call<void *> freePinned{this, "cuMemFreeHost"};
  const Call<Handle *, unsigned> createStream{this, "cuStreamCreate"};
  const Call<Handle> destroyStream{this, "cuStreamDestroy_v2"};
  const Call<Address, const void *, size_t, Handle> queueUpload{this, "cuMemcpyHtoDAsync_v2"};
  const Call<void *, Address, size_t, Handle> queueDownload{this, "cuMemcpyDtoHAsync_v2"};
  const Call<const PitchedCopy *, Handle> queuePitched{this, "cuMemcpy2DAsync_v2"};
  const Call<Handle *, unsigned> createGraph{this, "cuGraphCreate"};
  const Call<Handle> destroyGraph{this, "cuGraphDestroy"};
  /// The new node, the graph, the nodes that it waits for and their number, and the launch.
  const Call<Handle *, Handle, const Handle *, size_t, const KernelNode *> addKernel{
      this, "cuGraphAddKernelNode"};
  const Call<Handle *, Handle, unsigned long long> instantiate{this, "cuGraphInstantiateWithFlags"};
  const Call<Handle, Handle> launchGraph{this, "cuGraphLaunch"};
  const Call<Handle> destroyInstance{this, "cuGraphExecDestroy"};
  const Call<Handle *, const void *> loadModule{this, "cuModuleLoadData"};
  const Call<Handle> unloadModule{this, "cuModuleUnload"};
  const Call<Handle *, Handle, const char *> function{this, "cuModuleGetFunction"};
  /// The function, the grid, the block, shared bytes, the stream, the parameters, and null.
  const Call<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
             void **, void **>
      launch{this, "cuLaunchKernel"};
};

} // namespace approx::runtime::cuda
