#include "exec/Device.h"

#include "support/Error.h"

namespace approx::runtime {

std::unique_ptr<Device> openDevice(approx_verifier &verifier, const approx_options &options,
                                   const Needs &needs) {
  switch (options.device) {
  case APPROX_DEVICE_AUTO: // A card runs only on request: see docs/cuda.md.
  case APPROX_DEVICE_CPU:
    return openCpu(verifier, options, needs);
  case APPROX_DEVICE_CUDA:
    return openCuda(verifier, options, needs);
  default:
    throw badInput(options.device, " is not an approx_device");
  }
}

} // namespace approx::runtime
