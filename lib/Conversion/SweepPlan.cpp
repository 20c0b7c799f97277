#include "SweepPlan.h"

#include "approx/Activations/Activation.h"
#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Dialect/Net/Depth.h"
#include "approx/Dialect/Net/Selection.h"
#include "approx/module.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;

namespace approx {
namespace {

Places placesOf(const Network &network, function_ref<bool(Operation *)> hasPlace) {
  Places places;
  for (Operation *layer : llvm::make_filter_range(network.layers, hasPlace))
    places.starts[layer] =
        std::exchange(places.size, places.size + net::shapeOf(layer->getResult(0)).neurons());
  return places;
}

} // namespace

DenseSet<Operation *> findMeetings(const Network &network) {
  DenseSet<Operation *> meetings;
  DenseSet<Value> pending;
  for (Operation *layer : llvm::reverse(network.layers)) {
    pending.erase(layer->getResult(0));
    if (pending.empty())
      meetings.insert(layer);
    pending.insert_range(layer->getOperands());
  }
  return meetings;
}

int64_t multiplyAddsOf(ArrayRef<Operation *> layers) {
  int64_t work = 0;
  for (Operation *layer : llvm::make_filter_range(layers, net::hasTerms))
    work += kernel::multiplyAdds(net::termsOf(layer));
  return work;
}

Places Places::ofBoxes(const Network &network) { return placesOf(network, net::hasTerms); }

Places Places::ofSlots(const Network &network) {
  return placesOf(
      network, [](Operation *layer) { return isa<net::ActivationOp>(layer) || isFactor(layer); });
}

bool isFactor(Operation *layer) { return llvm::any_of(layer->getUsers(), net::hasPartials); }

bool passesBoxOn(Operation *layer) {
  constexpr int64_t kMostParts = 4; // As many as an LSTM has gates.
  auto linear = dyn_cast<net::LinearOp>(layer);
  return linear && net::onlySelects(linear) &&
         net::shapeOf(layer->getOperand(0)).neurons() <=
             kMostParts * net::shapeOf(linear).neurons();
}

DenseSet<Value> findWantedWhole(const Network &network) {
  DenseSet<Value> wanted;
  for (Operation *layer : llvm::reverse(network.layers)) {
    const bool isWanted = wanted.contains(layer->getResult(0));
    Operation *source =
        layer->getNumOperands() > 0 ? layer->getOperand(0).getDefiningOp() : nullptr;
    if (net::hasPartials(layer) || (isWanted && passesBoxOn(layer)) ||
        (isNeuronwise(layer) && (isWanted || (source && isNeuronwise(source)))))
      wanted.insert_range(layer->getOperands());
  }
  return wanted;
}

Screening::Screening(const Network &network) {
  constexpr int64_t kLargeWork = int64_t{1} << 22;
  constexpr int64_t kFirstCheckpoint = 3;
  constexpr int64_t kLayersApart = 4;
  const auto mixes = [](Operation *layer) {
    auto linear = dyn_cast<net::LinearOp>(layer);
    return linear && llvm::any_of(linear.getTerms().getAsRange<net::TermAttr>(),
                                  [](net::TermAttr term) { return !term.isDiagonal(); });
  };
  const bool isDeep =
      !net::findDeepLayers(*Value(network.input).getParentBlock(), isStraight).empty();
  if ((!isDeep && multiplyAddsOf(network.layers) < kLargeWork) ||
      llvm::any_of(network.layers, net::isElementwiseProduct))
    return;
  const DenseSet<Operation *> meetings = findMeetings(network);
  const int64_t total = llvm::count_if(network.layers, mixes);
  int64_t mixed = 0;
  int64_t nextCheckpoint = kFirstCheckpoint;
  for (Operation *layer : network.layers) {
    mixed += mixes(layer);
    auto activation = dyn_cast<net::ActivationOp>(layer);
    // Up to the second layer, intervals begin from exact ones and are seldom far out.
    if (!activation || !isStraight(activation.getFunction()) || mixed <= 2)
      continue;
    screened.insert(activation.getInput());
    if (meetings.contains(layer) && mixed >= nextCheckpoint && total - mixed >= kLayersApart) {
      checkpoints.insert(layer);
      nextCheckpoint = mixed + kLayersApart;
    }
  }
}

bool affordsTighteningHiddenLayers(const Network &network) {
  constexpr size_t kSpareSteps = 500;
  constexpr size_t kStepsForLayer = 6;
  const DenseSet<Operation *> meetings = findMeetings(network);
  const DenseSet<Value> wanted = findWantedWhole(network);
  size_t steps = 0;
  for (Operation *start : network.layers) {
    if (!net::hasTerms(start) ||
        (!wanted.contains(start->getResult(0)) && llvm::none_of(start->getUsers(), isNeuronwise)))
      continue;
    llvm::SetVector<Operation *> reached;
    reached.insert(start);
    for (size_t next = 0; next < reached.size(); ++next)
      for (const Value input : reached[next]->getOperands())
        if (input != network.input && !meetings.contains(input.getDefiningOp()))
          reached.insert(input.getDefiningOp());
    steps += reached.size();
    if (steps > kSpareSteps + kStepsForLayer * network.layers.size())
      return false;
  }
  return true;
}

bool affordsTuningHiddenLayers(const Network &network) {
  constexpr double kMostWorkInPass = 1e11;
  constexpr double kWorkForNeuron = 40; // Listing, clearing and scanning it, in multiply-adds.
  double work = 0;
  double pass = 0;
  for (Operation *layer : network.layers) {
    const auto neurons = static_cast<double>(net::shapeOf(layer->getResult(0)).neurons());
    if (net::hasTerms(layer))
      work += static_cast<double>(kernel::multiplyAdds(net::termsOf(layer)));
    if (!net::hasTerms(layer) || isFactor(layer))
      pass += work * neurons;
    work += kWorkForNeuron * neurons;
  }
  return pass <= kMostWorkInPass;
}

bool gainsFromZonotope(const Network &network) {
  return (network.inputSize() <= APPROX_FEW_INPUTS || !affordsTighteningHiddenLayers(network)) &&
         llvm::none_of(network.layers, llvm::IsaPred<net::ScaleOp, net::GivenOp>);
}

} // namespace approx
