// The part of NVIDIA's driver API that the runtime calls. It is stricter than the real one: new
// memory holds rubbish, an allocation ends at a page that cannot be touched, and a download
// arrives only when the host waits for it.
#include "Simulator.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <list>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <utility>
#include <vector>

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
  std::string name;
};

/// CUDA_KERNEL_NODE_PARAMS_v1.
struct KernelNode {
  const Function *function;
  Index grid, block;
  unsigned sharedBytes;
  void **parameters, **extra;
};

/// Each end of CUDA_MEMCPY2D.
struct PitchedEnd {
  size_t x, y;
  int kind;
  char *host, *device;
  void *array;
  size_t pitch;
};

struct PitchedCopy {
  PitchedEnd from, to;
  size_t width, height;
};

struct Launch {
  KernelNode node;
  approx_cuda_phases parameter;
};

using Graph = std::list<Launch>;

struct Stream {
  std::vector<std::pair<void *, std::string>> downloads;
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

/// An idle card runs no kernel, and all that comes from it is zero. That is enough to count what
/// the host does for a large job.
bool isIdle() { return setting("IDLE", 0) != 0; }

size_t capacity() { return setting("MEMORY", 1LL << 28); }

char *checked(char *address, size_t bytes) {
  const auto block = std::make_reverse_iterator(allocations.upper_bound(address));
  if (block == allocations.rend() || address + bytes > block->first + block->second)
    fail("a copy reaches outside the device's allocations");
  return address;
}

bool isValid(const KernelNode &node) {
  const auto [x, y, z] = node.grid;
  return std::min({x, y, z, node.block.x}) > 0 && x <= INT32_MAX && std::max(y, z) <= 65535 &&
         node.block.x <= 1024 && node.block.y == 1 && node.block.z == 1;
}

/// The real driver finds the size of the parameter in the cubin.
Launch launchOf(const KernelNode &node) {
  const bool hasPhases = node.function->name.find("run_phases") != std::string::npos;
  Launch launch{node, {}};
  std::memcpy(&launch.parameter, node.parameters[0],
              hasPhases ? sizeof launch.parameter : sizeof launch.parameter.launch);
  return launch;
}

void run(const Launch &launch) {
  const Function &function = *launch.node.function;
  ++launches;
  if (!isIdle())
    runGrid(*function.module, function.kernel, launch.parameter, launch.node.grid,
            launch.node.block.x);
  trace("kernel", 1, function.name);
  for (const int isLive : {0, 1})
    if (const long long count = std::exchange(function.module->multiplyAdds[isLive], 0))
      trace(isLive ? "live" : "dead", count, function.name);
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
  // Multiprocessors, and the two parts of the compute capability.
  const long long architecture = setting("ARCHITECTURE", 90);
  const std::map<int, long long> values{
      {16, setting("MULTIPROCESSORS", 2)}, {75, architecture / 10}, {76, architecture % 10}};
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

int cuStreamCreate(Stream **stream, unsigned /*flags*/) {
  const auto lock = enter();
  *stream = new Stream;
  return kSuccess;
}

int cuStreamDestroy_v2(Stream *stream) {
  delete stream;
  return kSuccess;
}

int cuStreamSynchronize(Stream *stream) {
  const auto lock = enter();
  trace("wait", 1);
  for (const auto &[host, bytes] : std::exchange(stream->downloads, {}))
    std::memcpy(host, bytes.data(), bytes.size());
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
  races::watch(*address, bytes, false);
  trace("held", static_cast<long long>(allocated));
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
  races::forget(address);
  return kSuccess;
}

int cuMemAllocHost_v2(void **address, size_t bytes) {
  const auto lock = enter();
  *address = malloc(bytes);
  return *address ? kSuccess : kOutOfMemory;
}

int cuMemFreeHost(void *address) {
  free(address);
  return kSuccess;
}

int cuMemcpyHtoD_v2(char *device, const void *host, size_t bytes) {
  const auto lock = enter();
  std::memcpy(checked(device, bytes), host, bytes);
  return kSuccess;
}

int cuMemcpyHtoDAsync_v2(char *device, const void *host, size_t bytes, Stream * /*stream*/) {
  const auto lock = enter();
  std::memcpy(checked(device, bytes), host, bytes);
  trace("upload", static_cast<long long>(bytes));
  return kSuccess;
}

int cuMemcpyDtoHAsync_v2(void *host, char *device, size_t bytes, Stream *stream) {
  const auto lock = enter();
  stream->downloads.emplace_back(host, isIdle() ? std::string(bytes, 0)
                                                : std::string(checked(device, bytes), bytes));
  return kSuccess;
}

int cuMemcpy2DAsync_v2(const PitchedCopy *copy, Stream *stream) {
  const auto &[from, to, width, height] = *copy;
  if (from.kind != 2 || to.kind != 1 || width > std::min(from.pitch, to.pitch))
    return kInvalidValue;
  for (size_t row = 0; row < height; ++row)
    cuMemcpyDtoHAsync_v2(to.host + row * to.pitch, from.device + row * from.pitch, width, stream);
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
  races::forget(static_cast<Exports *>(dlsym(module, "approxSimulated"))->sharedBegin);
  return dlclose(module) == 0 ? kSuccess : kInvalidValue;
}

int cuModuleGetFunction(Function **function, void *module, const char *name) {
  const auto lock = enter();
  *function = &functions.emplace_back(static_cast<Exports *>(dlsym(module, "approxSimulated")),
                                      reinterpret_cast<Kernel>(dlsym(module, name)), name);
  return (*function)->kernel ? kSuccess : kNotFound;
}

int cuLaunchKernel(const Function *function, unsigned x, unsigned y, unsigned z, unsigned threads,
                   unsigned threadsY, unsigned threadsZ, unsigned /*sharedBytes*/,
                   void * /*stream*/, void **parameters, void ** /*extra*/) {
  const auto lock = enter();
  const KernelNode node{function, {x, y, z}, {threads, threadsY, threadsZ}, 0, parameters, nullptr};
  if (!isValid(node))
    return kInvalidValue;
  trace("submit", 1);
  run(launchOf(node));
  return kSuccess;
}

int cuGraphCreate(Graph **graph, unsigned /*flags*/) {
  *graph = new Graph;
  return kSuccess;
}

int cuGraphAddKernelNode(Launch **added, Graph *graph, Launch *const *before, size_t count,
                         const KernelNode *node) {
  if (!isValid(*node))
    return kInvalidValue;
  if (!graph->empty() && (count != 1 || *before != &graph->back()))
    fail("a graph's kernel does not wait for the one before it");
  *added = &graph->emplace_back(launchOf(*node));
  return kSuccess;
}

int cuGraphInstantiateWithFlags(Graph **instance, const Graph *graph,
                                unsigned long long /*flags*/) {
  *instance = new Graph(*graph);
  return kSuccess;
}

int cuGraphLaunch(const Graph *instance, Stream * /*stream*/) {
  const auto lock = enter();
  trace("submit", 1, "graph");
  std::ranges::for_each(*instance, run);
  return kSuccess;
}

int cuGraphDestroy(Graph *graph) {
  delete graph;
  return kSuccess;
}

int cuGraphExecDestroy(Graph *instance) { return cuGraphDestroy(instance); }

} // extern "C"
