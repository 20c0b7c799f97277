#include "approx/Dialect/Kernel/Builders.h"
#include "approx/Dialect/Kernel/Passes.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx::kernel {
namespace {

/// The kernels of one block up to the one in hand. Asking about all that lie between two of them
/// takes constant time, since a long recurrence has many thousands.
class Timeline {
public:
  /// `op` comes after all so far.
  void append(Operation *op) { place(op, ++now); }
  /// `op` runs when a kernel that it replaces did.
  void place(Operation *op, int64_t time) {
    times[op] = time;
    if (holds<SetOp>(op))
      lastSet = std::max(lastSet, time);
    if (!Loop(op) || holds<SetOp, PeekOp, PokeOp, TallyOp, TotalOp, WriteOp>(op))
      lastEffect = std::max(lastEffect, time);
  }
  /// Returns its time.
  int64_t remove(Operation *op) {
    const int64_t time = timeOf(op);
    times.erase(op);
    return time;
  }
  /// 0 for one that is still to come.
  int64_t timeOf(Operation *op) const { return times.lookup(op); }

  /// The last kernel of the block that makes something that `map` uses.
  Operation *lastProducer(MapOp map) const {
    Operation *last = nullptr;
    map.walk([&](Operation *op) {
      for (const Value operand : op->getOperands()) {
        Operation *producer = operand.getDefiningOp();
        if (producer && producer->getBlock() == map->getBlock() && timeOf(producer) > timeOf(last))
          last = producer;
      }
    });
    return last;
  }

