// Compiles CUDA C++ with NVRTC, and keeps the results in the user's cache folder.
#pragma once

#include "exec/cuda/Library.h"

#include <optional>

namespace approx::runtime::cuda {

class Compiler {
public:
  /// Of the NVRTCs whose code a driver for this major version of CUDA can run, takes the one that
  /// knows the card best. Throws, and says what to install, if there is none. `card` is like 90.
  Compiler(int driverMajor, int card);

  /// What `compile` left, whole, for the same source, options and NVRTC.
  std::optional<std::string> recall(const std::string &source) const;

  /// A cubin, or PTX for the driver to finish if the card is newer than NVRTC. Threads may call it
  /// at once. That it cannot be cached is no error.
  std::string compile(const std::string &source) const;

private:
  std::string keyOf(const std::string &source) const;

  Library nvrtc;
  bool knowsCard;
  std::vector<std::string> options;
};

} // namespace approx::runtime::cuda
