#include "approx/Dialect/Net/Depth.h"

using namespace mlir;

namespace approx::net {
namespace {

// In bits of estimated growth. float64 has 53, and a layer's own sums take about 9 of them.
constexpr double kLongRun = 48;
constexpr double kHarmless = 20;

double growthThrough(OpOperand &use) {
  auto linear = dyn_cast<LinearOp>(use.getOwner());
  if (!linear)
    return 0;
  const auto term = cast<TermAttr>(linear.getTerms()[use.getOperandNumber()]);
  const int64_t edges = term.fanIn().empty() ? 1 : *llvm::max_element(term.fanIn());
  return std::log2(edges * (term.isDiagonal() ? 1 : term.inputChannels())) / 2;
}

} // namespace

DenseSet<Operation *> findDeepLayers(Block &network,
                                     function_ref<bool(ActivationAttr)> isStraight) {
  const auto layers = llvm::filter_to_vector(llvm::make_pointer_range(network), [&](Operation *op) {
    auto activation = dyn_cast<ActivationOp>(op);
    return activation ? isStraight(activation.getFunction()) : isa<LinearOp, ReorderOp>(op);
  });
  DenseMap<Value, double> after;
  for (Operation *layer : llvm::reverse(layers))
    for (OpOperand &use : layer->getOpOperands()) {
      const double growth = growthThrough(use) + after.lookup(layer->getResult(0));
      after[use.get()] = std::max(after.lookup(use.get()), growth);
    }
  DenseMap<Value, double> before;
  DenseSet<Operation *> deep;
  for (Operation *layer : layers) {
    double growth = 0;
    for (OpOperand &use : layer->getOpOperands())
      growth = std::max(growth, before.lookup(use.get()) + growthThrough(use));
    before[layer->getResult(0)] = growth;
    const double later = after.lookup(layer->getResult(0));
    if (later > kHarmless && growth + later > kLongRun)
      deep.insert(layer);
  }
  // A curve rounds its result only once, so what comes before it had better be precise too.
  DenseSet<Value> feeding;
  for (Operation &op : llvm::reverse(network)) {
    if (!deep.contains(&op) && (op.getNumResults() == 0 || !feeding.contains(op.getResult(0))))
      continue;
    feeding.insert_range(op.getOperands());
    if (isa<LinearOp>(op))
      deep.insert(&op);
  }
  return deep;
}

} // namespace approx::net
