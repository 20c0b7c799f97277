// Sorting, as rounds of exchanges that do not depend on the values: Batcher's odd-even merge sort.
#include "Filter.h"
#include "Table.h"

namespace approx::importer {
namespace {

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

Tensor topK(Node &node) {
  constexpr int64_t kLongestAxis = 1024;
  Tensor x = node.inputWithAxes(0, 1);
  const int64_t axis = resolveAxis(node.integer("axis", -1), x.rank());
  const int64_t size = x.dims()[axis];
  const int64_t kept = node.opset < 10 ? node.attribute<int64_t>("k") : node.soleInteger(1);
  if (kept < 1 || kept > size)
    refuse("It asks for {0} of {1} elements.", kept, size);
  if (!node.flag("sorted", true))
    refuse("It leaves the order of its results open. Export it with sorted=True.");
  if (size > kLongestAxis)
    refuse("It sorts {0} elements, and the limit is {1}.", size, kLongestAxis);
  const double sign = node.flag("largest", true) ? 1 : -1;
  for (const Round &round : roundsFor(static_cast<int32_t>(size)))
    x = exchanged(node.emit, x, axis, round, sign);
  return applyFilters(node.emit, x, {{axis, Filter::copying(size, countingUp(kept))}});
}

} // namespace

std::vector<Operator> sortingOperators() {
  return {{"TopK", topK, Variables::First, "Sorted, and without the output of indices"}};
}

} // namespace approx::importer
