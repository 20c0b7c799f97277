// One thread's way to the device: it packs queries into batches, runs them, makes those that
// overflow fit, and runs them again.
#pragma once

#include "exec/Executor.h"
#include "exec/Methods.h"
#include "spec/Query.h"

#include <map>

namespace approx::runtime {

/// How back-substitution has had to be cut up, so far, to suit a worker's memory, cache and
/// threads.
struct Parts {
  explicit Parts(const Device &device, int64_t least = 1)
      : needed(least), forThreads(device.leastParts()) {}

  int64_t count() const { return std::max(needed, forThreads); }

  int64_t needed;
  int64_t forThreads;
  bool firstZonotopeHasSymbols = true;
};

/// On the neurons of every linear layer, as CROWN's programs give and take them.
struct HiddenBounds {
  explicit HiddenBounds(int64_t neurons)
      : lower{std::vector<double>(neurons, NAN)}, upper{lower.numbers} {}

  Buffer lower;
  Buffer upper;
};

/// One run of a method, with a program that takes a BoundsRecord.
struct Pass {
  approx_effort effort; ///< Its method and precision are not "auto".
  ProgramId program;
  Parts &parts; ///< The pass updates it, so that later ones fit at once.
  int64_t formsPerRun = 0;
  bool keepsSlopes = false;
  Until until = Until::Stop;
  bool hasSymbols = true;
};

class Worker {
public:
  Worker(Executor &executor, int index) : executor(executor), index(index) {}

  /// Unless the call has been stopped. Then the batch's queries stay APPROX_STOPPED.
  void run(Batch &batch) { executor.run(index, batch, Until::Stop); }

  /// Runs `count` queries of a program that makes no rows, after `write(i, record)` for each.
  /// Returns how many of the first finished, which is all unless the call was stopped.
  template <typename View, typename Write>
  int64_t run(BatchOf<View> &batch, int64_t count, const Write &write) {
    batch.reset(count);
    for (int64_t i = 0; i < count; ++i)
      write(i, batch[i]);
    run(batch);
    return batch.finished();
  }

  /// Tightens each query's bounds, or sets its status to why the call was stopped. Returns those
  /// that could not be made to fit.
  Queries bound(Pass pass, Queries queries);

  /// Call it before a program that was not among the needs. False if there is no room for it.
  bool admit(const Program &program) { return device().admit(index, *program.code); }

  /// The bytes that one query may use.
  int64_t workspace() const { return device().workspaceSize(index); }

  /// False if the memory limit allows no more.
  bool growWorkspace() { return device().growWorkspace(index); }

  Device &device() const { return executor.device(); }

  Executor &executor;
  const int index;

private:
  using BoundsBatch = BatchOf<BoundsRecord>;

  BoundsBatch &batchFor(const Pass &pass);

  /// Bounds the forms from `first` on that one run takes. Adds the queries that have further forms
  /// to `unfinished`, and returns those that overflowed.
  Queries runOnce(const Pass &pass, const Queries &queries, int64_t first, Queries &unfinished);

  /// False if there is nothing left to try.
  bool makeRoom(Pass &pass);
  bool growForSymbols();

  std::map<std::pair<ProgramId, int32_t>, BoundsBatch> batches;
};

} // namespace approx::runtime
