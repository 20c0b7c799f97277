#include "Programs.h"

#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Domains/Domains.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {

Fields &Fields::add(ArrayRef<StringRef> names, ArrayRef<int64_t> shape, Type element) {
  if (llvm::is_contained(shape, 0))
    return *this; // A network may have no layer of some kind.
  for (const StringRef name : names)
    fields.set(name,
               TypeAttr::get(shape.empty() ? element : RankedTensorType::get(shape, element)));
  return *this;
}

Fields &Fields::reals(ArrayRef<StringRef> names, ArrayRef<int64_t> shape) {
  return add(names, shape, builder.getF64Type());
}

Fields &Fields::integers(ArrayRef<StringRef> names, ArrayRef<int64_t> shape) {
  return add(names, shape, builder.getI64Type());
}

Fields &Fields::box(StringRef name, ArrayRef<int64_t> shape) {
  return reals({lowerOf(name), upperOf(name)}, shape);
}

Value readBox(ImplicitLocOpBuilder &builder, StringRef field, Grid grid, int64_t offset,
              Value within, bool isSparse) {
  MLIRContext *context = builder.getContext();
  return abstract::GivenOp::create(builder, abstract::BoxType::get(context, grid), field, within,
                                   unchangedOrder(context, grid.neurons()), offset, isSparse);
}

void writeBox(ImplicitLocOpBuilder &builder, Value box, StringRef field, int64_t offset) {
  abstract::OutputOp::create(builder, box, field,
                             unchangedOrder(builder.getContext(), abstract::gridOf(box).neurons()),
                             offset);
}

ImplicitLocOpBuilder addProgram(const Network &network, const Twine &name, const Fields &arguments,
                                const Fields &results) {
  ImplicitLocOpBuilder builder(network.function->getLoc(), network.function);
  auto program = func::FuncOp::create(builder, name.str(), builder.getFunctionType({}, {}));
  program->setAttr(kernel::kArguments, arguments.attribute());
  program->setAttr(kernel::kResults, results.attribute());
  builder.setInsertionPointToStart(program.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  return builder;
}

Linearised Linearised::of(OpBuilder &builder, Operation *layer, ValueRange boxes, Value chords) {
  Linearised made{layer, net::termsOf(layer)};
  if (auto linear = dyn_cast<net::LinearOp>(layer)) {
    made.bias = linear.getBiasAttr();
    made.biasRadius = linear.getBiasRadiusAttr();
  }
  if (!net::isLinearised(layer))
    return made;
  const auto weightsLike = [&](Value box) {
    return abstract::WeightsType::get(builder.getContext(), abstract::gridOf(box));
  };
  const Type remainder =
      abstractType<abstract::BoxType>(layer->getResult(0), abstract::gridOf(boxes[0]).element);
  const Type onEach = weightsLike(boxes[0]);
  if (auto product = dyn_cast<net::ProductOp>(layer))
    made.weights =
        abstract::LineariseProductOp::create(
            builder, layer->getLoc(), weightsLike(boxes[1]), weightsLike(boxes[0]), remainder,
            boxes[0], boxes[1], product.getLeft(), product.getRight(), product.getSlackAttr())
            .getResults();
  else if (auto difference = dyn_cast<net::DifferenceOp>(layer))
    made.weights = abstract::LineariseDifferenceOp::create(
                       builder, layer->getLoc(), onEach, onEach, onEach, onEach, onEach, remainder,
                       boxes[2], boxes[3], boxes[4], chords, difference.getFunction())
                       .getResults();
  else
    made.weights =
        abstract::LineariseLogSumExpOp::create(builder, layer->getLoc(), onEach, remainder,
                                               boxes[0], cast<net::LogSumExpOp>(layer).getGroups())
            .getResults();
  made.remainder = made.weights.pop_back_val();
  return made;
}

Value Linearised::apply(OpBuilder &builder, Type result, ValueRange inputs) const {
  return abstract::LinearOp::create(builder, layer->getLoc(), result, inputs, weights, remainder,
                                    Value(), terms, bias, biasRadius);
}

Value applyLayer(OpBuilder &builder, Operation *layer, Type result, ValueRange inputs) {
  const Location location = layer->getLoc();
  if (auto activation = dyn_cast<net::ActivationOp>(layer))
    return abstract::ActivateOp::create(builder, location, result, inputs[0],
                                        inputs.size() > 1 ? inputs[1] : Value(),
                                        activation.getFunction());
  if (isa<abstract::PointType, abstract::BoxType>(result)) {
    if (auto op = dyn_cast<net::ProductOp>(layer))
      return abstract::ProductOp::create(builder, location, result, inputs[0], inputs[1],
                                         op.getLeft(), op.getRight(), op.getSlackAttr());
    if (auto op = dyn_cast<net::LogSumExpOp>(layer))
      return abstract::LogSumExpOp::create(builder, location, result, inputs[0], op.getGroups());
    if (auto op = dyn_cast<net::LogSoftmaxOp>(layer))
      return abstract::LogSoftmaxOp::create(builder, location, result, inputs[0], op.getGroups());
  }
  SmallVector<Value> hulls;
  for (const Value input : net::hasPartials(layer) ? inputs : ValueRange())
    hulls.push_back(abstract::HullOp::create(
        builder, location, abstract::BoxType::get(builder.getContext(), abstract::gridOf(input)),
        input));
  return Linearised::of(builder, layer, hulls).apply(builder, result, inputs);
}

IRMapping runForward(const Network &network, Value input,
                     function_ref<Value(Operation *, ValueRange)> apply) {
  IRMapping values;
  values.map(network.input, input);
  for (Operation *layer : network.layers)
    values.map(layer->getResult(0),
               apply(layer, llvm::map_to_vector(layer->getOperands(), [&](Value operand) {
                       return values.lookup(operand);
                     })));
  return values;
}

Value partialsOf(ImplicitLocOpBuilder &builder, OpOperand *use,
                 function_ref<Value(Value)> standIn) {
  auto total = dyn_cast<net::LogSumExpOp>(use->getOwner());
  if (!total)
    return standIn(use->getOwner()->getOperand(1 - use->getOperandNumber()));
  const Value scores = standIn(total.getScores());
  const Value logarithms =
      abstract::LogSoftmaxOp::create(builder, scores.getType(), scores, total.getGroups());
  return abstract::ActivateOp::create(builder, scores.getType(), logarithms, Value(),
                                      net::ActivationAttr::get(builder.getContext(), "exp"));
}

} // namespace approx
