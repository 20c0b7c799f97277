#include "ChainedNetwork.h"

#include "SweepPlan.h"
#include "approx/Activations/Activation.h"
#include "approx/Dialect/Net/Depth.h"

using namespace mlir;

namespace approx {
namespace {

Network unfoldedOr(const Network &folded) {
  const StringRef name = func::FuncOp(folded.function).getName();
  return folded.beside((name + net::kUnfolded).str()).value_or(folded);
}

} // namespace

ChainedNetwork::ChainedNetwork(const Network &folded)
    : Network(unfoldedOr(folded)), deep(net::findDeepLayers(function.front(), isStraight)),
      meetings(findMeetings(*this)) {}

Value ChainedNetwork::apply(ImplicitLocOpBuilder &builder, Operation *layer,
                            ValueRange inputs) const {
  const Value chain =
      applyLayer(builder, layer, abstractType<abstract::ChainType>(layer->getResult(0)), inputs);
  if (auto linear = chain.getDefiningOp<abstract::LinearOp>())
    linear.setPrecise(deep.contains(layer));
  return chain;
}

IRMapping ChainedNetwork::follow(ImplicitLocOpBuilder &builder, Value first) const {
  DenseMap<Value, Value> boxes;
  const auto boxAfter = [&](Operation *layer) {
    return applyLayer(
        builder, layer, abstractType<abstract::BoxType>(layer->getResult(0)),
        llvm::map_to_vector(layer->getOperands(), [&](Value value) { return boxes.at(value); }));
  };
  // A hull is taken before an activation, where all the rows are at hand.
  const auto keepBox = [&](Value value, Value chain) {
    if (!needsBox(value))
      return;
    auto activation = value.getDefiningOp<net::ActivationOp>();
    const Value box =
        activation
            ? boxAfter(activation)
            : abstract::HullOp::create(builder, abstractType<abstract::BoxType>(value), chain);
    boxes[value] = box;
  };
  keepBox(input, first);
  return runForward(*this, first, [&](Operation *layer, ValueRange inputs) {
    const Value around = skipsDeadNeurons(layer) ? boxAfter(layer) : Value();
    const Value chain = isDeep() && isa<net::ActivationOp>(layer)
                            ? coarsened(builder, inputs[0], layer, 0)
                            : apply(builder, layer, inputs);
    if (around)
      chain.getDefiningOp<abstract::LinearOp>().getRectifiedMutable().assign(around);
    keepBox(layer->getResult(0), chain);
    return chain;
  });
}

bool ChainedNetwork::skipsDeadNeurons(Operation *layer) const {
  constexpr int64_t kLeastFanIn = 256;
  if (!isDeep() || !isa<net::LinearOp>(layer) || !layer->hasOneUse())
    return false;
  auto next = dyn_cast<net::ActivationOp>(*layer->user_begin());
  return next && next.getFunction().getFunction() == "relu" &&
         multiplyAddsOf(layer) >= kLeastFanIn * net::shapeOf(next).neurons();
}

bool ChainedNetwork::needsBox(Value value) const {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return isa<net::ActivationOp>(user) ? needsBox(user->getResult(0)) : skipsDeadNeurons(user);
  });
}

Value ChainedNetwork::coarsened(ImplicitLocOpBuilder &builder, Value chain, Operation *layer,
                                int64_t stage) const {
  auto activation = dyn_cast_if_present<net::ActivationOp>(layer);
  auto linear = chain.getDefiningOp<abstract::LinearOp>();
  // Beside another path, symbols would leave that one's radius to grow, and soon be needed again.
  const bool mayTakeAll = isDeep() && activation && linear && meetings.contains(layer);
  return abstract::CoarsenOp::create(
      builder, chain.getType(), chain, mayTakeAll ? ValueRange(linear.getInputs()) : ValueRange(),
      activation ? activation.getFunction() : nullptr, stage, isDeep());
}

} // namespace approx
