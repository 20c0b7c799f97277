// `--net-pair`. Each rewrite is an identity for any two values of one shape, so a poor choice of
// pairs costs tightness and never soundness.
#include "Bias.h"
#include "TermSum.h"
#include "approx/Dialect/Net/Paired.h"
#include "approx/Dialect/Net/Passes.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx::net {
namespace {

/// Two terms are a pair if their difference has at most this share of their weights' sizes. For
/// weights that were drawn independently it is 0.7.
constexpr double kMostLeft = 0.25;

bool repeatsEdges(TermAttr term) { return splitRepeatedEdges(term).size() > 1; }

class Pairing {
public:
  explicit Pairing(LinearOp last) : last(last), builder(last) {}

  // Each returns whether any layer has a pair.

  bool subtract() {
    const Summands summands = summandsOf(last);
    const size_t half = summands.size() / 2;
    setSum(last, ArrayRef(summands).take_front(half), 1, ArrayRef(summands).drop_front(half));
    return hasPairs;
  }

  /// The second network's W y becomes W x + W (y - x), so a row on both networks' outputs can
  /// cancel on x.
  bool compare() {
    Summands summands = summandsOf(last);
    const size_t half = summands.size() / 2;
    for (size_t index = 0; index < half; ++index) {
      const Value x = summands[index].input;
      const auto [y, term] = summands[half + index];
      if (x == y || x.getType() != y.getType())
        continue;
      summands[half + index].input = x;
      summands.push_back({differenceOf(y, x), term});
    }
    setSummands(last, std::move(summands));
    return hasPairs;
  }

private:
  /// Makes `op` the sum of `first` and `sign` times `second`. A pair of summands V x and W y
  /// becomes V (x - y) + (V + sign W) y.
  void setSum(LinearOp op, ArrayRef<Summand> first, double sign, ArrayRef<Summand> second) {
    Summands sum;
    Summands unpaired(second);
    for (const Summand &summand : first) {
      auto *const partner = partnerOf(summand, sign, unpaired);
      if (partner == unpaired.end()) {
        sum.push_back(summand);
        continue;
      }
      hasPairs = true;
      if (summand.input != partner->input)
        sum.push_back({differenceOf(summand.input, partner->input), summand.term});
      for (const TermAttr term : sumOf(summand.term, sign, partner->term))
        sum.push_back({partner->input, term});
      unpaired.erase(partner);
    }
    for (const auto [input, term] : unpaired)
      sum.push_back({input, sign > 0 ? term : term.negated()});
    if (sum.empty())
      sum.push_back({first.front().input, zeroLike(first.front().term)});
    setSummands(op, std::move(sum));
  }

  /// The nearest of the `others` that is near enough, or their end.
  static Summand *partnerOf(Summand summand, double sign, Summands &others) {
    Summand *nearest = others.end();
    double least = kMostLeft;
    for (Summand &other : others) {
      if (other.input.getType() != summand.input.getType() || repeatsEdges(other.term) ||
          repeatsEdges(summand.term))
        continue;
      const double left = shareLeft(summand.term, sign, other.term);
      if (left < least) {
        least = left;
        nearest = &other;
      }
    }
    return nearest;
  }

  /// x - y.
  Value differenceOf(Value x, Value y) {
    if (const Value made = differences.lookup({x, y}))
      return made;
    auto first = x.getDefiningOp<ActivationOp>();
    auto second = y.getDefiningOp<ActivationOp>();
    const Value difference = first && second && first.getFunction() == second.getFunction()
                                 ? ofActivations(first, second)
                                 : ofSums(x, y);
    return differences[{x, y}] = difference;
  }

  Value ofActivations(ActivationOp first, ActivationOp second) {
    const Value change = differenceOf(first.getInput(), second.getInput());
    return DifferenceOp::create(builder, first.getLoc(), first.getType(), first, second,
                                first.getInput(), second.getInput(), change);
  }

  /// A value that is no linear layer's, or whose partner is not, counts as the sum of only itself.
  Value ofSums(Value x, Value y) {
    const TermAttr copy = TermAttr::identity(builder.getContext(), shapeOf(x));
    auto op = LinearOp::create(builder, x.getLoc(), x.getType(), ValueRange{x, y},
                               builder.getArrayAttr({copy, copy.negated()}), nullptr, nullptr);
    auto first = x.getDefiningOp<LinearOp>();
    auto second = y.getDefiningOp<LinearOp>();
    if (!first || !second)
      return op;
    Bias bias = readBias(first);
    if (failed(addImage(copy.negated(), readBias(second), bias)))
      return op;
    writeBias(op, bias);
    setSum(op, summandsOf(first), -1, summandsOf(second));
    op->moveBefore(last); // After the differences that it reads.
    return op;
  }

  LinearOp last;
  OpBuilder builder;
  DenseMap<std::pair<Value, Value>, Value> differences;
  bool hasPairs = false;
};

/// The twin reads x - y and y where the network read x, which may be as large as both together.
void halveLimit(ModuleOp module) {
  if (const std::optional<double> limit = limitAround(module))
    module->setAttr(kLimit, Builder(module).getF64FloatAttr(*limit / 2));
}

void addTwinOf(func::FuncOp network) {
  func::FuncOp twin = network.clone();
  Value output = twin.front().getTerminator()->getOperand(0);
  if (auto reorder = output.getDefiningOp<ReorderOp>())
    output = reorder.getInput();
  auto last = output.getDefiningOp<LinearOp>();
  const auto pair = network->hasAttr(kSubtracts) ? &Pairing::subtract : &Pairing::compare;
  if (!last || !(Pairing(last).*pair)())
    return twin.erase();
  eraseDeadOps(twin.front());
  twin.setName((network.getName() + kPaired).str());
  twin->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  network->getBlock()->push_back(twin);
  halveLimit(network->getParentOfType<ModuleOp>());
}

struct PairPass : PassWrapper<PairPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PairPass)

  StringRef getArgument() const override { return "net-pair"; }
  StringRef getDescription() const override {
    return "Give a function of two networks a twin that subtracts them layer by layer";
  }

  void runOnOperation() override {
    erasePairedTwins(getOperation());
    for (auto network : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if ((network->hasAttr(kSubtracts) || network->hasAttr(kCompares)) && !network.isExternal() &&
          network.getNumResults() == 1)
        addTwinOf(network);
  }
};

} // namespace

void erasePairedTwins(ModuleOp module) {
  for (auto twin : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (twin.getName().ends_with(kPaired))
      twin.erase();
}

std::unique_ptr<Pass> createPairPass() { return std::make_unique<PairPass>(); }

} // namespace approx::net
