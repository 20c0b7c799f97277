// Weighted sums that act on each axis by itself: averages, sums and resizing.
#pragma once

#include "Window.h"

namespace approx::importer {

/// An edge's `matrix` is an index into `weights`.
struct Filter {
  Filter(int64_t inputs, int64_t outputs) : map{inputs, countOf({outputs}), 0, {}} {}

  /// Output `i` is input `positions[i]`.
  static Filter copying(int64_t inputs, llvm::ArrayRef<int32_t> positions) {
    Filter filter(inputs, std::ssize(positions));
    for (const auto [output, input] : llvm::enumerate(positions))
      filter.add(output, input, {1});
    return filter;
  }

  void add(int32_t output, int32_t input, Real weight) {
    if (weight == Real{})
      return;
    const auto [entry, isNew] = kinds.try_emplace({weight.value, weight.error}, map.kinds);
    if (isNew)
      weights.append(weight);
    map.kinds = weights.size();
    map.edges.push_back({output, input, entry->second});
  }

  AxisMap map;
  Reals weights;

private:
  std::map<std::pair<double, double>, int32_t> kinds;
};

/// By axis. An axis that is not listed stays as it is.
using Filters = std::map<int64_t, Filter>;

/// `x` is not empty.
Tensor applyFilters(Emitter &emit, const Tensor &x, const Filters &filters);

} // namespace approx::importer
