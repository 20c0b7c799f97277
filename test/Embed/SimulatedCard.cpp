#include "SimulatedCard.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

extern "C" {
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxPushCurrent_v2(void *context);
int cuMemAlloc_v2(void **address, size_t bytes);
int cuModuleLoadData(void **module, const char *image);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuLaunchKernel(void *function, unsigned x, unsigned y, unsigned z, unsigned threads,
                   unsigned threadsY, unsigned threadsZ, unsigned sharedBytes, void *stream,
                   void **parameters, void **extra);
}

namespace approx::test {
namespace {

void check(int status) {
  if (status != 0)
    throw std::runtime_error("the simulator failed with " + std::to_string(status));
}

void enterContext() {
  void *context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxPushCurrent_v2(context));
}

} // namespace

SimulatedCard::SimulatedCard(const std::string &path) {
  enterContext();
  std::ostringstream image;
  image << "simulated\n#define __CUDACC__\n#define __CUDACC_RTC__\n" << std::ifstream(path).rdbuf();
  check(cuModuleLoadData(&module, image.str().c_str()));
}

void *SimulatedCard::allocate(size_t bytes) {
  enterContext();
  void *memory = nullptr;
  check(cuMemAlloc_v2(&memory, bytes));
  return memory;
}

int SimulatedCard::launch(void *card, const char *kernel, const uint32_t grid[3], uint32_t threads,
                          void **parameters, void *stream) {
  void *function = nullptr;
  if (const int status =
          cuModuleGetFunction(&function, static_cast<SimulatedCard *>(card)->module, kernel))
    return status;
  return cuLaunchKernel(function, grid[0], grid[1], grid[2], threads, 1, 1, 0, stream, parameters,
                        nullptr);
}

} // namespace approx::test
