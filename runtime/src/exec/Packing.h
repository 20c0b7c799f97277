// A module stores each table once. The other forms that its programs read are made here.
#pragma once

#include "approx/module.h"
#include "support/Pages.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <span>
#include <vector>

namespace approx::runtime {

inline std::span<const int64_t> packingsOf(const approx_program &program) {
  return {program.packings, static_cast<size_t>(program.packing_count)};
}

/// Writes one table to `target`, which has `packing.size` bytes of zeros.
void pack(const approx_packing &packing, const void *constants, char *target);

/// The memory that these programs' packed tables take together.
int64_t packedBytes(const approx_module &module, std::span<const approx_program *const> programs);

/// The packed tables in the host's memory. Threads may share it.
class PackedTables {
public:
  explicit PackedTables(const approx_module &module)
      : module(module), isReady(module.program_count), isPlanned(module.packing_count) {}

  /// Gives `approx_call::packed`, once all that the program reads is there.
  const void *readyFor(const approx_program &program) {
    if (program.packing_count == 0)
      return nullptr;
    if (!isReady[&program - module.programs].load(std::memory_order_acquire))
      packMissing(program);
    return end;
  }

private:
  void planMissing(const approx_program &program);
  void packMissing(const approx_program &program);

  const approx_module &module;
  std::vector<std::atomic<bool>> isReady; ///< For each program.
  std::mutex mutex;                       ///< Guards the rest.
  std::condition_variable finished;
  std::vector<bool> isPlanned;         ///< For each packing.
  std::vector<approx_packing> waiting; ///< Pieces of those that no thread has taken yet.
  int inProgress = 0;
  Pages pages;
  char *end = nullptr;
};

} // namespace approx::runtime
