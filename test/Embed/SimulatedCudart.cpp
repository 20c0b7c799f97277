// The part of CUDA's runtime API that examples/cuda-app calls. Kernels come from the file that
// APPROX_SIMULATOR_SOURCE names, and not from what nvcc made of it.
#include "SimulatedCard.h"

#include <cstdlib>
#include <cstring>
#include <map>

using approx::test::SimulatedCard;

namespace {

struct Size {
  uint32_t along[3];
};

SimulatedCard &card() {
  const char *source = std::getenv("APPROX_SIMULATOR_SOURCE");
  static SimulatedCard instance(source ? source : "");
  return instance;
}

std::map<const void *, const char *> kernelNames;

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's code calls these names.
extern "C" {

void *__cudaRegisterFatBinary(void * /*binary*/) { return &card(); }
void __cudaRegisterFatBinaryEnd(void * /*handle*/) {}
void __cudaUnregisterFatBinary(void * /*handle*/) {}

void __cudaRegisterFunction(void * /*handle*/, const void *stub, char * /*function*/,
                            const char *name) {
  kernelNames[stub] = name;
}
// NOLINTEND(bugprone-reserved-identifier)

const char *cudaGetErrorString(int /*status*/) { return "a simulated failure"; }
int cudaStreamSynchronize(void * /*stream*/) { return 0; }

int cudaStreamCreate(void **stream) {
  *stream = &card();
  return 0;
}

int cudaMalloc(void **memory, size_t bytes) {
  *memory = SimulatedCard::allocate(bytes);
  return 0;
}

int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int /*kind*/, void * /*stream*/) {
  std::memcpy(to, from, bytes);
  return 0;
}

int cudaLaunchKernel(const void *stub, Size grid, Size block, void **parameters,
                     size_t /*sharedBytes*/, void *stream) {
  if (stream != &card()) // It must be the application's.
    return 1;
  return SimulatedCard::launch(&card(), kernelNames.at(stub), grid.along, block.along[0],
                               parameters, stream);
}

} // extern "C"
