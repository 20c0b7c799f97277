#include "Terms.h"

#include "approx/Dialect/Net/Selection.h"
#include "approx/Dialect/Weights/Weights.h"
#include "approx/Support/Table.h"

#include <numeric>

using namespace mlir;

namespace approx::net {
namespace {

/// Stops at one more than `perOutput` allows, so that a full matrix is hardly read.
std::vector<Weight> firstNonZeros(TermAttr term, int64_t matrix, int64_t perOutput) {
  const Table table(term.getMatrices());
  const bool isDiagonal = term.isDiagonal();
  const int64_t outputs = term.outputChannels();
  const int64_t size = isDiagonal ? outputs : term.inputChannels() * outputs;
  std::vector<Weight> weights;
  for (int64_t at = 0; at < size && std::ssize(weights) <= perOutput * outputs; ++at)
    if (const double value = table[matrix * size + at]; value != 0)
      weights.push_back({static_cast<int32_t>(isDiagonal ? at : at / outputs),
                         static_cast<int32_t>(at % outputs), value});
  return weights;
}

} // namespace

NeuronMap NeuronMap::identity(Shape shape) {
  std::vector<int32_t> neurons(shape.neurons());
  std::iota(neurons.begin(), neurons.end(), 0);
  return {shape, std::move(neurons)};
}

bool NeuronMap::isIdentity(Shape from) const {
  return shape == from && slack == 0 && llvm::equal(neurons, llvm::seq(from.neurons())) &&
         llvm::all_of(scales, [](double scale) { return scale == 1; });
}

std::optional<NeuronMap> NeuronMap::reversed(Shape from) const {
  NeuronMap back{from, std::vector<int32_t>(shape.neurons(), kNoNeuron)};
  back.slack = slack;
  for (auto [source, target] : llvm::enumerate(neurons)) {
    if (target == kNoNeuron)
      continue;
    if (back.neurons[target] != kNoNeuron)
      return std::nullopt;
    back.neurons[target] = source;
    back.scales[target] = scales[source];
  }
  return back;
}

bool allWeights(TermAttr term, Shape input, Shape output, int64_t perOutput,
                function_ref<bool(Weight)> accept) {
  DenseMap<int32_t, std::vector<Weight>> nonZeros;
  for (const Edge &edge : term.edgeList()) {
    auto [entry, isNew] = nonZeros.try_emplace(edge.matrix);
    if (isNew)
      entry->second = firstNonZeros(term, edge.matrix, perOutput);
    if (std::ssize(entry->second) > perOutput * output.channels)
      return false;
    for (Weight weight : entry->second) {
      weight.input += static_cast<int32_t>(edge.input * input.channels);
      weight.output += static_cast<int32_t>(edge.output * output.channels);
      if (!accept(weight))
        return false;
    }
  }
  return true;
}

std::optional<NeuronMap> asSelection(TermAttr term, Shape input, Shape output) {
  NeuronMap reads{input, std::vector<int32_t>(output.neurons(), kNoNeuron)};
  reads.slack = term.relativeError();
  const bool selects = allWeights(term, input, output, 1, [&](Weight weight) {
    reads.scales[weight.output] = weight.value;
    return std::exchange(reads.neurons[weight.output], weight.input) == kNoNeuron;
  });
  return selects ? std::optional(std::move(reads)) : std::nullopt;
}

SmallVector<TermAttr> splitRepeatedEdges(TermAttr term) {
  std::vector<Edge> edges = term.edgeList();
  const auto sites = [](const Edge &edge) { return std::pair(edge.output, edge.input); };
  llvm::stable_sort(edges, [&](const Edge &a, const Edge &b) { return sites(a) < sites(b); });
  std::vector<std::vector<Edge>> layers;
  size_t repeat = 0;
  for (auto [index, edge] : llvm::enumerate(edges)) {
    repeat = index > 0 && sites(edges[index - 1]) == sites(edge) ? repeat + 1 : 0;
    if (repeat == layers.size())
      layers.emplace_back();
    layers[repeat].push_back(edge);
  }
  if (layers.size() <= 1)
    return {term};
  return llvm::map_to_vector(layers, [&](const std::vector<Edge> &layer) {
    return makeTerm(layer, term.getMatrices(), term.relativeError());
  });
}

TermAttr zeroLike(TermAttr term) {
  auto shape = llvm::to_vector(term.getMatrices().getShapedType().getShape());
  shape.front() = 1;
  const std::vector<double> zeros(ShapedType::getNumElements(shape));
  return makeTerm({{0, 0, 0}}, makeWeights(term.getContext(), shape, zeros));
}

int64_t edgeCount(TermAttr term) { return term.getEdges().getShapedType().getDimSize(0); }

int64_t edgeCost(int64_t inputChannels, int64_t outputChannels, bool isDiagonal) {
  constexpr int64_t kOverhead = 6;
  return kOverhead + (isDiagonal ? 1 : inputChannels) * ((outputChannels + kLanes - 1) / kLanes);
}

Summands summandsOf(LinearOp op) {
  Summands summands;
  for (auto [input, term] : llvm::zip(op.getInputs(), op.getTerms().getAsRange<TermAttr>()))
    summands.push_back({input, term});
  return summands;
}

void setSummands(LinearOp op, Summands summands) {
  const Summand first = summands.front();
  llvm::erase_if(summands, [](const Summand &summand) { return edgeCount(summand.term) == 0; });
  if (summands.empty())
    summands.push_back({first.input, zeroLike(first.term)});
  SmallVector<Value> inputs;
  SmallVector<Attribute> terms;
  for (auto [input, term] : summands) {
    inputs.push_back(input);
    terms.push_back(term);
  }
  op.getInputsMutable().assign(inputs);
  op.setTermsAttr(ArrayAttr::get(op.getContext(), terms));
}

bool onlySelects(LinearOp op) {
  const auto [input, term] = summandsOf(op).front();
  if (op.getInputs().size() != 1)
    return false;
  if (term.isDiagonal() || term.inputChannels() == 1)
    return llvm::all_of(term.fanIn(), [](int32_t edges) { return edges <= 1; });
  return weights::isKnown(term.getMatrices()) && asSelection(term, shapeOf(input), shapeOf(op));
}

bool hasBias(LinearOp op) { return op.getBias() || op.getBiasRadius(); }

bool isRelu(Operation *op) {
  auto activation = dyn_cast_if_present<ActivationOp>(op);
  return activation && activation.getFunction().getFunction() == "relu";
}

void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

} // namespace approx::net
