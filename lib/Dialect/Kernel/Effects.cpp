// What kernels do to memory, which tells MLIR's CSE and DCE what they may merge and drop.
#include "approx/Dialect/Kernel/Kernel.h"

using namespace mlir;

namespace approx::kernel {
namespace {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

void makesResults(Operation *op, Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  for (const OpResult result : op->getResults())
    effects.emplace_back(MemoryEffects::Allocate::get(), result);
}

/// A scan's entries and an emitted row are in the kernel's own result, so they are no effect of it.
void runsBody(Operation *op, Effects &effects) {
  makesResults(op, effects);
  if (holds<WriteOp, SetOp, PokeOp, TallyOp>(op))
    effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace

void MapOp::getEffects(Effects &effects) { runsBody(*this, effects); }
void ContractOp::getEffects(Effects &effects) { runsBody(*this, effects); }
void OnceOp::getEffects(Effects &effects) { runsBody(*this, effects); }
void GatherOp::getEffects(Effects &effects) { makesResults(*this, effects); }
void MergeOp::getEffects(Effects &effects) { makesResults(*this, effects); }
void RelistOp::getEffects(Effects &effects) { makesResults(*this, effects); }
void LoadOp::getEffects(Effects &effects) { makesResults(*this, effects); }
void PickOp::getEffects(Effects &effects) { makesResults(*this, effects); }
// Its kernels have their effects where it is called.
void RoutineOp::getEffects(Effects &effects) { makesResults(*this, effects); }

void ScanOp::getEffects(Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  if (writes())
    effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace approx::kernel
