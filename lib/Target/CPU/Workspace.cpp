#include "Workspace.h"

using namespace mlir;

namespace approx::cpu {
namespace {

constexpr int64_t kLargestBatch = 24;
constexpr int64_t kSmallestBatch = 6;
/// The planes of a batch's widest layer should stay in the second-level cache.
constexpr int64_t kBatchBytes = int64_t{256} * 1024;

int64_t batchFor(func::FuncOp program) {
  int64_t widest = 1;
  for (Operation &op : program.front().without_terminator()) {
    if (!kernel::Loop(&op) || kernel::Loop(&op).rows())
      return 1;
    int64_t bytes = 0;
    for (const Value plane : op.getResults())
      bytes += kernel::gridOf(plane).neurons() * bytesOf(kernel::gridOf(plane).element);
    widest = std::max(widest, bytes);
  }
  if (widest > 4 * kBatchBytes)
    return 1;
  return std::clamp(kBatchBytes / widest / kSmallestBatch * kSmallestBatch, kSmallestBatch,
                    kLargestBatch);
}

} // namespace

Layout::Layout(func::FuncOp program, const Machine &machine)
    : batch(batchFor(program)), plan(program, [&](Value buffer) {
        const Grid grid = kernel::gridOf(buffer);
        return isa<kernel::PlaneType>(buffer.getType())
                   ? batch * grid.sites * machine.stride(grid) * bytesOf(grid.element)
                   : 2 * (grid.sites + 1) * 4;
      }) {
  int64_t sums = 0;
  kernel::forEachKernel(program.front(), [&](Operation *op) {
    for (const Value result : op->getResults())
      if (isa<kernel::RowsType>(result.getType()))
        leastArena = std::max(leastArena, (plan.slotCount() + 1) *
                                              (2 * RowFormat(result, machine).entryBytes + 64));
    if (auto contract = dyn_cast<kernel::ContractOp>(op))
      sums =
          std::max(sums, std::ssize(contract.getAbsolute()) * machine.stride(contract.getGrid()));
  });
  slotsStart = kFrameBytes + batch * sums * 8;
  fixedStart = static_cast<int64_t>(llvm::alignTo(slotsStart + 16 * plan.slotCount(), 64));
  fixedEnd = fixedStart + plan.fixedSize();
}

RowFormat::RowFormat(Value rows, const Machine &machine) {
  const Grid grid = kernel::gridOf(rows);
  stride = machine.stride(grid);
  entryBytes = stride * bytesOf(grid.element);
  if (kernel::isSparse(rows) && grid.channels >= 8 && kernel::isRewritten(rows))
    maskBytes = stride / 8;
}

void keepNoRows(Emitter &emitter, Pointer frame) {
  const Pointer range = Pointer(*fieldOf(frame, Field::Slots), emitter.i64) + 2 * BufferPlan::kKept;
  range.store(*fieldOf(frame, Field::ArenaSize));
  (range + 1).store(emitter.index(0));
}

Pointer fieldOf(Pointer frame, Field name) {
  const Pointer field = frame + static_cast<int64_t>(name);
  return name < Field::ArgumentSize ? field.as(frame.address().type()) : field;
}

} // namespace approx::cpu
