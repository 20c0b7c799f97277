// The part of NVIDIA's driver API that the runtime calls. It is stricter than the real one: new
// memory holds rubbish, and an allocation ends at a page that cannot be touched.
#include "Simulator.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <list>
#include <map>
#include <mutex>
#include <sys/mman.h>

using namespace approx::simulator;

namespace {

enum Status {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNoDevice = 100,
  kInvalidImage = 200,
  kNotFound = 500,
  kLaunchFailed = 719
};

constexpr size_t kPage = 65536; ///< A multiple of every page size.
/// More would take longer to fill than a test takes to run.
constexpr size_t kMostRubbish = size_t{32} << 20;

struct Function {
  const Exports *module;
  Kernel kernel;
};

std::mutex mutex; ///< Guards all that follows, and the scheduler.
std::map<char *, size_t> allocations;
size_t allocated = 0;
std::list<Function> functions;
long long launches = 0;
thread_local int contexts = 0;

std::unique_lock<std::mutex> enter() {
  if (contexts == 0)
    fail("the driver was called with no current context");
  return std::unique_lock(mutex);
}

size_t roundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

size_t capacity() { return setting("MEMORY", 1LL << 28); }

char *checked(char *address, size_t bytes) {
  const auto block = std::make_reverse_iterator(allocations.upper_bound(address));
  if (block == allocations.rend() || address + bytes > block->first + block->second)
    fail("a copy reaches outside the device's allocations");
  return address;
}

} // namespace

// A device address is an integer in <cuda.h>, which is passed as these pointers are.
extern "C" {

int cuInit(unsigned /*flags*/) { return setting("CARDS", 1) > 0 ? kSuccess : kNoDevice; }

int cuGetErrorString(int status, const char **text) {
  *text = status == kNoDevice ? "no CUDA-capable device is detected" : "a simulated failure";
  return kSuccess;
}

/// The real NVRTC asks any driver that it finds for the driver's own cache.
int cuGetExportTable(const void ** /*table*/, const void * /*identity*/) { return kNotFound; }

int cuDriverGetVersion(int *version) {
  *version = static_cast<int>(setting("VERSION", 13000));
  return kSuccess;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return ordinal == 0 ? kSuccess : kInvalidValue;
}

int cuDeviceGetAttribute(int *value, int attribute, int /*device*/) {
  // Multiprocessors, and the compute capability 9.0.
  const std::map<int, long long> values{{16, setting("MULTIPROCESSORS", 2)}, {75, 9}, {76, 0}};
  *value = static_cast<int>(values.at(attribute));
  return kSuccess;
}

int cuDevicePrimaryCtxRetain(void **context, int /*device*/) {
  *context = &mutex;
  return kSuccess;
}

int cuDevicePrimaryCtxRelease_v2(int /*device*/) { return kSuccess; }

int cuCtxPushCurrent_v2(void *context) {
  ++contexts;
  return context == &mutex ? kSuccess : kInvalidValue;
}

int cuCtxPopCurrent_v2(void **context) {
  *context = &mutex;
  return contexts-- > 0 ? kSuccess : kInvalidValue;
}

int cuStreamSynchronize(void * /*stream*/) {
  const auto lock = enter();
  return launches >= setting("FAILING_LAUNCH", INT64_MAX) ? kLaunchFailed : kSuccess;
}

int cuMemGetInfo_v2(size_t *free, size_t *total) {
  const auto lock = enter();
  *total = capacity();
  *free = *total - allocated;
  return kSuccess;
}

int cuMemAlloc_v2(char **address, size_t bytes) {
  const auto lock = enter();
  if (bytes == 0)
    return kInvalidValue;
  // As if another process had taken this much since cuMemGetInfo.
  if (allocated + bytes + setting("TAKEN", 0) > capacity())
    return kOutOfMemory;
  const size_t pages = roundUp(bytes, kPage);
  void *mapped = mmap(nullptr, pages + kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED || mprotect(mapped, pages, PROT_READ | PROT_WRITE) != 0)
    return kOutOfMemory;
  *address = static_cast<char *>(mapped) + pages - roundUp(bytes, 256);
  std::fill_n(*address, std::min(bytes, kMostRubbish), '\xff');
  allocations[*address] = bytes;
  allocated += bytes;
  return kSuccess;
}

int cuMemFree_v2(char *address) {
  const auto lock = enter();
  const auto block = allocations.extract(address);
  if (!block)
    fail("memory was freed that is not allocated");
  const size_t pages = roundUp(block.mapped(), kPage);
  munmap(address + roundUp(block.mapped(), 256) - pages, pages + kPage);
  allocated -= block.mapped();
  return kSuccess;
}

int cuMemcpyHtoD_v2(char *device, const void *host, size_t bytes) {
  const auto lock = enter();
  std::memcpy(checked(device, bytes), host, bytes);
  return kSuccess;
}

int cuMemcpyDtoH_v2(void *host, char *device, size_t bytes) {
  const auto lock = enter();
  std::memcpy(host, checked(device, bytes), bytes);
  return kSuccess;
}

int cuModuleLoadData(void **module, const char *image) {
  const auto lock = enter();
  const bool isSimulated = std::string_view(image).starts_with(kImageHeader);
  *module = isSimulated ? compileAndLoad(image + kImageHeader.size()) : nullptr;
  return *module ? kSuccess : kInvalidImage;
}

int cuModuleUnload(void *module) {
  const auto lock = enter();
  return dlclose(module) == 0 ? kSuccess : kInvalidValue;
}

int cuModuleGetFunction(Function **function, void *module, const char *name) {
  const auto lock = enter();
  *function = &functions.emplace_back(static_cast<Exports *>(dlsym(module, "approxSimulated")),
                                      reinterpret_cast<Kernel>(dlsym(module, name)));
  return (*function)->kernel ? kSuccess : kNotFound;
}

int cuLaunchKernel(const Function *function, unsigned x, unsigned y, unsigned z, unsigned threads,
                   unsigned threadsY, unsigned threadsZ, unsigned /*sharedBytes*/,
                   void * /*stream*/, void **parameters, void ** /*extra*/) {
  const auto lock = enter();
  if (std::min({x, y, z, threads}) == 0 || x > INT32_MAX || std::max(y, z) > 65535 ||
      threads > 1024 || threadsY != 1 || threadsZ != 1)
    return kInvalidValue;
  ++launches;
  runGrid(*function->module, function->kernel, *static_cast<approx_cuda_launch *>(parameters[0]),
          {x, y, z}, threads);
  return kSuccess;
}

} // extern "C"
