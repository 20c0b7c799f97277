// Compiles CUDA C++ with NVRTC, and keeps the results in the user's cache folder.
#pragma once

#include "exec/cuda/Library.h"

#include <optional>

namespace approx::runtime::cuda {

class Compiler {
public:
  /// Takes the newest NVRTC whose code a driver for this major version of CUDA can run. Throws,
  /// and says what to install, if there is none. `architecture` is like 90, for sm_90.
  Compiler(int driverMajor, int architecture);

  /// A cubin that `compile` left, whole, for the same source, options and NVRTC.
  std::optional<std::string> recall(const std::string &source) const;

  /// A cubin. That it cannot be cached is no error.
  std::string compile(const std::string &source) const;

private:
  std::string keyOf(const std::string &source) const;

  Library nvrtc;
  std::vector<std::string> options;
};

} // namespace approx::runtime::cuda
