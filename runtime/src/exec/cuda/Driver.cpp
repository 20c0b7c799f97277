#include "exec/cuda/Driver.h"

namespace approx::runtime::cuda {
namespace {

Library loadDriver() {
  Library library("libcuda.so.1");
  if (!library)
    throw machineFailure("there is no NVIDIA driver (", dlerror(),
                         "). Install it from https://www.nvidia.com/drivers, or use the device "
                         "\"cpu\"");
  return library;
}

} // namespace

Driver::Driver() : library(loadDriver()) {
  if (const int status = init.attempt(0); status != kSuccess)
    throw machineFailure("NVIDIA's driver has no GPU to offer: ", explain(status),
                         ". Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the device \"cpu\"");
}

std::string Driver::explain(int status) const {
  const char *text = nullptr;
  const bool isKnown = errorString.attempt(status, &text) == kSuccess;
  return concat(isKnown ? text : "an unknown error", " (", status, ')');
}

} // namespace approx::runtime::cuda
