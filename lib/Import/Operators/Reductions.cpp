// Pools and reductions.
#include "Reductions.h"

#include "Disputes.h"
#include "Elementary.h"
#include "Elementwise.h"
#include "Filter.h"
#include "Maxima.h"
#include "Softmax.h"
#include "Table.h"

using llvm::ArrayRef;

namespace approx::importer {
namespace {

Filter averagingFilter(const Window &window, bool countsPadding) {
  // A window that `ceil_mode` adds can reach past the padding, and that part never counts.
  Window counted = window;
  if (countsPadding) {
    counted.size += window.padBefore + window.padAfter;
    counted.padBefore = 0;
  }
  Dims counts(countOf({window.steps}));
  for (const net::Edge &edge : counted.taps().edges)
    ++counts[edge.output];
  if (llvm::is_contained(counts, 0))
    refuse("One of its windows holds only padding, so its average divides by zero.");
  Filter filter(window.size, window.steps);
  for (const net::Edge &edge : window.taps().edges)
    filter.add(edge.output, edge.input, Real{1} / exactly(counts[edge.output]));
  return filter;
}

Tensor averagePool(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 3);
  const bool countsPadding = node.flag("count_include_pad");
  Filters filters;
  for (const Window &window : poolWindows(node, x.dims())) {
    // onnxruntime divides by the whole kernel in these opsets.
    if (countsPadding && window.overhangs() && node.opset < 19)
      refuseDisputed("It has count_include_pad, and its ceil_mode adds a window that reaches past "
                     "the padding.",
                     "Export it with opset 19 or later, or without one of the two.");
    filters.emplace(2 + filters.size(), averagingFilter(window, countsPadding));
  }
  return applyFilters(node.emit, x, filters);
}

/// The root of degree p of the sums that `addUp` takes of |x|^p.
Tensor norms(Node &node, const Tensor &x, llvm::function_ref<Tensor(const Tensor &)> addUp) {
  Emitter &emit = node.emit;
  const int64_t p = node.integer("p", 2);
  constexpr int64_t kLargestOrder = 64;
  if (p < 1 || p > kLargestOrder)
    refuse("Its p is {0}, and must be from 1 to {1}.", p, kLargestOrder);
  if (p == 1)
    return addUp(emit.activate(x, "abs"));
  if (p == 2)
    return emit.activate(addUp(emit.activate(x, "square")), "sqrt");
  const Real order = exactly(p);
  const Tensor sums =
      addUp(emit.activate(p % 2 == 0 ? x : emit.activate(x, "abs"), "pow", order.value));
  if (sums.isConstant())
    return mapConstant(x.type(), sums, [&](Real sum) { return raised(sum, Real{1} / order); });
  // The ReLU changes no value, and keeps a loose bound inside the root's domain.
  return emit.activate(emit.activate(sums, "relu"), "root", order.value);
}

/// Padding counts as zeros.
Tensor lpPool(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 3);
  Filters filters;
  for (const Window &window : poolWindows(node, x.dims())) {
    Filter filter(window.size, window.steps);
    for (const net::Edge &edge : window.taps().edges)
      filter.add(edge.output, edge.input, {1});
    filters.emplace(2 + filters.size(), std::move(filter));
  }
  return norms(node, x, [&](const Tensor &y) { return applyFilters(node.emit, y, filters); });
}

Tensor globalLpPool(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 2);
  const Dims axes(llvm::drop_begin(allAxes(x.rank()), 2));
  return norms(node, x, [&](const Tensor &y) { return reduceAxes(node.emit, y, axes, false); });
}

/// The positions in each window, of an axis of `size` that starts at the window's position `start`.
Groups windowGroups(const Window &window, int64_t start, int64_t size) {
  Groups groups(countOf({window.steps}));
  for (const net::Edge &edge : window.taps().edges)
    if (edge.input >= start && edge.input < start + size)
      groups[edge.output].push_back(edge.input - start);
  if (llvm::any_of(groups, [](const Indices &group) { return group.empty(); }))
    refuse("One of its windows holds only padding, so it has no maximum.");
  return groups;
}

Tensor maxPool(Node &node) {
  node.ignore({"storage_order"});
  const auto [x, border] = node.borderedInput(0, 3);
  if (border[0] != Margins() || border[1] != Margins())
    refuse("Its input is padded with minus infinity along an axis that it does not pool.");
  Dims padded = x.dims();
  for (auto [size, margins] : llvm::zip(padded, border))
    size += margins.before + margins.after;
  std::map<int64_t, Groups> groups;
  for (const Window &window : poolWindows(node, padded)) {
    const int64_t axis = 2 + std::ssize(groups);
    groups[axis] = windowGroups(window, border[axis].before, x.dims()[axis]);
  }
  return maximaOver(node.emit, x, groups);
}

Tensor maximumOfAxes(Emitter &emit, const Tensor &x, ArrayRef<int64_t> axes) {
  std::map<int64_t, Groups> groups;
  for (const int64_t axis : axes)
    groups[axis] = {countingUp(x.dims()[axis])};
  return maximaOver(emit, x, groups);
}

Tensor globalMaxPool(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 2);
  return maximumOfAxes(node.emit, x, ArrayRef<int64_t>(allAxes(x.rank())).drop_front(2));
}

Tensor globalAveragePool(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 2);
  return reduceAxes(node.emit, x, ArrayRef<int64_t>(allAxes(x.rank())).drop_front(2), true);
}

