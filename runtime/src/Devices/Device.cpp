#include "Devices/Device.h"

#include "Support/Error.h"

namespace approx::runtime {

std::unique_ptr<Device> openDevice(approx_verifier &verifier, const approx_options &options,
                                   const Needs &needs) {
  switch (options.device) {
  case APPROX_DEVICE_AUTO:
  case APPROX_DEVICE_CPU:
    return openCpu(verifier, options, needs);
  case APPROX_DEVICE_CUDA:
    throw machineFailure("this verifier has no CUDA device. Use the device \"cpu\" or \"auto\"");
  default:
    throw badInput(options.device, " is not an approx_device");
  }
}

} // namespace approx::runtime
