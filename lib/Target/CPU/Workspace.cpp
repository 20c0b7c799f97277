#include "Workspace.h"

#include "Products.h"

using namespace mlir;

namespace approx::cpu {
namespace {

constexpr int64_t kLargestBatch = 24;
constexpr int64_t kSmallestBatch = 6;
/// The planes of a batch's widest layer should stay in the second-level cache.
constexpr int64_t kBatchBytes = int64_t{256} * 1024;

int64_t batchFor(func::FuncOp program, const Machine &machine) {
  if (machine.isFreestanding)
    return 1;
  int64_t widest = 1;
  for (Operation &op : program.front().without_terminator()) {
    if (kernel::isBatched(program) && kernel::Loop(&op))
      return machine.lanes({{1, INT32_MAX}, kernel::Loop(&op).grid().element});
    if (kernel::Loop(&op) ? kernel::Loop(&op).rows() != nullptr : !isa<kernel::GatherOp>(op))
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

int64_t scratchBytes(kernel::ContractOp contract, const Machine &machine, int64_t batch) {
  const int64_t sums =
      batch * std::ssize(contract.getAbsolute()) * machine.stride(contract.getGrid());
  int64_t lists = 0;
  for (const Value plane : kernel::isBatched(contract) ? contract.getPlanes() : ValueRange())
    lists += kernel::gridOf(plane).neurons() + kernel::gridOf(plane).sites;
  return packingBytes(machine, contract) + 8 * sums +
         static_cast<int64_t>(llvm::alignTo(4 * lists, 64));
}

} // namespace

Spreading spreadingOf(Operation *op) {
  auto contract = dyn_cast<kernel::ContractOp>(op);
  // Products that are dropped all go to one spare row.
  if (!contract || kernel::isBatched(op) ||
      (contract.getLists() && contract.getLists().getDefiningOp<kernel::RelistOp>()))
    return Spreading::None;
  if (!kernel::holds<kernel::EmitOp, kernel::TallyOp>(op))
    return Spreading::All;
  return contract.getRows().empty() ? Spreading::None : Spreading::Rows;
}

bool listsLiveChannels(net::TermAttr term, Value plane) {
  constexpr int64_t kLeastChannels = 16;
  return kernel::isSparse(plane) && !term.isDiagonal() && term.inputChannels() >= kLeastChannels;
}

Layout::Layout(func::FuncOp program, const Machine &machine)
    : batch(batchFor(program, machine)), plan(program, [&](Value buffer) {
        const Grid grid = kernel::gridOf(buffer);
        const int64_t stride = kernel::isBatched(program) ? grid.channels : machine.stride(grid);
        return isa<kernel::PlaneType>(buffer.getType())
                   ? batch * grid.sites * stride * bytesOf(grid.element)
                   : 2 * (grid.sites + 1) * 4;
      }) {
  int64_t scratch = 0;
  kernel::forEachKernel(program.front(), [&](Operation *op) {
    for (const Value result : op->getResults())
      if (isa<kernel::RowsType>(result.getType()))
        leastArena = std::max(leastArena, (plan.slotCount() + 1) *
                                              (2 * RowFormat(result, machine).entryBytes + 64));
    if (auto contract = dyn_cast<kernel::ContractOp>(op))
      scratch = std::max(scratch, scratchBytes(contract, machine, batch));
  });
  slotsStart = kFrameBytes + (kernel::isBatched(program) ? ownTallyBytes(batch) : 0) + scratch;
  fixedStart = static_cast<int64_t>(llvm::alignTo(slotsStart + 16 * plan.slotCount(), 64));
  fixedEnd = fixedStart + plan.fixedSize();
}

RowFormat::RowFormat(Value rows, const Machine &machine) {
  const Grid grid = kernel::gridOf(rows);
  stride = machine.stride(grid);
  entryBytes = stride * bytesOf(grid.element);
  if (kernel::isSparse(rows) && grid.channels >= 8 && machine.lanes(grid) >= 8 &&
      kernel::isScanned(rows))
    maskBytes = stride / 8;
}

void keepNoRows(Emitter &emitter, Pointer frame) {
  const Pointer range = Pointer(*fieldOf(frame, Field::Slots), emitter.i64) + 2 * BufferPlan::kKept;
  range.store(*fieldOf(frame, Field::ArenaSize));
  (range + 1).store(emitter.index(0));
}

Pointer fieldOf(Pointer frame, Field name) {
  const Pointer field = frame + static_cast<int64_t>(name);
  return name < Field::FirstQuery ? field.as(frame.address().type()) : field;
}

} // namespace approx::cpu
