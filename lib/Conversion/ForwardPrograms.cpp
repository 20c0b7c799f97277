// The programs that run one domain straight through the network.
#include "Programs.h"

using namespace mlir;

namespace approx {
namespace {

using abstract::PointType;

IRMapping evaluate(ImplicitLocOpBuilder &builder, const Network &network) {
  const Value input = abstract::PointOp::create(builder, abstractType<PointType>(network.input),
                                                network.inputOrder);
  IRMapping values = runForward<PointType>(builder, network, input);
  abstract::OutputOp::create(builder, values.lookup(network.output), network.outputOrder);
  return values;
}

} // namespace

void addEvaluation(const Network &network, const Twine &name) {
  ImplicitLocOpBuilder builder =
      addProgram(network, name, network.inputSize(), network.outputSize());
  evaluate(builder, network);
}

void addEval(const Network &network) { addEvaluation(network, "eval"); }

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

} // namespace approx
