#include "approx/Dialect/Approx/Approx.h"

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

LogicalResult SegmentOp::verify() {
  if (!getType().getGrid().element.isF64())
    return emitOpError("must give f64: in f32 a chain's radius exceeds its values");
  return verifyOrderOf(*this, getOrder(), getResult());
}

LogicalResult LinearOp::verify() {
  const Grid result = gridOf(getResult());
  SmallVector<Shape> inputs;
  for (const Value input : getInputs()) {
    if (input.getType().getTypeID() != getType().getTypeID() ||
        gridOf(input).element != result.element)
      return emitOpError("must have inputs of its result's domain and precision");
    inputs.push_back(gridOf(input));
  }
  return success(
      succeeded(net::verifyTerms(*this, getTerms(), inputs, result)) &&
      succeeded(net::verifyNeuronTable(*this, "bias", getBiasAttr(), result)) &&
      succeeded(net::verifyNeuronTable(*this, "bias_radius", getBiasRadiusAttr(), result)));
}

LogicalResult ActivateOp::verify() {
  if (!activations().find(getFunction()))
    return emitOpError() << "names no activation with these parameters: " << getFunction();
  return success();
}

} // namespace approx::abstract
