// Softmax, as a balanced tree of choices between two groups of classes. If the groups' logits have
// the log-sum-exps a and b, the first is chosen with the log-probability -softplus(b - a), and
// together they have the log-sum-exp a + softplus(b - a). A class's log-probability is the sum of
// those on its path, so no large numbers cancel in it and no exponential overflows.
#include "Softmax.h"

#include "Elementwise.h"
#include "Filter.h"
#include "Masks.h"
#include "Table.h"
#include "approx/Support/Rounding.h"

namespace approx::importer {
namespace {

// These work along axis 1 of [before, class, after, 1]. The last axis makes every site a single
// neuron, which leaves the arrangement to the layers around.

/// Classes 2k and 2k + 1 are rivals. An odd one at the end has none, and is left out.
Tensor leadsOfRivals(Emitter &emit, const Tensor &x, double sign) {
  const int64_t size = x.dims()[1];
  Filter leads(size, size - size % 2);
  for (int32_t at = 0; at < leads.map.outputs; ++at) {
    leads.add(at, at, {-sign});
    leads.add(at, at ^ 1, {sign});
  }
  return applyFilters(emit, x, {{1, leads}});
}

/// Element `i` is element `source(i)` of `x`, or zero if there is none.
Tensor spread(Emitter &emit, const Tensor &x, int64_t size,
              llvm::function_ref<int32_t(int32_t)> source) {
  Filter filter(x.dims()[1], size);
  for (int32_t at = 0; at < size; ++at)
    if (source(at) < filter.map.inputs)
      filter.add(at, source(at), {1});
  return applyFilters(emit, x, {{1, filter}});
}

struct Tree {
  /// The log-probability of each class's choice at each depth.
  std::vector<Scaled> path;
  Tensor logSumExp;
};

Tree growTree(Emitter &emit, Tensor groups) {
  const int64_t classes = groups.dims()[1];
  std::vector<Scaled> path;
  while (groups.dims()[1] > 1) {
    const Tensor losses = emit.activate(leadsOfRivals(emit, groups, 1), "softplus");
    const auto groupOf = [depth = path.size()](int32_t at) { return at >> depth; };
    path.push_back({spread(emit, losses, classes, groupOf), Tensor::scalar({-1})});
    const int64_t pairs = (groups.dims()[1] + 1) / 2;
    const auto firstOf = [](int32_t pair) { return 2 * pair; };
    groups =
        emit.sum({{spread(emit, groups, pairs, firstOf)}, {spread(emit, losses, pairs, firstOf)}});
  }
  return {path, groups};
}

Tensor logProbabilities(Emitter &emit, const Tensor &logits) {
  // Not a constant, since the logit may be undefined.
  if (logits.dims()[1] == 1)
    return scaledBy(emit, logits, {0});
  const Indices order = masksLast(logits, 1);
  if (order.empty())
    return emit.sum(growTree(emit, logits).path);
  return emit.sum(growTree(emit, logits.gathered(logits.dims(), order)).path)
      .gathered(logits.dims(), inverse(order));
}

Tensor probabilities(Emitter &emit, const Tensor &logits) {
  if (logits.dims()[1] == 2)
    return emit.activate(leadsOfRivals(emit, logits, -1), "sigmoid");
  // The clip changes no value, and keeps a loose bound from overflowing.
  return emit.activate(clipped(emit, logProbabilities(emit, logits), -kInfinity, 0), "exp");
}

using Scores = Tensor (*)(Emitter &, const Tensor &);

/// `x` has `before` rows of `classes` slices.
Tensor scoresOf(Emitter &emit, Scores function, const Tensor &x, int64_t before, int64_t classes) {
  const Tensor scores =
      function(emit, x.reshaped({before, classes, x.count() / before / classes, 1}))
          .reshaped(x.dims());
  if (classes == x.count())
    emit.noteLogits(scores, x);
  return scores;
}

/// Before opset 13, all axes from `axis` on count as one.
template <Scores Function>
Tensor alongClasses(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 1);
  const bool flattens = node.opset < 13;
  const int64_t axis = resolveAxis(node.integer("axis", flattens ? 1 : -1), x.rank());
  const int64_t before = countOf(llvm::ArrayRef(x.dims()).take_front(axis));
  const int64_t classes = flattens ? x.count() / before : x.dims()[axis];
  return scoresOf(node.emit, Function, x, before, classes);
}

} // namespace

Tensor softmax(Emitter &emit, const Tensor &logits) {
  const int64_t classes = logits.dims().back();
  return scoresOf(emit, probabilities, logits, logits.count() / classes, classes);
}

Tensor logSumExp(Emitter &emit, const Tensor &x, int64_t axis) {
  Dims dims = x.dims();
  const int64_t classes = std::exchange(dims[axis], 1);
  const int64_t before = countOf(llvm::ArrayRef(dims).take_front(axis));
  return growTree(emit,
                  withMasksLast(x, axis).reshaped({before, classes, countOf(dims) / before, 1}))
      .logSumExp.reshaped(dims);
}

std::vector<Operator> softmaxOperators() {
  return {
      {"LogSoftmax", alongClasses<logProbabilities>, Variables::First},
      {"Softmax", alongClasses<probabilities>, Variables::First},
  };
}

} // namespace approx::importer
