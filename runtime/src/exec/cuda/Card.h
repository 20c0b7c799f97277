// A GPU, and what stays on it between calls: a module's constants, its compiled kernels, and
// idle lanes.
#pragma once

#include "approx/module.h"
#include "exec/cuda/Compiler.h"
#include "exec/cuda/Driver.h"
#include "exec/cuda/Units.h"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>

namespace approx::runtime::cuda {

/// Undoes something when it goes out of scope.
using Cleanup = std::unique_ptr<void, std::function<void(void *)>>;

/// Device memory. It must not outlive its card.
struct Memory {
  Address address = 0;
  int64_t size = 0;
  Cleanup owner;
};

class Lane;

class Card {
public:
  /// Takes the first card that CUDA_VISIBLE_DEVICES leaves.
  explicit Card(const approx_module &module);
  ~Card();

  /// Lets this thread call the driver for as long as the result lives.
  [[nodiscard]] Cleanup enter() const;

  const approx_cuda_program &planOf(const approx_program &program) const {
    return module.cuda->programs[&program - module.programs];
  }

  /// Compiles its kernels and packs its tables, on first use. False if `isStopped` said so first.
  bool prepare(const approx_program &program, const std::function<bool()> &isStopped);

  /// Of a program that has been prepared.
  Handle kernel(int64_t index) const;

  /// The bytes that its rows have been given so far. It is 0 at first.
  int64_t roomOf(const approx_program &program) const;
  void learnRoom(const approx_program &program, int64_t bytes);

  /// It goes back to the card, with its memory, when the result dies.
  std::shared_ptr<Lane> takeLane();
  /// False if there were none.
  bool dropIdleLanes() const;

  /// Its size is 0 if the card has too little left.
  Memory allocate(int64_t bytes) const;
  int64_t freeMemory() const;
  int attribute(Attribute name) const;
  Address constants() const { return constantPool.address + module.packed_size; }

  Cleanup inContext(std::function<void()> undo) const;

  const Driver driver;

private:
  void uploadPacked(const approx_program &program);
  void load(const Unit &unit);

  const approx_module &module;
  int device = 0;
  Cleanup context;
  std::unique_ptr<Compiler> compiler;
  Memory constantPool;
  std::mutex preparing; ///< Guards the next four.
  std::map<const approx_program *, std::weak_ptr<Compilation>> compilations;
  std::set<int64_t> packings; ///< Those that are on the card.
  std::set<const approx_program *> prepared;
  std::vector<Cleanup> modules;
  mutable std::mutex mutex; ///< Guards the rest.
  std::map<int64_t, Handle> kernels;
  std::map<const approx_program *, int64_t> rooms;
  mutable std::vector<std::unique_ptr<Lane>> idleLanes;
};

} // namespace approx::runtime::cuda
