// A shared library that is loaded at run time, so that a verifier also runs where there is none.
#pragma once

#include "support/Error.h"

#include <dlfcn.h>

namespace approx::runtime::cuda {

/// It stays loaded, since NVIDIA's libraries keep threads and exit handlers.
class Library {
public:
  explicit Library(std::string file)
      : file(std::move(file)), handle(dlopen(this->file.c_str(), RTLD_NOW | RTLD_LOCAL)) {}

  explicit operator bool() const { return handle != nullptr; }

  /// Throws if there is no such function.
  template <typename Signature>
  Signature *find(const char *name) const {
    void *function = dlsym(handle, name);
    if (!function)
      throw machineFailure(file, " lacks ", name, ", so it is too old. CUDA 12 or later is needed");
    return reinterpret_cast<Signature *>(function);
  }

private:
  std::string file;
  void *handle;
};

} // namespace approx::runtime::cuda
