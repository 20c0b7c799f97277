#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Dialect/Kernel/Passes.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx::kernel {
namespace {

/// A scan changes rows in place and skips fresh ones. Contracting with the identity gives it a
/// copy of its own in which every row is listed.
void copyByContraction(MapOp map) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  const ArrayAttr terms =
      builder.getArrayAttr(net::TermAttr::identity(map.getContext(), map.getGrid()));
  auto copy =
      ContractOp::create(builder, map.getResultTypes(), ValueRange(), map.getOver(), Value(),
                         map.getGrid(), terms, ArrayRef<bool>(), leastDepth(terms));
  copy.getBody().takeBody(map.getBody());
  map.replaceAllUsesWith(copy);
  map.erase();
}

struct ListRowsPass : PassWrapper<ListRowsPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ListRowsPass)

  StringRef getArgument() const override { return "kernel-list-rows"; }
  StringRef getDescription() const override {
    return "Rank new rows and merge lists before each contraction of rows";
  }

  void runOnOperation() override {
    for (MapOp map : llvm::to_vector(getOperation().getOps<MapOp>()))
      if (map.getOver())
        copyByContraction(map);

    bool unranked = false;
    for (Operation &op : getOperation().getOps()) {
      if (auto contract = dyn_cast<ContractOp>(op);
          contract && !contract.getRows().empty() && !contract.getLists()) {
        ImplicitLocOpBuilder builder(op.getLoc(), &op);
        if (std::exchange(unranked, false))
          RankOp::create(builder);
        contract.getListsMutable().assign(MergeOp::create(builder, ListsType::get(&getContext()),
                                                          contract.getRows(), contract.getTerms(),
                                                          contract.getGrid().sites));
      }
      unranked = !isa<RankOp>(op) && (unranked || (Loop(&op) && Loop(&op).emits()));
    }
  }
};

} // namespace

std::unique_ptr<Pass> createListRowsPass() { return std::make_unique<ListRowsPass>(); }

} // namespace approx::kernel
