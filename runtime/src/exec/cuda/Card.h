// A GPU, and what stays on it between calls: a module's constants and its compiled programs.
#pragma once

#include "approx/module.h"
#include "exec/cuda/Compiler.h"
#include "exec/cuda/Driver.h"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>

namespace approx::runtime::cuda {

/// Undoes something when it goes out of scope.
using Cleanup = std::unique_ptr<void, std::function<void(void *)>>;

/// Device memory. It must not outlive its card.
struct Memory {
  Address address = 0;
  int64_t size = 0;
  Cleanup owner;
};

struct LoadedProgram {
  std::span<const approx_cuda_step> steps;
  std::map<int64_t, Handle> kernels; ///< By `approx_cuda_step::kernel`.
  Cleanup module;
};

class Card {
public:
  /// Takes the first card that CUDA_VISIBLE_DEVICES leaves.
  explicit Card(const approx_module &module);

  /// Lets this thread call the driver for as long as the result lives.
  [[nodiscard]] Cleanup enter() const;

  const approx_cuda_program &planOf(const approx_program &program) const {
    return module.cuda->programs[&program - module.programs];
  }

  /// Compiles it, and packs its tables, on first use.
  const LoadedProgram &program(const approx_program &wanted);

  /// Its size is 0 if the card has too little left.
  Memory allocate(int64_t bytes) const;
  int64_t freeMemory() const;
  int attribute(Attribute name) const;
  Address constants() const { return constantPool.address + module.packed_size; }

  const Driver driver;

private:
  Cleanup inContext(std::function<void()> undo) const;
  void uploadPacked(const approx_program &program);
  Handle load(const std::string &source) const;

  const approx_module &module;
  int device = 0;
  Cleanup context;
  std::unique_ptr<Compiler> compiler;
  Memory constantPool;
  std::mutex mutex;           ///< Guards the rest.
  std::set<int64_t> packings; ///< Those that are on the card.
  std::map<const approx_program *, LoadedProgram> programs;
};

} // namespace approx::runtime::cuda
