// Follows each form from the step that makes it to those that use it. The steps have not been
// verified one by one yet, so their operands are read by position.
#include "Backsubstitution.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::abstract {
namespace {

/// A term that only adds and subtracts rounds nothing that a step must answer for: those of a
/// margin meet coefficients of 1 and -1, and a copy's sum is charged where its form was made.
bool hasOnlyUnits(Attribute attribute) {
  const auto term = dyn_cast_if_present<net::TermAttr>(attribute);
  if (!term || term.isIndexed() || !hasData(term.getMatrices()) || term.relativeError() != 0)
    return false;
  const Table weights(term.getMatrices());
  return llvm::all_of(llvm::seq(weights.size()), [&](int64_t index) {
    return std::abs(weights[index]) == 1 || weights[index] == 0;
  });
}

/// The uses of a form, with those in shared steps in place of `approx.continue`.
SmallVector<OpOperand *> usesOf(Value form) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : form.getUses()) {
    auto shared = use.getOwner()->getOperands().back().getDefiningOp<StepsOp>();
    if (shared && !shared.getSteps().empty() && shared.getBody()->getNumArguments() == 1)
      llvm::append_range(uses,
                         llvm::make_pointer_range(shared.getBody()->getArgument(0).getUses()));
    else
      uses.push_back(&use);
  }
  return uses;
}

/// The term through which a back-substitution takes this use. Null for any other use.
Attribute termOf(OpOperand *use) {
  auto step = dyn_cast<BacksubstituteOp>(use->getOwner());
  const ArrayAttr terms = step ? step.getTermsAttr() : nullptr;
  return terms && use->getOperandNumber() < terms.size() ? terms[use->getOperandNumber()] : nullptr;
}

Value weightsOf(OpOperand *use) {
  auto step = cast<BacksubstituteOp>(use->getOwner());
  const auto weights = llvm::filter_to_vector(step->getOperands().drop_back(), [](Value operand) {
    return !isa<FormType>(operand.getType());
  });
  return net::weightsByTerm(step.getTermsAttr(), weights)[use->getOperandNumber()];
}

LogicalResult verifyDepth(OpOperand *use, uint64_t charged) {
  const auto depth = use->getOwner()->getAttrOfType<IntegerAttr>("depth");
  if (depth && depth.getValue().ugt(charged))
    return use->getOwner()->emitOpError()
           << "sums to a depth of " << depth.getInt() << ", and only " << charged
           << " roundings have been charged";
  return success();
}

/// A form on a linear layer, once its offset is taken, goes through each of that layer's terms.
LogicalResult verifyThroughLayer(Value form, OffsetOp offset) {
  SmallVector<std::pair<Attribute, Value>> left;
  for (auto [term, weights] :
       llvm::zip(offset.getTerms(), net::weightsByTerm(offset.getTerms(), offset.getWeights())))
    left.emplace_back(term, weights);
  for (OpOperand *use : usesOf(form)) {
    const Attribute term = termOf(use);
    auto *const place = llvm::find(left, std::pair(term, term ? weightsOf(use) : Value()));
    if (place == left.end() && hasOnlyUnits(term))
      continue;
    if (place == left.end())
      return use->getOwner()->emitOpError("takes a form through a term that its offset lacks");
    if (failed(verifyDepth(use, offset.getDepth())))
      return failure();
    left.erase(place);
  }
  if (!left.empty())
    return offset.emitOpError(
        "has a term that a form does not go through, which drops a part of it");
  return success();
}

RelaxOp linesOf(Operation *step) {
  return isa_and_present<SubstituteOp>(step) ? step->getOperands().back().getDefiningOp<RelaxOp>()
                                             : nullptr;
}

RelaxProductOp planesOf(Operation *step) {
  return isa_and_present<SubstituteProductOp>(step)
             ? step->getOperands().back().getDefiningOp<RelaxProductOp>()
             : nullptr;
}

bool isMadeFrom(Value box, Value source) {
  Operation *maker = box.getDefiningOp();
  return maker && maker->getNumOperands() > 0 && maker->getOperand(0) == source;
}