  /// Whether `map` may run inside `host`, and so before the kernels between them.
  bool keepsOrder(Loop host, MapOp map) const {
    // What the host gives, and what it tallies, is complete only once it has ended.
    const WalkResult usesHostsMemory = map.walk([&](Operation *op) {
      const bool inMemory =
          isa<SetOp, PeekOp, PokeOp>(op) && op->getOperand(0).getDefiningOp() == host.operation();
      return inMemory ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (usesHostsMemory.wasInterrupted() ||
        (holds<TotalOp>(map) && holds<TallyOp>(host.operation())))
      return false;
    const bool hasEffects = holds<SetOp, PeekOp, PokeOp, TallyOp, TotalOp, EmitOp, WriteOp>(map);
    return (hasEffects ? lastEffect : lastSet) <= timeOf(host.operation());
  }

private:
  DenseMap<Operation *, int64_t> times;
  int64_t now = 0;
  int64_t lastSet = 0;
  int64_t lastEffect = 0;
};

bool canFuse(Loop host, MapOp map) {
  if (!host || host.grid() != map.getGrid() || map.getLists())
    return false;
  auto source = dyn_cast<MapOp>(host.operation());
  if (source && !source.getOver() && !source.getLists() && holds<ScanOp>(map))
    return false;
  // A scan works in place, and does not visit the rows that its own kernel emits.
  if (const Value rows = map.getOver())
    return rows == host.rows() && rows.hasOneUse() && !host.emits();
  return !Loop(map).rows() || !host.rows();
}

/// Runs the body of `guest` after that of `host`, in a kernel that gives the results of both.
Operation *fuse(Loop host, Loop guest) {
  Operation *hostYield = host.body().getTerminator();
  Operation *guestYield = guest.body().getTerminator();
  guest.operation()->walk([&](GetOp get) {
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
  OpBuilder builder(host.operation()->getContext());
  const Loop fused = withResults(builder, host, ValueRange(results).getTypes());
  for (auto [before, after] : llvm::zip(results, fused.operation()->getResults()))
    before.replaceAllUsesWith(after);
  guest.operation()->erase();
  host.operation()->erase();
  return fused.operation();
}

/// The contraction before `later`, if it multiplies only planes by the same terms and can wait.
ContractOp twinOf(ContractOp later, const Timeline &timeline) {
  Operation *before = later->getPrevNode();
  while (isa_and_present<MapOp>(before) && !holds<SetOp>(before))
    before = before->getPrevNode();
  auto twin = dyn_cast_if_present<ContractOp>(before);
  if (!twin || twin.getTerms() != later.getTerms() || twin.getGrid() != later.getGrid() ||
      !llvm::equal(twin.getWeights(), later.getWeights()) || twin.getDepth() != later.getDepth() ||
      Loop(twin).rows() || later.getAbsolute().empty() || twin.getCompensated() ||
      later.getCompensated() ||
      twin.getAbsolute().size() + later.getAbsolute().size() > kMostSums ||
      holds<SetOp, TotalOp, WriteOp>(twin) || holds<SetOp>(later))
    return nullptr;
  // A term does not say how many sites its input has.
  for (size_t term = 0; term < later.getTerms().size(); ++term)
    if (gridOf(twin.planesOf(term)[0]) != gridOf(later.planesOf(term)[0]))
      return nullptr;
  const auto canWait = [&](Operation *user) {
    if (later->isAncestor(user))
      return isa<GetOp>(user);
    return timeline.timeOf(later->getBlock()->findAncestorOpInBlock(*user)) == 0;
  };
  return llvm::all_of(twin->getUsers(), canWait) ? twin : nullptr;
}

/// A product with few planes is as slow as reading its weights, so it pays to read them once.
Operation *joinContractions(ContractOp first, ContractOp second) {
  first->moveBefore(second);
  SmallVector<Value> planes;
  for (size_t term = 0; term < first.getTerms().size(); ++term)
    for (ContractOp each : {first, second})
      llvm::append_range(planes, each.planesOf(term));
  first.setAbsolute(llvm::to_vector_of<bool>(
      llvm::concat<const bool>(first.getAbsolute(), second.getAbsolute())));
  first.getPlanesMutable().assign(planes);
  first.getRowsMutable().assign(second.getRows());
  first.getWantedMutable().assign(second.getWanted());
  if (second.getLists())
    first.getListsMutable().assign(second.getLists());
  for (BlockArgument sum : second.getBody().getArguments())
    sum.replaceAllUsesWith(first.getBody().addArgument(sum.getType(), sum.getLoc()));
  return fuse(Loop(first), Loop(second));
}

void fuseAll(Block &block) {
  Timeline timeline;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    auto map = dyn_cast<MapOp>(op);
    auto contract = dyn_cast<ContractOp>(op);
    if (holdsKernels(&op))
      fuseAll(op.getRegion(0).front());
    if (const Loop host(map ? timeline.lastProducer(map) : nullptr);
        canFuse(host, map) && timeline.keepsOrder(host, map)) {
      const int64_t time = timeline.remove(host.operation());
      timeline.place(fuse(host, Loop(map)), time);
    } else if (const ContractOp twin = contract ? twinOf(contract, timeline) : nullptr) {
      timeline.remove(twin);
      timeline.append(joinContractions(twin, contract));
    } else {
      timeline.append(&op);
    }
  }
}

/// Moves the step of `first`, which has no state, to the start of the step of `second`.
void joinScans(ScanOp first, ScanOp second) {
  Block &from = first.getStep().front();
  Block &into = second.getStep().front();
  Operation *yield = from.getTerminator();
  into.getArgument(1).replaceAllUsesWith(yield->getOperand(0));
  yield->erase();
  for (auto [before, after] : llvm::zip(from.getArguments(), into.getArguments()))
    before.replaceAllUsesWith(after);
  into.getOperations().splice(into.begin(), from.getOperations());
  first.erase();
}

/// Sums what a step adds to one column, so that the row's tally is touched once.
void joinTallies(ScanOp scan) {
  constexpr int kMostJoined = 5; // Leaves the targets half of the additions that a tally allows.
  TallyOp pending;
  int joined = 0;
  for (TallyOp tally : llvm::to_vector(scan.getStep().getOps<TallyOp>())) {
    if (tally.getCondition() || tally.getLargest())
      continue;
    const bool joins = pending && pending.getColumn() == tally.getColumn() &&
                       joined < kMostJoined &&
                       pending.getValue().getType() == tally.getValue().getType();
    if (joins) {
      OpBuilder builder(tally);
      tally.getValueMutable().assign(
          arith::AddFOp::create(builder, tally.getLoc(), pending.getValue(), tally.getValue()));
      pending.erase();
    }
    joined = joins ? joined + 1 : 1;
    pending = tally;
  }
}

void joinScans(Loop loop) {
  ScanOp previous;
  for (ScanOp scan : llvm::to_vector(loop.body().getOps<ScanOp>())) {
    if (previous && previous.getNumResults() == 0 && !holds<SetOp, EmitOp>(previous))
      joinScans(previous, scan);
    previous = scan;
  }
  for (const ScanOp scan : loop.body().getOps<ScanOp>())
    joinTallies(scan);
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
    if (isOpTriviallyDead(&op)) {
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
    fuseAll(program);
    dropUnused(program);
    forEachKernel(program, [](Operation *op) {
      if (const Loop loop{op})
        joinScans(loop);
    });
  }
};

} // namespace

std::unique_ptr<Pass> createFusePass() { return std::make_unique<FusePass>(); }

} // namespace approx::kernel
