#include "Library.h"

#include "approx/Dialect/Kernel/Formulas.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::cpu {

const Library::Function &Library::functionFor(Operation *op, const KernelSignature &signature,
                                              int64_t batch, int64_t tallies) {
  const int64_t variant = isa<kernel::ZeroTalliesOp>(op) ? tallies : batch;
  auto [entry, isNew] = known.try_emplace({signature.words, variant});
  if (!isNew)
    return entry->second;
  if (!code.machine.isFreestanding)
    formula::expandAllIn(op);
  Kernel k(code, op, signature, batch);
  k.ifRunning([&] {
    TypeSwitch<Operation *>(op)
        .Case([&](kernel::GatherOp gather) { emitGather(k, gather); })
        .Case([&](kernel::MergeOp merge) { emitMerge(k, merge); })
        .Case([&](kernel::RelistOp relist) { emitRelist(k, relist); })
        .Case([&](kernel::LoadOp load) { emitLoad(k, load); })
        .Case([&](kernel::StoreOp store) { emitStore(k, store); })
        .Case([&](kernel::PickOp pick) { emitPick(k, pick); })
        .Case([&](kernel::RankOp) { emitRank(k); })
        .Case([&](kernel::ClearOp) { emitClear(k); })
        .Case([&](kernel::ZeroTalliesOp) { emitZeroTallies(k, tallies); })
        .Case([&](kernel::ReportOp report) { emitReport(k, report); })
        .Default([&](Operation *loop) {
          (kernel::isBatched(loop) ? emitBatchedLoop : emitLoop)(k, kernel::Loop(loop));
        });
  });
  std::vector<Operation *> functions{share(k.function())};
  llvm::append_range(functions, k.callees);
  return entry->second = {variants.insert(functions) - 1, code.constants.numbers(k.numbers),
                          k.bindings};
}

LLVM::LLVMFuncOp Library::share(LLVM::LLVMFuncOp fresh) {
  llvm::hash_code shape(0);
  fresh.walk([&](Operation *op) { shape = llvm::hash_combine(shape, op->getName()); });
  SmallVector<LLVM::LLVMFuncOp> &alike = byShape[shape];
  for (LLVM::LLVMFuncOp older : alike)
    if (OperationEquivalence::isRegionEquivalentTo(&older.getBody(), &fresh.getBody(),
                                                   OperationEquivalence::IgnoreLocations)) {
      fresh.erase();
      return older;
    }
  return alike.emplace_back(code.keep(fresh));
}

} // namespace approx::cpu
