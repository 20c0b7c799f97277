#include "exec/Budget.h"

#include "support/Error.h"
#include "support/Memory.h"

namespace approx::runtime {
namespace {

/// A thread's stack, its part of the heap, and its batches.
int64_t workerOverhead(const Needs &needs, int64_t batchSize) {
  return 512 * kKilobyte + batchSize * recordBytes(needs);
}

/// The backlog, and the tables that the programs read. Programs may share some.
int64_t sharedBytes(const approx_module &module, const Needs &needs) {
  int64_t bytes = 0;
  for (const approx_program *program : needs.programs)
    bytes += program->constants_read;
  return kBacklogBytes + std::min(bytes, module.constants_size) +
         packedBytes(module, needs.programs);
}

/// A small job goes by the last measurement, since a new one would take longer than it does.
int64_t defaultLimit(int64_t needed, int64_t workspaces) {
  constexpr int64_t kLargeJob = 64 * kMegabyte;
  const int64_t last = usableMemory();
  if (std::max(needed, workspaces) < kLargeJob && needed <= last)
    return last;
  const int64_t limit = measureUsableMemory();
  if (limit < needed)
    throw machineFailure(outOfMemory(limit, needed, "this analysis").what(),
                         ". That limit is half of the memory that is available. Free some, or set "
                         "a higher limit");
  return limit;
}

} // namespace

int64_t recordBytes(const Needs &needs) {
  int64_t bytes = kBacklogBatches * needs.bytesPerQuery;
  for (const approx_program *program : needs.programs)
    bytes +=
        (numbersIn(argumentsOf(*program)) + needs.extraArguments + numbersIn(resultsOf(*program))) *
        int64_t{sizeof(double)};
  return bytes;
}

int64_t leastWorkspace(const Needs &needs) {
  int64_t least = 4 * kKilobyte;
  for (const approx_program *program : needs.programs)
    least = std::max(least, program->least_workspace);
  return least;
}

int64_t leastMemory(const approx_module &module, const Needs &needs, int64_t batchSize) {
  // One row can reach every neuron, and so take as much again.
  const int64_t least = leastWorkspace(needs);
  const int64_t cramped = needs.makesRows ? 2 * least + 320 * kKilobyte : least;
  return sharedBytes(module, needs) + workerOverhead(needs, batchSize) + cramped;
}

Budget planBudget(const approx_module &module, const approx_options &options, const Needs &needs,
                  int threads, int64_t batchSize) {
  const int64_t least = leastWorkspace(needs);
  // With less room than this, the work is cut so fine that forward passes are most of it.
  const int64_t roomy = needs.makesRows ? 3 * least + 512 * kKilobyte : least;
  const int64_t ample = needs.makesRows ? std::max(128 * kMegabyte, 16 * least) : least;

  const int64_t needed = options.memory_held + leastMemory(module, needs, batchSize);
  const int64_t limit = options.memory > 0 ? options.memory : defaultLimit(needed, threads * least);
  if (limit < needed)
    throw outOfMemory(limit, needed, "this analysis");

  const int64_t shared = options.memory_held + sharedBytes(module, needs);
  const int64_t overhead = workerOverhead(needs, batchSize);
  const int workers = std::clamp<int64_t>((limit - shared) / (overhead + roomy), 1, threads);
  const int64_t share = (limit - shared) / workers - overhead;
  return {workers, std::min(share, ample), share};
}

} // namespace approx::runtime
