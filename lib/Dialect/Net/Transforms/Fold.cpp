// `--net-fold`. One of two merged terms is always a selection, so each new weight is a single
// product, whose error is relative and fits in `slack`.
#include "Bias.h"
#include "Remap.h"
#include "approx/Dialect/Net/Depth.h"
#include "approx/Dialect/Net/Passes.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx::net {
namespace {

/// A fold saves a pass over a whole value, which is worth a little more work on edges.
constexpr double kMostCostGrowth = 1.25;

/// A scale that differs between pixels would give each edge of a convolution its own matrix.
constexpr int64_t kMostWeightGrowth = 2;
constexpr int64_t kFewWeights = 4096;

int64_t costOf(ArrayRef<Summand> summands) {
  int64_t cost = 0;
  for (auto [input, term] : summands)
    cost +=
        edgeCount(term) * edgeCost(term.inputChannels(), term.outputChannels(), term.isDiagonal());
  return cost;
}

/// `outer` after `inner`, where `outer` gives a value of shape `result`; or null. Only a
/// selection is repeated, so `inner` must be one unless `isSoleUse`.
TermAttr compose(Summand outer, Summand inner, Shape result, bool isSoleUse) {
  const Shape input = shapeOf(inner.input);
  const Shape middle = shapeOf(outer.input);
  const int64_t mostWeights =
      kFewWeights + kMostWeightGrowth * (outer.term.getMatrices().getNumElements() +
                                         inner.term.getMatrices().getNumElements());
  if (const auto reads = asSelection(inner.term, input, middle))
    return remap(outer.term, *reads, NeuronMap::identity(result), mostWeights);
  const auto reads = isSoleUse ? asSelection(outer.term, middle, result) : std::nullopt;
  const auto writes = reads ? reads->reversed(result) : std::nullopt;
  return writes ? remap(inner.term, NeuronMap::identity(input), *writes, mostWeights) : TermAttr();
}

/// Makes `op` read the inputs of the linear op that gives its input `index`, if that pays.
LogicalResult absorbProducer(LinearOp op, size_t index, bool mayRound) {
  Summands summands = summandsOf(op);
  const Summand outer = summands[index];
  auto producer = outer.input.getDefiningOp<LinearOp>();
  if (!producer)
    return failure();
  const bool isSoleUse = producer->hasOneUse();
  Summands composed = summandsOf(producer);
  const int64_t savedCost = costOf(outer) + (isSoleUse ? costOf(composed) : 0);
  for (Summand &inner : composed) {
    const bool mustBeExact =
        !mayRound && inner.term.relativeError() + outer.term.relativeError() == 0;
    inner.term = compose(outer, inner, shapeOf(op), isSoleUse);
    if (!inner.term || (mustBeExact && inner.term.relativeError() > 0))
      return failure();
  }
  Bias bias = readBias(op);
  if (costOf(composed) > kMostCostGrowth * savedCost ||
      failed(addImage(outer.term, readBias(producer), bias)) ||
      (!mayRound && llvm::any_of(bias, [](Ball ball) { return ball.radius > 0; })))
    return failure();

  summands.insert(summands.erase(summands.begin() + index), composed.begin(), composed.end());
  setSummands(op, std::move(summands));
  writeBias(op, bias);
  if (producer->use_empty())
    producer.erase();
  return success();
}

bool isIdentity(LinearOp op) {
  if (op.getInputs().size() != 1 || hasBias(op))
    return false;
  const auto [input, term] = summandsOf(op).front();
  const auto reads = asSelection(term, shapeOf(input), shapeOf(op));
  return reads && reads->isIdentity(shapeOf(op));
}

void simplify(LinearOp op, bool mayRound) {
  writeBias(op, readBias(op));
  // An identity is dropped as it is, whatever the number of its producer's uses.
  for (size_t index = 0; index < op.getInputs().size() && !isIdentity(op);)
    if (failed(absorbProducer(op, index, mayRound)))
      ++index;
}

bool copiesItsInput(Operation &op) {
  if (auto linear = dyn_cast<LinearOp>(op))
    return isIdentity(linear);
  return isRelu(&op) && isRelu(op.getOperand(0).getDefiningOp());
}

struct FoldPass : PassWrapper<FoldPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FoldPass)

  StringRef getArgument() const override { return "net-fold"; }
  StringRef getDescription() const override {
    return "Merge scales, shifts and selections into the linear ops next to them";
  }

  void runOnOperation() override {
    for (Block &block : getOperation()) {
      eraseDeadOps(block);
      for (Operation &op : llvm::make_early_inc_range(block)) {
        if (auto linear = dyn_cast<LinearOp>(op))
          simplify(linear, /*mayRound=*/!getOperation().getName().ends_with(kUnfolded));
        if (copiesItsInput(op)) {
          op.getResult(0).replaceAllUsesWith(op.getOperand(0));
          op.erase();
        }
      }
      eraseDeadOps(block);
    }
  }
};

} // namespace

std::unique_ptr<Pass> createFoldPass() { return std::make_unique<FoldPass>(); }

} // namespace approx::net
