#include "approx/Dialect/Net/Maximum.h"

#include "Remap.h"
#include "approx/Dialect/Weights/Weights.h"

#include <llvm/ADT/MapVector.h>

using namespace mlir;

namespace approx::net {
namespace {

/// A neuron of some value, or none.
using Source = std::pair<Value, int32_t>;
using Sources = std::vector<Source>;

/// What each neuron of a sum adds, and what it subtracts.
struct Difference {
  Sources added;
  Sources subtracted;
};

/// There is none unless each weight is exactly 1 or -1, and no neuron has two of one sign.
std::optional<Difference> asDifference(ArrayRef<Summand> summands, Shape shape) {
  Difference difference{Sources(shape.neurons()), Sources(shape.neurons())};
  for (const Summand &summand : summands) {
    const auto include = [&](Weight weight) {
      Source &place = (weight.value > 0 ? difference.added : difference.subtracted)[weight.output];
      return std::abs(weight.value) == 1 &&
             !std::exchange(place, {summand.input, weight.input}).first;
    };
    if (summand.term.relativeError() != 0 || !weights::isKnown(summand.term.getMatrices()) ||
        !allWeights(summand.term, shapeOf(summand.input), shape, 2, include))
      return std::nullopt;
  }
  return difference;
}

/// The linear op under a ReLU, or null.
LinearOp leadOf(Value value) {
  Operation *op = value.getDefiningOp();
  return isRelu(op) ? op->getOperand(0).getDefiningOp<LinearOp>() : nullptr;
}

Copies copiesOf(const Sources &sources, LinearOp op) {
  llvm::MapVector<Value, NeuronMap> reads;
  for (auto [neuron, source] : llvm::enumerate(sources)) {
    if (!reads.contains(source.first))
      reads.insert({source.first, {shapeOf(source.first), std::vector(sources.size(), kNoNeuron)}});
    reads.find(source.first)->second.neurons[neuron] = source.second;
  }
  Copies copies;
  SmallVector<Attribute> terms;
  for (const auto &[input, neurons] : reads) {
    copies.inputs.push_back(input);
    terms.push_back(remap(TermAttr::identity(op.getContext(), shapeOf(op)), neurons,
                          NeuronMap::identity(shapeOf(op)), std::numeric_limits<int64_t>::max()));
  }
  copies.terms = ArrayAttr::get(op.getContext(), terms);
  return copies;
}

bool isMissing(const Source &source) { return !source.first; }

} // namespace

std::optional<std::array<Copies, 2>> asMaximum(LinearOp op) {
  const Summands summands = summandsOf(op);
  LinearOp lead = leadOf(summands.back().input);
  if (summands.size() < 2 || !lead || hasBias(op) || hasBias(lead))
    return std::nullopt;
  const auto firsts = asDifference(ArrayRef(summands).drop_back(), shapeOf(op));
  const auto gains = asDifference(summands.back(), shapeOf(op));
  const auto leads = asDifference(summandsOf(lead), shapeOf(lead));
  if (!firsts || !gains || !leads || !llvm::all_of(firsts->subtracted, isMissing) ||
      !llvm::all_of(gains->subtracted, isMissing) || llvm::any_of(firsts->added, isMissing))
    return std::nullopt;
  Sources seconds = firsts->added;
  for (auto [second, gain] : llvm::zip(seconds, gains->added)) {
    if (isMissing(gain))
      continue;
    if (leads->subtracted[gain.second] != second || isMissing(leads->added[gain.second]))
      return std::nullopt;
    second = leads->added[gain.second];
  }
  return std::array{copiesOf(firsts->added, op), copiesOf(seconds, op)};
}

} // namespace approx::net
