// Running sums and products along an axis.
#include "Elementwise.h"
#include "Filter.h"
#include "Sequences.h"
#include "Softmax.h"
#include "Table.h"

namespace approx::importer {
namespace {

Tensor cumulativeSum(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 1);
  const int64_t axis = resolveAxis(node.soleInteger(1), x.rank());
  const int64_t size = x.dims()[axis];
  const int64_t gap = node.flag("exclusive") ? 1 : 0;
  const int64_t direction = node.flag("reverse") ? -1 : 1;
  countOf({size, size}); // Limits the work.
  Filter filter(size, size);
  for (int32_t output = 0; output < size; ++output)
    for (int32_t input = 0; input < size; ++input)
      if ((output - input) * direction >= gap)
        filter.add(output, input, {1});
  return applyFilters(node.emit, x, {{axis, filter}});
}

/// Each round doubles how many elements each position has combined.
Tensor prefixesOf(Emitter &emit, Tensor x, int64_t axis,
                  llvm::function_ref<Tensor(const Tensor &, const Tensor &)> combine) {
  const int64_t size = x.dims()[axis];
  for (int64_t done = 1; done < size; done *= 2) {
    const Tensor earlier = partOf(emit, x, axis, 0, size - done);
    const Tensor longer = combine(earlier, partOf(emit, x, axis, done, size - done));
    x = concatenated(emit, {partOf(emit, x, axis, 0, done), longer}, axis);
  }
  return x;
}

Tensor cumulativeProduct(Node &node) {
  Emitter &emit = node.emit;
  Tensor x = node.inputWithAxes(0, 1);
  const int64_t axis = resolveAxis(node.soleInteger(1), x.rank());
  const int64_t size = x.dims()[axis];
  const auto turned = [&](const Tensor &y) {
    return node.flag("reverse") ? partOf(emit, y, axis, size - 1, size, -1) : y;
  };
  x = turned(x);
  if (node.flag("exclusive")) {
    Dims dims = x.dims();
    dims[axis] = 1;
    const Tensor ones = emit.broadcast(Tensor::scalar({1}, x.type()), dims);
    x = partOf(emit, concatenated(emit, {ones, x}, axis), axis, 0, size);
  }
  return turned(prefixesOf(
      emit, x, axis, [&](const Tensor &a, const Tensor &b) { return multiplied(emit, a, b); }));
}

Tensor cumulativeLogSumExp(Node &node) {
  Emitter &emit = node.emit;
  const Tensor &x = node.inputWithAxes(0, 1);
  const int64_t axis = resolveAxis(node.integer("axis", 0), x.rank());
  return prefixesOf(emit, x, axis, [&](const Tensor &a, const Tensor &b) {
    return logSumExp(emit, stacked(emit, {a, b}), 0).reshaped(a.dims());
  });
}

} // namespace

std::vector<Operator> prefixOperators() {
  return {
      {"CumProd", cumulativeProduct, Variables::First},
      {"CumSum", cumulativeSum, Variables::First},
      {"LogCumSumExp", cumulativeLogSumExp, Variables::First},
  };
}

} // namespace approx::importer
