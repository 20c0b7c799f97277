#include "Devices/Device.h"

#include "Support/Error.h"

namespace approx::runtime {
namespace {

/// The work that keeps one lane of the CPU busy for the seconds that it takes to start a card and
/// compile for it.
constexpr double kWorkToRepayCard = 5e10;

/// The driver and NVRTC take hundreds of megabytes, which no limit controls.
constexpr int64_t kLeastMemoryForCard = 2048 * kMegabyte;

std::unique_ptr<Device> openBest(approx_verifier &verifier, const approx_options &options,
                                 const Needs &needs) {
  std::unique_ptr<Device> cpu = openCpu(verifier, options, needs);
  const bool isTight = options.memory > 0 && options.memory < kLeastMemoryForCard;
  if (isTight || needs.work < kWorkToRepayCard * cpu->lanes())
    return cpu;
  try {
    return openCuda(verifier, options, needs);
  } catch (const Error &error) {
    if (error.status != APPROX_MACHINE_FAILURE)
      throw;
    return cpu;
  }
}

} // namespace

std::unique_ptr<Device> openDevice(approx_verifier &verifier, const approx_options &options,
                                   const Needs &needs) {
  switch (options.device) {
  case APPROX_DEVICE_AUTO:
    return openBest(verifier, options, needs);
  case APPROX_DEVICE_CPU:
    return openCpu(verifier, options, needs);
  case APPROX_DEVICE_CUDA:
    return openCuda(verifier, options, needs);
  default:
    throw badInput(options.device, " is not an approx_device");
  }
}

} // namespace approx::runtime
