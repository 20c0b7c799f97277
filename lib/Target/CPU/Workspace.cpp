#include "Workspace.h"

#include "approx/module.h"

using namespace mlir;

namespace approx::cpu {
namespace {

constexpr int64_t kLargestBatch = 24;
constexpr int64_t kSmallestBatch = 6;
/// The planes of a batch's widest layer should stay in the second-level cache.
constexpr int64_t kBatchBytes = int64_t{256} * 1024;

int64_t batchFor(func::FuncOp program) {
  int64_t widest = 1;
  for (Operation &op : program.getOps()) {
    int64_t bytes = 0;
    for (const Value result : op.getResults()) {
      if (!isa<kernel::PlaneType>(result.getType()))
        return 1;
      bytes += kernel::gridOf(result).neurons() * bytesOf(kernel::gridOf(result).element);
    }
    widest = std::max(widest, bytes);
  }
  if (widest > 4 * kBatchBytes)
    return 1;
  return std::clamp(kBatchBytes / widest / kSmallestBatch * kSmallestBatch, kSmallestBatch,
                    kLargestBatch);
}

} // namespace

Layout::Layout(func::FuncOp program, const ProgramFacts &facts, const Machine &machine)
    : machine(machine), facts(facts), batch(batchFor(program)), plan(program, [&](Value buffer) {
        const Grid grid = kernel::gridOf(buffer);
        return isa<kernel::PlaneType>(buffer.getType())
                   ? batch * planeSize(grid) * bytesOf(grid.element)
                   : 2 * (grid.sites + 1) * 4;
      }) {
  int64_t sums = 0;
  for (auto contract : program.getOps<kernel::ContractOp>())
    sums = std::max(sums, std::ssize(contract.getAbsolute()) * stride(contract.getGrid()));
  fixedStart = kFrameBytes + static_cast<int64_t>(llvm::alignTo(batch * sums * 8, 64));
  fixedEnd = fixedStart + plan.fixedSize();
}

bool hasMasks(Value rows) {
  const kernel::Loop producer(rows.getDefiningOp());
  return producer && kernel::isSparse(rows) && producer.grid().channels >= 8 &&
         llvm::any_of(producer.body().getOps<kernel::ScanOp>(),
                      [](kernel::ScanOp scan) { return scan.writes(); });
}

Pointer fieldOf(Pointer frame, Field name) {
  const bool isAddress =
      llvm::is_contained({Field::Arguments, Field::Results, Field::Events, Field::KeyTable}, name);
  const Pointer field = frame + static_cast<int64_t>(name);
  return isAddress ? field.as(frame.address().type()) : field;
}

Kernel::Kernel(ModuleOp code, Operation *op, const Layout &layout, ConstantPool &constants)
    : Emitter(code, op->getLoc(), kernelName(op)), layout(layout), constants(constants),
      frame(addParameter(ptr), i64) {}

Pointer Kernel::field(Field name) const { return fieldOf(frame, name); }

Expr Kernel::bind(Binding binding) {
  for (auto [position, bound] : llvm::enumerate(bindings))
    if (bound.area == binding.area && bound.offset == binding.offset)
      return {builder, function().getArgument(position + 1)};
  bindings.push_back(binding);
  return addParameter(binding.area == Binding::Area::Number ? i64 : ptr);
}

Pointer Kernel::constant(int64_t offset, Type element) {
  return {bind({Binding::Area::Constants, offset}), element};
}

Expr Kernel::number(int64_t value) { return bind({Binding::Area::Number, value}); }

Pointer Kernel::fixed(Value buffer, Type element) {
  return {bind({Binding::Area::Workspace, layout.fixedStart + layout.plan.offset(buffer)}),
          element};
}

Pointer Kernel::plane(Value buffer) { return fixed(buffer, kernel::gridOf(buffer).element); }

KeyTable Kernel::keys() {
  KeyTable table;
  table.capacity = *field(Field::KeyCapacity);
  const Expr length = table.capacity + KeyTable::kSpare;
  Pointer next(*field(Field::KeyTable), i8);
  const auto column = [&](Type element) {
    return std::exchange(next, next + length * bytesOf(element)).as(element);
  };
  for (Pointer *wide : {&table.key, &table.entry, &table.sorted})
    *wide = column(f64);
  for (Pointer *narrow : {&table.channel, &table.rank, &table.byRank, &table.position})
    *narrow = column(i32);
  table.flags = column(i8);
  return table;
}

Rows Kernel::lists(Value buffer) {
  const Value owner = BufferPlan::ownerOf(buffer);
  const Pointer tables = fixed(owner, i32);
  Rows rows;
  if (kernel::hasFresh(owner))
    rows.freshStarts = tables + (number(kernel::gridOf(owner).sites) + 1);
  if (kernel::hasListed(owner)) {
    rows.starts = tables;
    rows.identities = {bind({Binding::Area::Slot, layout.plan.slot(owner)}), i32};
  }
  return rows;
}

Rows Kernel::rows(Value buffer) {
  const Grid grid = kernel::gridOf(buffer);
  Rows rows = lists(buffer);
  rows.stride = layout.stride(grid);
  if (!rows.starts)
    return rows;
  const Expr count = rows.starts[grid.sites];
  const Pointer slot = rows.identities.as(i8);
  rows.bytes = alignUp(count * 4, 64);
  rows.entries = (slot + rows.bytes).as(grid.element);
  rows.bytes = rows.bytes + count * (rows.stride * bytesOf(grid.element));
  if (hasMasks(buffer)) {
    rows.maskBytes = rows.stride / 8;
    rows.masks = slot + rows.bytes;
    rows.bytes = rows.bytes + count * rows.maskBytes + 8; // Masks are read as whole words.
  }
  return rows;
}

void Kernel::ifSlotHolds(Expr bytes, function_ref<void()> body) {
  field(Field::SlotNeed).store(max(bytes, *field(Field::SlotNeed)));
  when(bytes <= *field(Field::SlotSize), body, [&] { fail(APPROX_WORKSPACE_FULL); });
}

void Kernel::forEachEdge(net::TermAttr term, int64_t sites, Expr site,
                         function_ref<void(Expr, Expr)> body) {
  const Pointer table = constant(constants.edges(term, sites), i32);
  loop(table[site], table[site + 1], 2, [&](Expr edge) { body(table[edge], table[edge + 1]); });
}

} // namespace approx::cpu
