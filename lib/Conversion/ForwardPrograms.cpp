// The programs that run one domain straight through the network.
#include "Programs.h"

using namespace mlir;

namespace approx {
namespace {

using abstract::PointType;

IRMapping evaluate(ImplicitLocOpBuilder &builder, const Network &network) {
  const Value input = abstract::PointOp::create(builder, abstractType<PointType>(network.input),
                                                "input", network.inputOrder);
  IRMapping values = runForward(network, input, [&](Operation *layer, ValueRange inputs) {
    return applyLayer(builder, layer, abstractType<PointType>(layer->getResult(0)), inputs);
  });
  abstract::OutputOp::create(builder, values.lookup(network.output), "output", network.outputOrder);
  return values;
}

} // namespace

void addEvaluation(const Network &network, const Twine &name) {
  ImplicitLocOpBuilder builder =
      addProgram(network, name, Fields(network).reals({"input"}, network.inputSize()),
                 Fields(network).reals({"output"}, network.outputSize()));
  evaluate(builder, network);
}

void addEval(const Network &network) { addEvaluation(network, "eval"); }

void addGradient(const Network &network) {
  const int64_t inputs = network.inputSize();
  const int64_t outputs = network.outputSize();
  ImplicitLocOpBuilder builder = addProgram(
      network, "gradient", Fields(network).reals({"input"}, inputs).reals({"form"}, outputs),
      Fields(network).reals({"output"}, outputs).reals({"gradient"}, inputs));
  const IRMapping values = evaluate(builder, network);
  const Value seed = abstract::PointOp::create(builder, abstractType<PointType>(network.output),
                                               "form", network.outputOrder);
  const Value gradient = network.walkBack(
      network.output, seed,
      {.sum = [&](Value value, ValueRange gradients, Uses uses) -> Value {
         SmallVector<Value> weights;
         for (OpOperand *use : uses)
           if (net::hasPartials(use->getOwner()))
             weights.push_back(partialsOf(builder, use, [&](Value x) { return values.lookup(x); }));
         return abstract::LinearOp::create(
             builder, abstractType<PointType>(value), gradients, weights, Value(), Value(),
             net::transposed(llvm::map_to_vector(uses, termOf)), nullptr, nullptr);
       },
       .enter = [&](Operation *layer, Value outer) -> Value {
         auto activation = dyn_cast<net::ActivationOp>(layer);
         if (!activation)
           return outer;
         return abstract::PullBackOp::create(builder, outer.getType(), outer,
                                             values.lookup(activation.getInput()),
                                             activation.getFunction());
       }});
  abstract::OutputOp::create(builder, gradient, "gradient", network.inputOrder);
}

} // namespace approx
