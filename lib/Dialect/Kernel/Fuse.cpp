#include "approx/Dialect/Kernel/Builders.h"
#include "approx/Dialect/Kernel/Passes.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx::kernel {
namespace {

/// The last kernel to run among those that make something that `map` reads.
Operation *lastProducer(MapOp map) {
  Operation *last = nullptr;
  const auto consider = [&](Value buffer) {
    Operation *producer = buffer.getDefiningOp();
    if (!last || last->isBeforeInBlock(producer))
      last = producer;
  };
  if (map.getOver())
    consider(map.getOver());
  map.walk([&](GetOp get) { consider(get.getPlane()); });
  return last;
}

bool canFuse(Loop host, MapOp map) {
  if (!host || host.grid() != map.getGrid())
    return false;
  // A scan works in place, and does not visit the rows that its own kernel emits.
  if (const Value rows = map.getOver())
    return rows == host.rows() && rows.hasOneUse() && !host.emits();
  return !Loop(map).rows() || !host.rows();
}

void fuse(Loop host, MapOp map) {
  const Loop guest(map);
  Operation *hostYield = host.body().getTerminator();
  Operation *guestYield = guest.body().getTerminator();
  map.walk([&](GetOp get) {
    if (get.getPlane().getDefiningOp() != host.operation())
      return;
    get.replaceAllUsesWith(hostYield->getOperand(cast<OpResult>(get.getPlane()).getResultNumber()));
    get.erase();
  });
  hostYield->insertOperands(hostYield->getNumOperands(), guestYield->getOperands());
  guestYield->erase();
  host.body().getOperations().splice(hostYield->getIterator(), guest.body().getOperations());

  SmallVector<Value> results(host.planes());
  llvm::append_range(results, guest.planes());
  if (const Value rows = guest.rows() ? guest.rows() : host.rows())
    results.push_back(rows);
  OpBuilder builder(map.getContext());
  const Loop fused = withResults(builder, host, ValueRange(results).getTypes());
  for (auto [before, after] : llvm::zip(results, fused.operation()->getResults()))
    before.replaceAllUsesWith(after);
  map.erase();
  host.operation()->erase();
}

bool isUnused(Operation &op) {
  if (!op.use_empty() || isa<YieldOp, ReportOp, RankOp>(op))
    return false;
  auto scan = dyn_cast<ScanOp>(op);
  const WalkResult effects = op.walk([&](Operation *inner) {
    // An emitted row matters only through its kernel's result.
    const bool matters = isa<WriteOp>(inner) || (isa<EmitOp>(inner) && !Loop(&op));
    return matters ? WalkResult::interrupt() : WalkResult::advance();
  });
  return !effects.wasInterrupted() && !(scan && scan.writes());
}

Operation *dropUnusedPlanes(Loop loop) {
  BitVector unused(loop.planes().size());
  SmallVector<Value> kept;
  for (const OpResult result : loop.operation()->getResults()) {
    if (result.use_empty() && result != loop.rows())
      unused.set(result.getResultNumber());
    else
      kept.push_back(result);
  }
  if (unused.none())
    return loop.operation();
  loop.body().getTerminator()->eraseOperands(unused);
  OpBuilder builder(loop.operation()->getContext());
  Operation *smaller = withResults(builder, loop, ValueRange(kept).getTypes()).operation();
  for (auto [before, after] : llvm::zip(kept, smaller->getResults()))
    before.replaceAllUsesWith(after);
  loop.operation()->erase();
  return smaller;
}

/// Goes backwards, so that one sweep also drops whatever only the dropped code used.
void dropUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      continue;
    if (isUnused(op)) {
      op.erase();
      continue;
    }
    Operation *kept = Loop(&op) ? dropUnusedPlanes(Loop(&op)) : &op;
    for (Region &region : kept->getRegions())
      dropUnused(region.front());
  }
}

struct FusePass : PassWrapper<FusePass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FusePass)

  StringRef getArgument() const override { return "kernel-fuse"; }
  StringRef getDescription() const override {
    return "Fuse activations, relaxations and other maps into the kernel that makes their input";
  }

  void runOnOperation() override {
    if (!getOperation()->hasAttr(kArguments))
      return;
    Block &program = getOperation().front();
    dropUnused(program);
    for (MapOp map : llvm::to_vector(program.getOps<MapOp>()))
      if (const Loop host(lastProducer(map)); canFuse(host, map))
        fuse(host, map);
    dropUnused(program);
  }
};

} // namespace

std::unique_ptr<Pass> createFusePass() { return std::make_unique<FusePass>(); }

} // namespace approx::kernel
