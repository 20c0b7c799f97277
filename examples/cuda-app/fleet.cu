// Bounds a cruise controller's scores for a fleet of cars, on the application's own stream.
//
//   approx-opt ../cruise/controller.onnx --emit=cuda --analyses=bounds -o controller.cu
//   nvcc fleet.cu controller.cu -I. -o fleet
#include "controller.cuh"

#include <cstdio>
#include <cstdlib>

static void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

/// The memory lasts until the process ends.
static void *onDevice(const void *contents, size_t bytes, cudaStream_t stream) {
  void *memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  if (contents)
    check(cudaMemcpyAsync(memory, contents, bytes, cudaMemcpyHostToDevice, stream));
  return memory;
}

int main() {
  constexpr int kCars = 3;
  const char *const actions[] = {"brake", "hold", "accelerate"};
  const float states[kCars][CONTROLLER_INPUTS] = {
      {0.2f, 0.5f, 0}, {0.35f, 0.5f, 0}, {0.8f, 0.5f, 0}};
  double bounds[2][kCars][CONTROLLER_OUTPUTS];
  const approx_cuda_model &model = controller_cuda;

  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  approx_cuda_queue queue{};
  queue.constants = onDevice(model.constants, model.constants_size, stream);
  queue.workspace_size = model.workspace_size(kCars);
  queue.workspace = onDevice(nullptr, queue.workspace_size, stream);
  queue.stream = stream;

  approx_cuda_bounds_request request{};
  request.queries = kCars;
  request.type = APPROX_FLOAT32;
  request.center = onDevice(states, sizeof states, stream);
  request.eps = 0.005;
  request.lower = static_cast<double *>(onDevice(nullptr, sizeof bounds, stream));
  request.upper = request.lower + kCars * CONTROLLER_OUTPUTS;
  approx_error error;
  if (model.bounds(&queue, &request, &error) != APPROX_OK) {
    std::fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  // Later kernels on the stream could read the bounds where they are.
  check(cudaMemcpyAsync(bounds, request.lower, sizeof bounds, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));

  for (int car = 0; car < kCars; ++car) {
    const double *lower = bounds[0][car], *upper = bounds[1][car];
    const char *proved = "nothing";
    for (int action = 0; action < 3; ++action)
      if (lower[action] > upper[(action + 1) % 3] && lower[action] > upper[(action + 2) % 3])
        proved = actions[action];
    std::printf("car %d: proved %s\n", car, proved);
  }
}
