// Shares a memory limit between threads.
#pragma once

#include "exec/Device.h"
#include "support/Text.h"

namespace approx::runtime {

/// Set aside for results that wait for an earlier query's.
constexpr int64_t kBacklogBytes = 2 * kMegabyte;

/// Each worker may have this many batches in progress or waiting, however large a result is.
constexpr int64_t kBacklogBatches = 4;

struct Budget {
  int workers;
  int64_t workspace;        ///< Of each worker, at first.
  int64_t largestWorkspace; ///< What it may grow to.
};

/// What a call needs for one worker, beyond what its caller holds.
int64_t leastMemory(const approx_module &module, const Needs &needs, int64_t batchSize);

/// Uses fewer than `threads` workers if they would be cramped. Throws if even one does not fit.
Budget planBudget(const approx_module &module, const approx_options &options, const Needs &needs,
                  int threads, int64_t batchSize);

/// What the host holds for each query of a worker's batch.
int64_t recordBytes(const Needs &needs);

/// The most that any of the programs needs for a query that makes no rows.
int64_t leastWorkspace(const Needs &needs);

} // namespace approx::runtime
