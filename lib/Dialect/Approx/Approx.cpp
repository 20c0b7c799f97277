#include "approx/Dialect/Approx/Approx.h"

#include "Backsubstitution.h"
#include "approx/Activations/Activation.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Builders.h>

using namespace mlir;

#include "ApproxDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "ApproxTypes.cpp.inc"
#define GET_OP_CLASSES
#include "ApproxOps.cpp.inc"

namespace approx::abstract {
namespace {

LogicalResult verifyOrderOf(Operation *op, ElementsAttr order, Value value) {
  return net::verifyOrder(op, order, gridOf(value).neurons());
}

LogicalResult verifyFunction(Operation *op, net::ActivationAttr function) {
  if (!activations().find(function))
    return op->emitOpError() << "names no activation with these parameters: " << function;
  return success();
}

template <typename Op>
LogicalResult verifyNextLayer(Op op) {
  if (op.getFunction() && op.getFactors())
    return op.emitOpError("takes an activation or factors, but not both");
  return op.getFunction() ? verifyFunction(op, op.getFunctionAttr()) : success();
}

LogicalResult verifyOneGrid(Operation *op) {
  if (!llvm::all_equal(
          llvm::map_to_vector(llvm::concat<Value>(op->getOperands(), op->getResults()), gridOf)))
    return op->emitOpError("must have all its values on one grid");
  return success();
}

SmallVector<Shape> shapesOf(ValueRange values) {
  return llvm::map_to_vector(values, [](Value value) -> Shape { return gridOf(value); });
}

LogicalResult verifyOnePrecision(Operation *op) {
  for (const Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (gridOf(value).element != gridOf(op->getResult(0)).element)
      return op->emitOpError("must have inputs of its result's precision");
  return success();
}

LogicalResult verifyOneDomain(Operation *op) {
  for (Type type : op->getOperandTypes())
    if (type.getTypeID() != op->getResult(0).getType().getTypeID())
      return op->emitOpError("must have inputs of its result's domain");
  return verifyOnePrecision(op);
}

template <typename Op>
LogicalResult verifyAffine(Op op) {
  const Grid result = gridOf(op.getResult());
  if (op.getRemainder() && (gridOf(op.getRemainder()) != result || op.getBias() ||
                            op.getBiasRadius() || isa<PointType>(op.getResult().getType())))
    return op.emitOpError("takes a remainder only on its own grid, and in place of a bias");
  if (!op.getWeights().empty() && !op.getInputs().empty() &&
      isa<RegionType>(op.getInputs()[0].getType()))
    return op.emitOpError("cannot apply an indexed term to a region");
  return success(
      succeeded(verifyOnePrecision(op)) &&
      succeeded(net::verifyTerms(op, op.getTerms(), shapesOf(op.getInputs()), result)) &&
      succeeded(net::verifyWeights(op, op.getTerms(), shapesOf(op.getWeights()))) &&
      succeeded(net::verifyNeuronTable(op, "bias", op.getBiasAttr(), result)) &&
      succeeded(net::verifyNeuronTable(op, "bias_radius", op.getBiasRadiusAttr(), result)));
}

LogicalResult verifySteps(Operation *op) {
  Block &steps = op->getRegion(0).front();
  const Value layer = isa<DualOp>(op) ? op->getOperand(0) : op->getResult(0);
  const Type form = FormType::get(op->getContext(), gridOf(layer));
  if (!llvm::equal(steps.getArgumentTypes(), TypeRange(form)) || steps.getArgument(0).use_empty())
    return op->emitOpError() << "must have steps that use one " << form;
  if (!llvm::all_of(steps, llvm::IsaPred<BacksubstituteOp, SubstituteOp, SubstituteProductOp,
                                         ConcretizeOp, ContinueOp>))
    return op->emitOpError("may hold only steps of a back-substitution");
  return failed(verifyOneGrid(op)) ? failure() : verifyBacksubstitution(op);
}

} // namespace

void ApproxDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "ApproxTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ApproxOps.cpp.inc"
      >();
}

Grid gridOf(Value value) {
  return TypeSwitch<Type, Grid>(value.getType())
      .Case<
#define GET_TYPEDEF_LIST
#include "ApproxTypes.cpp.inc"
          >([](auto type) { return type.getGrid(); });
}

LogicalResult PointOp::verify() { return verifyOrderOf(*this, getOrder(), getResult()); }
LogicalResult MarginsOp::verify() { return verifyOrderOf(*this, getOrder(), getInput()); }
LogicalResult DecideOp::verify() { return verifyOrderOf(*this, getOrder(), getInput()); }
LogicalResult OutputOp::verify() { return verifyOrderOf(*this, getOrder(), getInput()); }

LogicalResult CompareOp::verify() { return verifyOrderOf(*this, getOrder(), getInput()); }
LogicalResult EncloseOp::verify() { return verifyOneGrid(*this); }

LogicalResult CoarsenOp::verify() {
  return getFunctionAttr() ? verifyFunction(*this, getFunctionAttr()) : success();
}

LogicalResult MeasureOp::verify() {
  return getStage() > 0 ? success() : emitOpError("cannot measure the input, which is stage 0");
}

LogicalResult CombineOp::verify() {
  if (getType().getGrid().channels != 1)
    return emitOpError("must give one channel");
  return verifyOrderOf(*this, getOrder(), getInput());
}

LogicalResult SegmentOp::verify() {
  if (!getType().getGrid().element.isF64())
    return emitOpError("must give f64: in f32 a chain's radius exceeds its values");
  return verifyOrderOf(*this, getOrder(), getResult());
}

LogicalResult CentreOp::verify() {
  if (!getType().getGrid().element.isF64())
    return emitOpError("must give f64");
  return verifyOrderOf(*this, getOrder(), getResult());
}

/// Whether it is a ReLU, or a hull that goes only to those.
static bool onlyRectifies(Operation *user) {
  if (isa<HullOp>(user))
    return llvm::all_of(user->getUsers(), onlyRectifies);
  const auto function = user->getAttrOfType<net::ActivationAttr>("function");
  return isa<ActivateOp, CoarsenOp>(user) && function && function.getFunction() == "relu";
}

LogicalResult LinearOp::verify() {
  if (getPrecise() && (!isa<ChainType>(getType()) || !getWeights().empty() || getRemainder()))
    return emitOpError("can be precise only for a chain, with constant weights and bias");
  if (getRectified() && (!isa<ChainType>(getType()) || getRemainder() ||
                         gridOf(getRectified()) != gridOf(getResult()) ||
                         !llvm::all_of((*this)->getUsers(), onlyRectifies)))
    return emitOpError(
        "can be rectified only as a chain that goes to a ReLU, by a box on its grid");
  const auto domains =
      llvm::map_to_vector(getInputs().getTypes(), [](Type type) { return type.getTypeID(); });
  const bool isFromRegion =
      isa<BoxType>(getType()) && llvm::is_contained(domains, RegionType::getTypeID());
  if (!llvm::all_equal(domains) ||
      (!isFromRegion && !llvm::is_contained(domains, getType().getTypeID())))
    return emitOpError("must have inputs of its result's domain");
  return verifyAffine(*this);
}

LogicalResult ActivateOp::verify() {
  if (isa<ZonotopeType>(getType()) != static_cast<bool>(getWithin()))
    return emitOpError("takes a box to stay within for a zonotope, and only then");
  return failed(verifyOneGrid(*this)) ? failure() : verifyFunction(*this, getFunction());
}

LogicalResult ProductOp::verify() {
  return failed(verifyOneDomain(*this))
             ? failure()
             : net::verifyPairs(*this, getLeft(), gridOf(getA()), getRight(), gridOf(getB()),
                                gridOf(getResult()));
}

LogicalResult LogSumExpOp::verify() {
  return failed(verifyOneDomain(*this)) ? failure()
                                        : net::verifyGroups(*this, getGroups(), gridOf(getScores()),
                                                            gridOf(getResult()).neurons());
}

LogicalResult LogSoftmaxOp::verify() {
  const ArrayRef<int64_t> sizes = getGroups().getShapedType().getShape();
  return net::verifyGroups(*this, getGroups(), gridOf(getScores()),
                           sizes.empty() ? 1 : std::max<int64_t>(sizes.front(), 1));
}

LogicalResult LineariseProductOp::verify() {
  if (gridOf(getOnA()) != gridOf(getB()) || gridOf(getOnB()) != gridOf(getA()))
    return emitOpError("must give the weights for each factor on the grid of the other");
  return failed(verifyOnePrecision(*this))
             ? failure()
             : net::verifyPairs(*this, getLeft(), gridOf(getA()), getRight(), gridOf(getB()),
                                gridOf(getRemainder()));
}

LogicalResult LineariseLogSumExpOp::verify() {
  if (gridOf(getShares()) != gridOf(getScores()))
    return emitOpError("must give weights on the grid of its scores");
  return failed(verifyOnePrecision(*this))
             ? failure()
             : net::verifyGroups(*this, getGroups(), gridOf(getScores()),
                                 gridOf(getRemainder()).neurons());
}

LogicalResult ChordsOp::verify() {
  return failed(verifyOneGrid(*this)) ? failure() : verifyFunction(*this, getFunction());
}

LogicalResult LineariseDifferenceOp::verify() {
  return failed(verifyOneGrid(*this)) ? failure() : verifyFunction(*this, getFunction());
}

LogicalResult PullBackOp::verify() { return verifyFunction(*this, getFunction()); }
LogicalResult SymbolsOp::verify() { return verifyOneGrid(*this); }
LogicalResult GeneratorsOp::verify() {
  if (!getType().getGrid().element.isF64())
    return emitOpError("gives only f64, in which its arguments are exact");
  return verifyOrderOf(*this, getOrder(), getResult());
}
LogicalResult HullOp::verify() { return verifyOneGrid(*this); }
LogicalResult MeetOp::verify() { return verifyOneGrid(*this); }
LogicalResult MaxOp::verify() { return verifyOneGrid(*this); }
LogicalResult ScaleOp::verify() { return verifyOneGrid(*this); }
LogicalResult SubstituteOp::verify() { return verifyOneGrid(*this); }
LogicalResult SubstituteProductOp::verify() { return verifyOneGrid(*this); }
LogicalResult RelaxProductOp::verify() { return verifyOneGrid(*this); }
LogicalResult ConcretizeOp::verify() { return verifyOneGrid(*this); }

LogicalResult OffsetOp::verify() {
  if (!llvm::all_equal(llvm::map_to_vector(getInputs().getTypes(), llvm::IsaPred<RegionType>)))
    return emitOpError("must have only boxes or only regions as inputs");
  return verifyAffine(*this);
}

LogicalResult RegionOp::verify() { return verifyOrderOf(*this, getOrder(), getResult()); }

LogicalResult SlopesOp::verify() {
  return failed(verifyOneGrid(*this)) ? failure() : verifyFunction(*this, getFunction());
}

LogicalResult JumpsOp::verify() {
  return failed(verifyOneGrid(*this)) ? failure() : verifyFunction(*this, getFunction());
}

LogicalResult GivenOp::verify() {
  return failed(verifyOneGrid(*this)) ? failure() : verifyOrderOf(*this, getOrder(), getResult());
}

LogicalResult SplitOp::verify() { return verifyOneGrid(*this); }

LogicalResult RelaxOp::verify() {
  if (!getFunction() && !getFactors())
    return emitOpError("needs an activation or factors");
  return failed(verifyOneGrid(*this)) ? failure() : verifyNextLayer(*this);
}

LogicalResult SupportOp::verify() { return verifyOrderOf(*this, getOrder(), getResult()); }

LogicalResult ReachOp::verify() {
  return net::verifyTerms(
      *this, getTerms(),
      llvm::map_to_vector(getInputs(), [](Value marks) -> Shape { return gridOf(marks); }),
      gridOf(getResult()));
}

LogicalResult TightenOp::verify() {
  const auto hasPlanes = [](Operation &op) { return isa<RelaxProductOp>(op); };
  if (getScreens() && (getTuned() || llvm::any_of(*(*this)->getBlock(), hasPlanes)))
    return emitOpError(
        "cannot screen if it is tuned, or in a program that relaxes products by planes");
  if (getReached() && gridOf(getReached()) != gridOf(getInput()))
    return emitOpError("needs marks on its own grid");
  return failed(verifySteps(*this)) ? failure() : verifyNextLayer(*this);
}

LogicalResult BoundOp::verify() {
  return failed(verifySteps(*this)) ? failure() : verifyOrderOf(*this, getOrder(), getInput());
}

LogicalResult DualOp::verify() {
  if (failed(verifySteps(*this)) || failed(verifyOrderOf(*this, getOrder(), getInput())))
    return failure();
  const auto fits = [](Operation &step) {
    auto substitute = dyn_cast<SubstituteOp>(step);
    auto lines = substitute ? step.getOperands().back().getDefiningOp<RelaxOp>() : nullptr;
    return lines ? lines.getFunction() && lines.getOver().getDefiningOp<SplitOp>()
                 : !isa<ContinueOp, SubstituteOp, SubstituteProductOp>(step);
  };
  if (!llvm::all_of(*getBody(), fits))
    return emitOpError("needs steps of its own, with activations relaxed over an approx.split");
  return success();
}

LogicalResult StepsOp::verify() { return verifySteps(*this); }

StepsOp ContinueOp::shared() { return getSteps().getDefiningOp<StepsOp>(); }

LogicalResult ContinueOp::verify() {
  if (!shared() || (*this)->getNextNode())
    return emitOpError("must be the last step, and name an approx.steps");
  return verifyOneGrid(*this);
}

LogicalResult BacksubstituteOp::verify() {
  if (getForms().empty() || getForms().size() != getTerms().size() ||
      gridOf(getOnto()) != gridOf(getResult()))
    return emitOpError("needs one term for each form, and a box on its result's grid");
  for (auto [form, term] : llvm::zip(getForms(), getTerms()))
    if (failed(net::verifyTerms(*this, ArrayAttr::get(getContext(), term), gridOf(getOnto()),
                                gridOf(form))))
      return failure();
  return net::verifyWeights(*this, getTerms(), shapesOf(getWeights()));
}

} // namespace approx::abstract
