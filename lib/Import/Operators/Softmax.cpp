// Softmax and its kin. Two classes need only a sigmoid or a softplus.
#include "Softmax.h"

#include "Elementwise.h"
#include "Filter.h"
#include "Maxima.h"
#include "Reductions.h"
#include "Table.h"

namespace approx::importer {
namespace {

// These work along axis 1 of [before, class, after, 1]. The last axis makes every site a single
// neuron, which leaves the arrangement to the layers around.

/// Each of two classes less the other, times `sign`.
Tensor leads(Emitter &emit, const Tensor &x, double sign) {
  Filter filter(2, 2);
  for (const int32_t at : {0, 1}) {
    filter.add(at, at, {sign});
    filter.add(at, 1 - at, {-sign});
  }
  return applyFilters(emit, x, {{1, filter}});
}

/// An engine takes no short form, and so rounds in other ways.
bool hasShortForm(const Emitter &emit, const Tensor &x) {
  return x.dims()[1] == 2 && !emit.rounding;
}

int64_t groupsIn(const Tensor &x) { return x.count() / x.dims()[1]; }

/// The elements of each line of classes in turn.
Indices linesOf(const Tensor &x) {
  const int64_t classes = x.dims()[1];
  const int64_t after = x.dims()[2];
  return stridedIndices({x.dims()[0], after, classes}, {classes * after, 1, after});
}

/// A constant's log-sum-exp in two parts: its largest class, and what the others add to that.
std::array<Tensor, 2> foldLogSumExp(Emitter &emit, const Tensor &x) {
  const Tensor top = maximaOver(emit, x, {{1, {countingUp(x.dims()[1])}}});
  const Tensor shares = emit.activate(emit.sum({{x}, {top, Tensor::scalar({-1})}}), "exp");
  return {top, emit.activate(reduceAxes(emit, shares, {1}, false), "log")};
}

Tensor logProbabilities(Emitter &emit, const Tensor &logits) {
  if (logits.isConstant()) {
    const auto [top, rest] = foldLogSumExp(emit, logits);
    return emit.sum({{logits}, {top, Tensor::scalar({-1})}, {rest, Tensor::scalar({-1})}});
  }
  if (hasShortForm(emit, logits))
    return negated(emit, emit.activate(leads(emit, logits, -1), "softplus"));
  return emit.logSoftmax(logits, linesOf(logits), groupsIn(logits));
}

/// What `Emitter::logSoftmax` would give for a constant whose groups follow one another.
Tensor foldLogSoftmax(Emitter &emit, const Tensor &x, llvm::ArrayRef<int32_t> groups, int64_t run) {
  std::vector<Tensor> parts;
  for (; !groups.empty(); groups = groups.drop_front(run)) {
    const Indices own = groups.take_front(run).take_while([](int32_t at) { return at >= 0; });
    parts.push_back(logProbabilities(emit, x.gathered({1, std::ssize(own), 1, 1}, own)));
  }
  return emit.pick(parts, x.dims(), countingUp(x.count()));
}

/// Leaves out the classes that are minus infinity, which get exactly 0.
Tensor maskedProbabilities(Emitter &emit, const Tensor &logits, const std::vector<bool> &isMasked) {
  Tensor finite = emit.withoutInfinities(logits);
  // Minus infinity plus an undefined score is undefined, and so is then its whole line.
  if (emit.isPartial(finite)) {
    const Tensor totals = reduceAxes(emit, finite, {1}, false);
    finite = emit.sum({{finite}, {emit.sum({{totals, Tensor::scalar({})}})}});
  }
  const auto zero = static_cast<int32_t>(llvm::count(isMasked, false));
  const Indices lines = linesOf(logits);
  Indices kept;
  Indices groups;
  Indices places(logits.count(), zero);
  for (int64_t first = 0; first < logits.count(); first += logits.dims()[1]) {
    for (const int32_t element : llvm::ArrayRef(lines).slice(first, logits.dims()[1]))
      if (!isMasked[element]) {
        groups.push_back(places[element] = static_cast<int32_t>(kept.size()));
        kept.push_back(element);
      }
    if (std::ssize(groups) == first)
      refuse("A mask makes all scores of one softmax minus infinity, so its result is a NaN.\n"
             "Leave one score of each row unmasked.");
    groups.resize(first + logits.dims()[1], -1);
  }
  const Tensor scores = emit.pick(finite, {zero}, kept);
  const Tensor logarithms = scores.isConstant()
                                ? foldLogSoftmax(emit, scores, groups, logits.dims()[1])
                                : emit.logSoftmax(scores, groups, groupsIn(logits));
  return emit.pick({emit.activate(logarithms, "exp"), Tensor::scalar({})}, logits.dims(), places);
}

Tensor probabilities(Emitter &emit, const Tensor &logits) {
  if (const std::vector<bool> isMasked = emit.minusInfinities(logits); !isMasked.empty())
    return maskedProbabilities(emit, logits, isMasked);
  if (hasShortForm(emit, logits))
    return emit.activate(leads(emit, logits, 1), "sigmoid");
  return emit.activate(logProbabilities(emit, logits), "exp");
}

using Scores = Tensor (*)(Emitter &, const Tensor &);

/// `x` has `before` rows of `classes` slices.
Tensor scoresOf(Emitter &emit, Scores function, const Tensor &x, int64_t before, int64_t classes) {
  const Tensor scores =
      function(emit, x.reshaped({before, classes, x.count() / before / classes, 1}))
          .reshaped(x.dims());
  if (classes == x.count() && emit.minusInfinities(x).empty())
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
  const Tensor lines = x.reshaped({before, classes, countOf(dims) / before, 1});
  if (x.isConstant()) {
    const auto [top, rest] = foldLogSumExp(emit, lines);
    return emit.sum({{top}, {rest}}).reshaped(dims);
  }
  return emit.logSumExp(lines, linesOf(lines), countOf(dims)).reshaped(dims);
}

std::vector<Operator> softmaxOperators() {
  return {
      {"LogSoftmax", alongClasses<logProbabilities>, Variables::First},
      {"Softmax", alongClasses<probabilities>, Variables::First},
  };
}

} // namespace approx::importer
