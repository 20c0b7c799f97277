#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Dialect/Kernel/Passes.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx::kernel {
namespace {

/// A scan changes rows in place and skips fresh ones. Contracting with the identity gives it a
/// copy of its own in which every row is listed.
void copyByContraction(MapOp map, ArrayAttr terms) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  auto copy = ContractOp::create(builder, map.getResultTypes(), ValueRange(), map.getOver(),
                                 ValueRange(), ValueRange(), Value(), map.getGrid(), terms,
                                 ArrayRef<bool>(), depthFor(Summing::ByEdge, terms));
  copy.getBody().takeBody(map.getBody());
  map.replaceAllUsesWith(copy);
  map.erase();
}

void listRows(Block &block) {
  bool unranked = false;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (isa<MergeOp, RelistOp>(op) && op.use_empty()) {
      op.erase();
      continue;
    }
    ImplicitLocOpBuilder builder(op.getLoc(), &op);
    auto contract = dyn_cast<ContractOp>(op);
    const bool needsLists = contract && !contract.getRows().empty() && !contract.getLists();
    if ((needsLists || isa<RepeatOp, OnceOp, CallOp>(op)) && std::exchange(unranked, false))
      RankOp::create(builder);
    if (needsLists)
      contract.getListsMutable().assign(MergeOp::create(builder, ListsType::get(op.getContext()),
                                                        contract.getRows(), contract.getTerms(),
                                                        contract.getGrid().sites));
    if (holdsKernels(&op))
      listRows(op.getRegion(0).front());
    else
      unranked = !isa<RankOp>(op) && (unranked || holds<EmitOp, LoadOp>(&op));
  }
}

struct ListRowsPass : PassWrapper<ListRowsPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ListRowsPass)

  StringRef getArgument() const override { return "kernel-list-rows"; }
  StringRef getDescription() const override {
    return "Rank new rows and merge lists before each contraction of rows";
  }

  void runOnOperation() override {
    if (!getOperation()->hasAttr(kArguments))
      return;
    DenseMap<Type, ArrayAttr> identities;
    forEachKernel(getOperation().front(), [&](Operation *op) {
      if (auto map = dyn_cast<MapOp>(op); map && map.getOver()) {
        ArrayAttr &identity = identities[map.getOver().getType()];
        if (!identity)
          identity =
              ArrayAttr::get(&getContext(), net::TermAttr::identity(&getContext(), map.getGrid()));
        copyByContraction(map, identity);
      }
    });
    listRows(getOperation().front());
  }
};

} // namespace

std::unique_ptr<Pass> createListRowsPass() { return std::make_unique<ListRowsPass>(); }

} // namespace approx::kernel