/// Whether `box` is that of a product, or is cut from it, and `planes` are over its factors.
bool encloses(RelaxProductOp planes, Value box) {
  Operation *maker = box.getDefiningOp();
  if (isa_and_present<MeetOp, TightenOp, GivenOp>(maker) && maker->getNumOperands() > 0)
    return encloses(planes, maker->getOperand(0));
  return planes && isa_and_present<ProductOp>(maker) &&
         llvm::equal(planes->getOperands(), maker->getOperands(), [](Value over, Value factor) {
           return over == factor || (over.getDefiningOp<LinearOp>() && isMadeFrom(over, factor));
         });
}

/// One use of a form whose coefficients are on the neurons that `box` holds.
LogicalResult verifyUse(OpOperand &use, Value box) {
  Operation *user = use.getOwner();
  const Value with = user->getOperands().back();
  if (const auto uses = usesOf(use.get());
      uses.size() == 1 && isa<SubstituteProductOp>(uses[0]->getOwner()))
    return encloses(planesOf(uses[0]->getOwner()), box)
               ? success()
               : user->emitOpError("needs the planes of the product that its form is on");
  if (isa<SubstituteOp>(user))
    return linesOf(user) && isMadeFrom(box, linesOf(user).getOver())
               ? success()
               : user->emitOpError("needs the lines of the activation that its form is on");
  if (isa<ConcretizeOp>(user))
    return with.getDefiningOp<OffsetOp>() || with == box ||
                   (box.getDefiningOp<HullOp>() && isMadeFrom(box, with))
               ? success()
               : user->emitOpError("needs the box, the region or the offset of its form's layer");
  if (!hasOnlyUnits(termOf(&use)))
    return user->emitOpError("takes a form through a layer whose offset has not been added");
  if (RelaxProductOp planes = planesOf(use.get().getDefiningOp()))
    return verifyDepth(&use, planes.getDepth());
  RelaxOp lines = linesOf(use.get().getDefiningOp());
  return lines ? verifyDepth(&use, lines.getDepth()) : success();
}

/// `maker` gives the form, or takes it as an argument. Only a sum of parts has several uses.
LogicalResult verifyOnLayer(Operation *maker, Value form, Value box) {
  if (Operation *split = box.getDefiningOp<SplitOp>())
    box = split->getOperand(0);
  if (form.use_empty() ||
      (!form.hasOneUse() && !llvm::all_of(form.getUsers(), llvm::IsaPred<BacksubstituteOp>)))
    return maker->emitOpError("has a form that must be used once, or a part of the bound is lost");
  return success(
      llvm::all_of(form.getUses(), [&](OpOperand &use) { return succeeded(verifyUse(use, box)); }));
}

LogicalResult verifyConcretized(Operation *step) {
  if (auto offset = step->getOperands().back().getDefiningOp<OffsetOp>())
    return verifyThroughLayer(step->getResult(0), offset);
  return step->use_empty() ? success() : step->emitOpError("uses up its form, which cannot go on");
}

} // namespace

LogicalResult verifyBacksubstitution(Operation *op) {
  Block &steps = op->getRegion(0).front();
  for (Operation &step : steps) {
    if (step.getNumOperands() == 0 || step.getNumResults() == 0)
      continue;
    if (isa<SubstituteOp>(step) && !linesOf(&step))
      return step.emitOpError("needs lines from approx.relax");
    if (isa<SubstituteProductOp>(step)) {
      if (!planesOf(&step))
        return step.emitOpError("needs planes from approx.relax_product");
      for (auto [form, factor] : llvm::zip(step.getResults(), planesOf(&step)->getOperands()))
        if (failed(verifyOnLayer(&step, form, factor)))
          return failure();
      continue;
    }
    const Value box = linesOf(&step) ? linesOf(&step).getOver() : step.getOperands().back();
    if (failed(isa<ConcretizeOp>(step) ? verifyConcretized(&step)
                                       : verifyOnLayer(&step, step.getResult(0), box)))
      return failure();
  }
  if (auto tighten = dyn_cast<TightenOp>(op)) {
    auto offset = tighten.getOffset().getDefiningOp<OffsetOp>();
    return offset ? verifyThroughLayer(steps.getArgument(0), offset)
                  : op->emitOpError("needs the approx.offset of its layer");
  }
  return isa<StepsOp>(op) ? success() : verifyOnLayer(op, steps.getArgument(0), op->getOperand(0));
}

} // namespace approx::abstract
