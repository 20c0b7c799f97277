// The programs that run one domain straight through the network.
#include "Programs.h"

#include "approx/Dialect/Kernel/Kernel.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace approx {
namespace {

using abstract::PointType;

/// Sends `input` through the layers, and returns what stands for each of the network's values.
template <typename Domain>
IRMapping runForward(OpBuilder &builder, const Network &network, Value input) {
  IRMapping values;
  values.map(network.input, input);
  for (Operation *layer : network.layers) {
    const SmallVector<Value> inputs = llvm::map_to_vector(
        layer->getOperands(), [&](Value operand) { return values.lookup(operand); });
    values.map(layer->getResult(0),
               applyLayer(builder, layer, abstractType<Domain>(layer->getResult(0)), inputs));
  }
  return values;
}

IRMapping evaluate(ImplicitLocOpBuilder &builder, const Network &network) {
  const Value input = abstract::PointOp::create(builder, abstractType<PointType>(network.input),
                                                network.inputOrder);
  IRMapping values = runForward<PointType>(builder, network, input);
  abstract::OutputOp::create(builder, values.lookup(network.output), network.outputOrder);
  return values;
}

} // namespace

ImplicitLocOpBuilder addProgram(const Network &network, const Twine &name, int64_t arguments,
                                int64_t results) {
  ImplicitLocOpBuilder builder(network.function->getLoc(), network.function);
  auto program = func::FuncOp::create(builder, name.str(), builder.getFunctionType({}, {}));
  program->setAttr(kernel::kArguments, builder.getI64IntegerAttr(arguments));
  program->setAttr(kernel::kResults, builder.getI64IntegerAttr(results));
  builder.setInsertionPointToStart(program.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  return builder;
}

Value applyLayer(OpBuilder &builder, Operation *layer, Type result, ValueRange inputs) {
  if (auto linear = dyn_cast<net::LinearOp>(layer))
    return abstract::LinearOp::create(builder, layer->getLoc(), result, inputs, linear.getTerms(),
                                      linear.getBiasAttr(), linear.getBiasRadiusAttr());
  return abstract::ActivateOp::create(builder, layer->getLoc(), result, inputs[0],
                                      inputs.size() > 1 ? inputs[1] : Value(),
                                      cast<net::ActivationOp>(layer).getFunction());
}

void addEval(const Network &network) {
  ImplicitLocOpBuilder builder =
      addProgram(network, "eval", network.inputSize(), network.outputSize());
  evaluate(builder, network);
}

void addGradient(const Network &network) {
  const int64_t size = network.inputSize() + network.outputSize();
  ImplicitLocOpBuilder builder = addProgram(network, "gradient", size, size);
  const IRMapping values = evaluate(builder, network);
  const Value seed = abstract::PointOp::create(builder, abstractType<PointType>(network.output),
                                               network.outputOrder, network.inputSize());
  const Value gradient = network.walkBack(
      network.output, seed,
      {.sum = [&](Value value, ValueRange gradients, ArrayRef<Attribute> terms) -> Value {
         return abstract::LinearOp::create(builder, abstractType<PointType>(value), gradients,
                                           net::transposed(terms), nullptr, nullptr);
       },
       .enter = [&](Operation *layer, Value outer) -> Value {
         auto activation = dyn_cast<net::ActivationOp>(layer);
         if (!activation)
           return outer;
         return abstract::PullBackOp::create(builder, outer.getType(), outer,
                                             values.lookup(activation.getInput()),
                                             activation.getFunction());
       }});
  abstract::OutputOp::create(builder, gradient, network.inputOrder, network.outputSize());
}

void addSegment(const Network &network) {
  const int64_t thresholds = 2 * network.inputSize();
  const int64_t stretch = thresholds + network.outputSize();
  const int64_t pivot = stretch + 2;
  ImplicitLocOpBuilder builder = addProgram(network, "segment", pivot + 1, 0);
  const Value input = abstract::SegmentOp::create(
      builder, abstractType<abstract::ChainType>(network.input), network.inputOrder, stretch);
  const Value output =
      runForward<abstract::ChainType>(builder, network, input).lookup(network.output);
  const Value margins = abstract::MarginsOp::create(builder, output.getType(), output,
                                                    network.outputOrder, thresholds, pivot);
  abstract::DecideOp::create(builder, margins, network.outputOrder);
}

} // namespace approx