/// `reduce` keeps the axes that it reduces.
Tensor reduction(Node &node, llvm::function_ref<Tensor(const Tensor &, const Dims &)> reduce) {
  const Tensor &x = node.inputWithAxes(0, 0);
  const bool keeps = node.flag("keepdims", true);
  Dims axes = resolveAxes(node.integerList("axes", 1).value_or(Dims()), x.rank());
  if (!node.flag("noop_with_empty_axes") && axes.empty())
    axes = allAxes(x.rank());
  Dims dims;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (const bool isReduced = llvm::is_contained(axes, axis); keeps || !isReduced)
      dims.push_back(isReduced ? 1 : x.dims()[axis]);
  return reduce(x, axes).reshaped(dims);
}

Tensor reduceMean(Node &node) {
  return reduction(node, [&](const Tensor &x, const Dims &axes) {
    return reduceAxes(node.emit, x, axes, true);
  });
}

/// outer(the sum of inner(x)), for two activations. An empty name is none.
Operator sumBetween(llvm::StringRef op, llvm::StringRef inner, llvm::StringRef outer) {
  const auto import = [=](Node &node) {
    const auto apply = [&](llvm::StringRef function, const Tensor &x) {
      return function.empty() ? x : node.emit.activate(x, function);
    };
    return reduction(node, [&](const Tensor &x, const Dims &axes) {
      return apply(outer, reduceAxes(node.emit, apply(inner, x), axes, false));
    });
  };
  return {op, import, Variables::First};
}

Tensor reduceLogSumExp(Node &node) {
  return reduction(node, [&](const Tensor &x, const Dims &axes) {
    Dims order = allAxes(x.rank());
    std::ranges::stable_partition(order,
                                  [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
    Dims dims = x.dims();
    for (const int64_t axis : axes)
      dims[axis] = 1;
    const Tensor lines = x.transposed(order).reshaped({countOf(dims), x.count() / countOf(dims)});
    return axes.empty() ? x : logSumExp(node.emit, lines, 1).reshaped(dims);
  });
}

Tensor reduceMax(Node &node) {
  return reduction(
      node, [&](const Tensor &x, const Dims &axes) { return maximumOfAxes(node.emit, x, axes); });
}

Tensor reduceMin(Node &node) {
  return reduction(node, [&](const Tensor &x, const Dims &axes) {
    return negated(node.emit, maximumOfAxes(node.emit, negated(node.emit, x), axes));
  });
}

/// A balanced tree, whose levels each multiply one half of the axis by the other.
Tensor productAlong(Emitter &emit, const Tensor &x, int64_t axis) {
  const int64_t size = x.dims()[axis];
  const auto part = [&](int64_t first, int64_t count) {
    return applyFilters(emit, x,
                        {{axis, Filter::copying(size, stridedIndices({count}, {1}, first))}});
  };
  if (size == 1)
    return x;
  const int64_t half = size / 2;
  const Tensor ofPairs =
      productAlong(emit, multiplied(emit, part(0, half), part(half, half)), axis);
  return size % 2 == 0 ? ofPairs : multiplied(emit, ofPairs, part(size - 1, 1));
}

Tensor reduceProduct(Node &node) {
  return reduction(node, [&](Tensor x, const Dims &axes) {
    if (!x.isConstant()) {
      for (const int64_t axis : axes)
        x = productAlong(node.emit, x, axis);
      return x;
    }
    Dims dims = x.dims();
    for (const int64_t axis : axes)
      dims[axis] = 1;
    std::vector<Real> products(countOf(dims), {1});
    for (const auto [index, into] : llvm::enumerate(broadcastIndices(dims, x.dims())))
      products[into] = products[into] * x.elements()[index];
    return Tensor::computed(x.type(), dims, Reals(products));
  });
}

} // namespace

Tensor reduceAxes(Emitter &emit, const Tensor &x, ArrayRef<int64_t> axes, bool averages) {
  if (averages && !x.type().isFloat())
    refuse("A mean of integers is not supported. Cast them to floats first.");
  Filters filters;
  for (const int64_t axis : axes) {
    const int64_t size = x.dims()[axis];
    const Real weight = averages ? Real{1} / exactly(size) : Real{1};
    Filter &filter = filters.try_emplace(axis, size, 1).first->second;
    for (int32_t input = 0; input < size; ++input)
      filter.add(0, input, weight);
  }
  return applyFilters(emit, x, filters);
}

std::vector<Operator> reductionOperators() {
  return {
      {"AveragePool", averagePool, Variables::First},
      {"GlobalAveragePool", globalAveragePool, Variables::First},
      {"GlobalLpPool", globalLpPool, Variables::First, "With `p` up to 64"},
      {"GlobalMaxPool", globalMaxPool, Variables::First},
      {"LpPool", lpPool, Variables::First, "With `p` up to 64"},
      {"MaxPool", maxPool, Variables::First, "Without the output of indices"},
      {"ReduceLogSumExp", reduceLogSumExp, Variables::First},
      {"ReduceMax", reduceMax, Variables::First},
      {"ReduceMean", reduceMean, Variables::First},
      {"ReduceMin", reduceMin, Variables::First},
      {"ReduceProd", reduceProduct, Variables::First},
      sumBetween("ReduceL1", "abs", ""),
      sumBetween("ReduceL2", "square", "sqrt"),
      sumBetween("ReduceLogSum", "", "log"),
      sumBetween("ReduceSum", "", ""),
      sumBetween("ReduceSumSquare", "square", ""),
  };
}

} // namespace approx::importer
