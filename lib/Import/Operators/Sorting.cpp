// Sorting, as rounds of exchanges that do not depend on the values: Batcher's odd-even merge sort.
// And the index of the greatest, as a count of comparisons.
#include "Discrete.h"
#include "Elementwise.h"
#include "Filter.h"
#include "Masks.h"
#include "Maxima.h"
#include "Steps.h"
#include "Table.h"

namespace approx::importer {
namespace {

constexpr int64_t kLongestAxis = 1024;

/// Pairs of positions, none of which occurs twice. The first of each is the earlier.
using Round = std::vector<std::pair<int32_t, int32_t>>;

/// Sorted runs of `run` elements are merged in pairs, by exchanges over ever shorter gaps.
std::vector<Round> roundsFor(int32_t size) {
  std::vector<Round> rounds;
  for (int32_t run = 1; run < size; run *= 2)
    for (int32_t gap = run; gap > 0; gap /= 2) {
      Round round;
      for (int32_t first = 0; first + gap < size; ++first) {
        const bool leads = first / gap % 2 == (gap == run ? 0 : 1);
        if (leads && first / (2 * run) == (first + gap) / (2 * run))
          round.emplace_back(first, first + gap);
      }
      if (!round.empty())
        rounds.push_back(std::move(round));
    }
  return rounds;
}

/// With d = relu(b - a), the greater of the two is a + d and the lesser is b - d. `sign` is 1 to
/// put the greater first, and -1 for the lesser.
Tensor exchanged(Emitter &emit, const Tensor &x, int64_t axis, const Round &round, double sign) {
  Filter leads(x.dims()[axis], std::ssize(round));
  Filter moves(std::ssize(round), x.dims()[axis]);
  for (const auto [index, pair] : llvm::enumerate(round)) {
    leads.add(index, pair.first, {-sign});
    leads.add(index, pair.second, {sign});
    moves.add(pair.first, index, {sign});
    moves.add(pair.second, index, {-sign});
  }
  const Tensor gaps = emit.activate(applyFilters(emit, x, {{axis, leads}}), "relu");
  return emit.sum({{x}, {applyFilters(emit, gaps, {{axis, moves}})}});
}

/// Sorting moves no element further than the largest error among them does.
Tensor sortedConstant(const Tensor &x, int64_t axis, double sign) {
  const Tensor rows = x.withAxisMoved(axis, x.rank() - 1);
  const int64_t size = x.dims()[axis];
  Reals result;
  for (int64_t first = 0; first < rows.count(); first += size) {
    std::vector<double> values;
    double error = 0;
    for (int64_t at = first; at < first + size; ++at) {
      values.push_back(rows.elements()[at].value);
      error = std::max(error, rows.elements()[at].error);
    }
    llvm::sort(values, [&](double a, double b) { return sign * a > sign * b; });
    for (const double value : values)
      result.append({value, error});
  }
  return Tensor::constant(x.type(), rows.dims(), result).withAxisMoved(x.rank() - 1, axis);
}

Tensor sorted(Emitter &emit, Tensor x, int64_t axis, double sign) {
  const int64_t size = x.dims()[axis];
  if (x.isConstant())
    return sortedConstant(x, axis, sign);
  if (size > kLongestAxis)
    refuse("It sorts {0} elements, and the limit is {1}.", size, kLongestAxis);
  for (const Round &round : roundsFor(static_cast<int32_t>(size)))
    x = exchanged(emit, x, axis, round, sign);
  return x;
}

Tensor topK(Node &node) {
  Emitter &emit = node.emit;
  const Tensor &x = node.inputWithAxes(0, 1);
  const int64_t axis = resolveAxis(node.integer("axis", -1), x.rank());
  const int64_t size = x.dims()[axis];
  const int64_t kept = node.opset < 10 ? node.attribute<int64_t>("k") : node.soleInteger(1);
  if (kept < 1 || kept > size)
    refuse("It asks for {0} of {1} elements.", kept, size);
  if (!node.flag("sorted", true) && kept > 1)
    refuse("It leaves the order of its results open. Export it with sorted=True.");
  const double sign = node.flag("largest", true) ? 1 : -1;
  // A maximum is cheaper, and intervals lose nothing in it.
  if (kept == 1 && !x.isConstant())
    return scaledBy(emit, maximaOver(emit, scaledBy(emit, x, {sign}), {{axis, {countingUp(size)}}}),
                    {sign});
  for (const double either : {-1, 1})
    requireNoMask(x, either);
  return applyFilters(emit, sorted(emit, x, axis, sign),
                      {{axis, Filter::copying(size, countingUp(kept))}});
}

/// Refuses a row on whose winner engines may differ.
Tensor winnersOfConstant(const Tensor &rows, double sign, bool takesLast) {
  const int64_t size = rows.dims().back();
  const auto beats = [&](Real a, Real b) {
    if (!rows.type().isFloat())
      return sign > 0 ? wholeOf(a) > wholeOf(b) : wholeOf(a) < wholeOf(b);
    return agreed(a - b, [&](double lead) { return sign * lead > 0 ? 1 : 0; }).value > 0;
  };
  Dims winners(rows.count() / size);
  for (auto [row, winner] : llvm::enumerate(winners))
    for (int64_t at = 1; at < size; ++at) {
      const Real best = rows.elements()[row * size + winner];
      const Real next = rows.elements()[row * size + at];
      winner = (takesLast ? !beats(best, next) : beats(next, best)) ? at : winner;
    }
  return Tensor::integers(winners);
}

/// The winner is at least k where the greatest from k on beats the greatest before k.
Tensor winners(Emitter &emit, const Tensor &rows, bool takesLast) {
  const int64_t size = rows.dims().back();
  if (size > kLongestAxis)
    refuse("It ranks {0} elements, and the limit is {1}.", size, kLongestAxis);
  if (size == 1)
    return scaledBy(emit, rows, {0});
  Groups heads;
  Groups tails;
  Filter total(size - 1, 1);
  for (int32_t cut = 1; cut < size; ++cut) {
    heads.push_back(countingUp(cut));
    tails.push_back(stridedIndices({size - cut}, {-1}, size - 1));
    total.add(0, cut - 1, {1});
  }
  const Tensor before = maximaOver(emit, rows, {{1, heads}}).withType(rows.type());
  const Tensor after = maximaOver(emit, rows, {{1, tails}}).withType(rows.type());
  const Tensor isLater =
      takesLast ? isFalse(emit, isGreater(emit, before, after)) : isGreater(emit, after, before);
  return applyFilters(emit, isLater, {{1, total}});
}

/// `Sign` is 1 for the greatest, and -1 for the least.
template <int Sign>
Tensor indexOfExtreme(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 1);
  const int64_t axis = resolveAxis(node.integer("axis", 0), x.rank());
  const bool takesLast = node.flag("select_last_index");
  Dims dims = x.dims();
  const int64_t size = std::exchange(dims[axis], 1);
  if (!node.flag("keepdims", true))
    dims.erase(dims.begin() + axis);
  // Logits have the order of their softmax, and tighter bounds.
  const Tensor scores = x.isConstant() ? x : node.emit.logitsOf(x).value_or(x).withType(x.type());
  const Tensor rows = (x.isConstant() ? x.stored() : scores)
                          .withAxisMoved(axis, -1)
                          .reshaped({x.count() / size, size});
  const Tensor result =
      x.isConstant()
          ? winnersOfConstant(rows, Sign, takesLast)
          : winners(node.emit, scaledBy(node.emit, rows, {Sign}).withType(x.type()), takesLast);
  return result.reshaped(dims).withType(kInt64);
}

} // namespace

std::vector<Operator> sortingOperators() {
  return {{"ArgMax", indexOfExtreme<1>, Variables::First},
          {"ArgMin", indexOfExtreme<-1>, Variables::First},
          {"TopK", topK, Variables::First, "Sorted, and without the output of indices"}};
}

} // namespace approx::importer
