#include "Filter.h"

namespace approx::importer {

Tensor applyFilters(Emitter &emit, const Tensor &x, const Filters &filters) {
  // Models keep channels on axis 1 or on the last. If filters touch those, an axis is added.
  int64_t channelAxis = x.rank() > 2 && !filters.contains(1) ? 1 : x.rank() - 1;
  // A sum along the last axis alone is one over channels, as for each token of a sequence.
  const bool sumsChannels = filters.size() == 1 && filters.contains(x.rank() - 1) &&
                            filters.at(x.rank() - 1).map.outputs == 1;
  if (channelAxis < 0 || filters.contains(channelAxis) || sumsChannels)
    channelAxis = x.rank();
  const Tensor whole = channelAxis == x.rank() ? x.reshaped(joined(x.dims(), {1})) : x;
  const int64_t channels = whole.dims()[channelAxis];

  std::vector<AxisMap> axes;
  Dims dims = x.dims();
  Tensor weights = Tensor::scalar({1}).reshaped({1, 1});
  for (auto [axis, size] : llvm::enumerate(dims)) {
    if (const auto found = filters.find(axis); found != filters.end()) {
      const Filter &filter = found->second;
      axes.push_back(filter.map);
      size = filter.map.outputs;
      weights = combineConstants(kFloat64, weights,
                                 Tensor::constant(kFloat64, {filter.map.kinds}, filter.weights),
                                 std::multiplies());
      weights = weights.reshaped({weights.count(), 1});
    } else if (std::cmp_not_equal(axis, channelAxis)) {
      axes.push_back(AxisMap::identity(size));
    }
  }
  const Tensor rows = whole.withAxisMoved(channelAxis, -1);
  return emit
      .apply(rows, crossEdges(axes), emit.broadcast(weights, {weights.count(), channels}),
             outputSizes(axes))
      .withAxisMoved(-1, channelAxis)
      .reshaped(dims);
}

} // namespace approx::importer
