#include "Maxima.h"

#include "Elementwise.h"
#include "Filter.h"
#include "Masks.h"

namespace approx::importer {
namespace {

/// Two positions to compare. One that has no rival in this round occurs twice.
using Match = std::pair<int32_t, int32_t>;

/// Pairs off each group, and leaves in it the numbers of its matches. Overlapping groups share a
/// match that they have in common.
std::vector<Match> drawMatches(Groups &groups) {
  std::vector<Match> matches;
  llvm::DenseMap<Match, int32_t> numbers;
  for (Indices &group : groups) {
    Indices winners;
    for (size_t at = 0; at < group.size(); at += 2) {
      const Match match{group[at], group[std::min(at + 1, group.size() - 1)]};
      const auto [entry, isNew] = numbers.try_emplace(match, matches.size());
      if (isNew)
        matches.push_back(match);
      winners.push_back(entry->second);
    }
    group = std::move(winners);
  }
  return matches;
}

/// The maxima along one axis.
struct Tournament {
  Emitter &emit;
  int64_t axis;
  Dims pooledAxes;

  /// Naming every pooled axis keeps `applyFilters` from taking one of them for the channels.
  Tensor apply(const Tensor &x, const Filter &filter) const {
    Filters filters = {{axis, filter}};
    for (const int64_t other : pooledAxes)
      filters.try_emplace(other, Filter::copying(x.dims()[other], countingUp(x.dims()[other])));
    return applyFilters(emit, x, filters);
  }

  Tensor select(const Tensor &x, llvm::ArrayRef<int32_t> positions) const {
    const int64_t size = x.dims()[axis];
    return llvm::equal(positions, llvm::seq(size)) ? x : apply(x, Filter::copying(size, positions));
  }

  Tensor playRound(const Tensor &x, llvm::ArrayRef<Match> matches) const {
    const Tensor firsts = select(x, llvm::to_vector_of<int32_t>(llvm::make_first_range(matches)));
    if (x.isConstant())
      return maximum(emit, firsts,
                     select(x, llvm::to_vector_of<int32_t>(llvm::make_second_range(matches))));
    const int64_t contested =
        llvm::count_if(matches, [](Match match) { return match.first != match.second; });
    Filter leads(x.dims()[axis], contested);
    Filter gains(contested, std::ssize(matches));
    int32_t next = 0;
    for (const auto [index, match] : llvm::enumerate(matches))
      if (match.first != match.second) {
        leads.add(next, match.first, {-1});
        leads.add(next, match.second, {1});
        gains.add(index, next++, {1});
      }
    return emit.sum({{firsts}, {apply(emit.activate(apply(x, leads), "relu"), gains)}});
  }

  Tensor play(Tensor x, Groups groups) const {
    while (llvm::any_of(groups, [](const Indices &group) { return group.size() > 1; }))
      x = playRound(x, drawMatches(groups));
    Indices winners;
    for (const Indices &group : groups)
      winners.push_back(group.front());
    return select(x, winners);
  }
};

} // namespace

Tensor maximaOver(Emitter &emit, const Tensor &x, const std::map<int64_t, Groups> &axes) {
  if (axes.empty())
    return x;
  // The two commute, and pooling first leaves one ReLU for each window.
  if (const std::optional<Tensor> argument = argumentOf(x, "relu"))
    return emit.activate(maximaOver(emit, *argument, axes), "relu");
  // Only where a whole axis gives one maximum can its elements be put in another order.
  const auto &[first, ofFirst] = *axes.begin();
  const bool isWhole = axes.size() == 1 && ofFirst.size() == 1 &&
                       llvm::equal(ofFirst.front(), llvm::seq(x.dims()[first]));
  if (!isWhole)
    requireNoMask(x, -1);
  Tensor result = isWhole ? withMasksLast(x, first) : x;
  for (const auto &[axis, groups] : axes)
    result = Tournament{emit, axis, Dims(llvm::make_first_range(axes))}.play(result, groups);
  return result;
}

} // namespace approx::importer
