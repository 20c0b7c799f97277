// An application's own use of the driver API, on the simulator in test/CUDA.
#pragma once

#include <cstdint>
#include <string>

namespace approx::test {

class SimulatedCard {
public:
  /// Compiles the file as NVRTC would.
  explicit SimulatedCard(const std::string &path);

  /// The host can read and write it too. It lasts until the process ends.
  static void *allocate(size_t bytes);

  /// An approx_cuda_queue's `launch`, whose context is a SimulatedCard.
  static int launch(void *card, const char *kernel, const uint32_t grid[3], uint32_t threads,
                    void **parameters, void *stream);

private:
  void *module = nullptr;
};

} // namespace approx::test
