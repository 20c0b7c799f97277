// Operators that drop, repeat or join elements.
#include "Disputes.h"
#include "Elementwise.h"
#include "Indexing.h"
#include "Sequences.h"
#include "Steps.h"
#include "Table.h"
#include "approx/Support/Rounding.h"

using llvm::ArrayRef;

namespace approx::importer {
namespace {

/// In place of a position, stands for the padding value.
constexpr int32_t kPadding = -1;

/// Keeps the given positions along each axis. Axes that are not listed stay whole.
Tensor select(Emitter &emit, const Tensor &x, const std::map<int64_t, Indices> &positions,
              const std::optional<Tensor> &padding = std::nullopt) {
  Dims dims = x.dims();
  for (const auto &[axis, kept] : positions)
    dims[axis] = std::ssize(kept);
  countOf(dims); // Limits the size.
  const auto afterX = static_cast<int32_t>(x.count());
  Indices indices = {0};
  for (const auto [axis, size] : llvm::enumerate(x.dims())) {
    const Indices kept = positions.contains(axis) ? positions.at(axis) : countingUp(size);
    Indices longer;
    longer.reserve(indices.size() * kept.size());
    for (const int32_t outer : indices)
      for (const int32_t inner : kept)
        longer.push_back(outer == kPadding || inner == kPadding ? kPadding : outer * size + inner);
    indices = std::move(longer);
  }
  if (!padding)
    return emit.pick(x, dims, indices);
  llvm::replace(indices, kPadding, afterX);
  return emit.pick({x, *padding}, dims, indices);
}

Indices slicePositions(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (step == 0)
    refuse("It has a step of zero.");
  if (size == 0)
    return {};
  // By the text this slice is empty. onnxruntime runs on to the first element.
  if (step < 0 && (end == INT32_MAX || end == INT64_MAX))
    refuseDisputed("It steps backwards, and its end is the largest integer.",
                   "To reach the first element, export it with the smallest integer as its end.");
  step = std::clamp(step, -size, size);
  const int64_t last = step > 0 ? size : size - 1;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, last);
  end = std::clamp<int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  return stridedIndices({std::max<int64_t>(llvm::divideCeilSigned(end - start, step), 0)}, {step},
                        start);
}

Tensor slice(Node &node) {
  const Tensor &x = node.input(0);
  const Dims starts = node.requiredIntegerList("starts", 1);
  const Dims ends = node.requiredIntegerList("ends", 2);
  const Dims axes =
      resolveAxes(node.integerList("axes", 3).value_or(allAxes(std::ssize(starts))), x.rank());
  const Dims steps = node.hasInput(4) ? node.integerInput(4) : Dims(starts.size(), 1);
  if (!llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}))
    refuse("Its starts, ends, axes and steps differ in length.");
  std::map<int64_t, Indices> positions;
  for (const auto [axis, start, end, step] : llvm::zip(axes, starts, ends, steps))
    positions[axis] = slicePositions(x.dims()[axis], start, end, step);
  return select(node.emit, x, positions);
}

/// Without given lengths the parts are equal, but for a shorter last one.
Dims splitLengths(Node &node, int64_t size) {
  const int64_t parts = node.integer("num_outputs", node.outputCount());
  Dims lengths = node.integerList("split", 1).value_or(Dims());
  if (lengths.empty() && parts == node.outputCount()) {
    lengths.assign(parts, llvm::divideCeilSigned(size, parts));
    lengths.back() = size - (parts - 1) * lengths.front();
  }
  int64_t total = 0;
  for (const int64_t length : lengths)
    total += countOf({length});
  if (total != size || std::ssize(lengths) != node.outputCount())
    refuse("It cannot split an axis of size {0} into {1} outputs of lengths {2}.", size,
           node.outputCount(), describe(lengths));
  return lengths;
}

Outputs split(Node &node) {
  const Tensor &x = node.input(0);
  const int64_t axis = resolveAxis(node.integer("axis", 0), x.rank());
  std::vector<Tensor> parts;
  int64_t start = 0;
  for (const int64_t length : splitLengths(node, x.dims()[axis])) {
    parts.push_back(select(node.emit, x, {{axis, stridedIndices({length}, {1}, start)}}));
    start += length;
  }
  return parts;
}

/// Keeps the positions of input 0 that input 1 lists.
Tensor selectListed(Node &node, int64_t axis) {
  const Tensor &x = node.input(0);
  if (!node.input(1).isConstant())
    return gatheredAt(node.emit, x, node.input(1), axis);
  Indices kept;
  for (const int64_t index : node.integerInput(1))
    kept.push_back(resolveIndex(index, axis, x.dims()));
  return select(node.emit, x, {{axis, kept}});
}

Tensor extractFeatures(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 1);
  const Tensor features = selectListed(node, x.rank() - 1);
  return x.rank() == 1 ? features.reshaped({1, features.count()}) : features;
}

Tensor gather(Node &node) {
  const ArrayRef<int64_t> dims = node.input(0).dims();
  const int64_t axis = resolveAxis(node.integer("axis", 0), std::ssize(dims));
  return selectListed(node, axis)
      .reshaped(
          joined(joined(dims.take_front(axis), node.input(1).dims()), dims.drop_front(axis + 1)));
}

Tensor tile(Node &node) {
  const Tensor &x = node.input(0);
  const Dims repeats = node.integerInput(1);
  if (std::ssize(repeats) != x.rank())
    refuse("Its repeats {0} do not fit the shape {1}.", describe(repeats), describe(x.dims()));
  std::map<int64_t, Indices> positions;
  for (const auto [axis, size] : llvm::enumerate(x.dims()))
    positions[axis] = stridedIndices({repeats[axis], size}, {0, 1});
  return select(node.emit, x, positions);
}

Tensor expand(Node &node) {
  const Tensor &x = node.input(0);
  const Dims wanted = node.integerInput(1);
  countOf(wanted); // Refuses a negative size.
  return node.emit.broadcast(x, broadcastDims(x.dims(), wanted));
}

/// The position that `at`, which lies outside [0, size), copies.
int32_t paddingSource(llvm::StringRef mode, int64_t at, int64_t size) {
  if (mode == "constant")
    return kPadding;
  if (size == 0)
    refuse("It pads by copying from an axis that is empty.");
  if (mode == "edge" || size == 1)
    return std::clamp<int64_t>(at, 0, size - 1);
  if (mode == "wrap")
    return llvm::mod(at, size);
  const int64_t period = 2 * (size - 1);
  return std::min(llvm::mod(at, period), llvm::mod(-at, period));
}

/// A negative pad crops, and does so before anything is copied.
Indices paddedPositions(llvm::StringRef mode, int64_t size, int64_t before, int64_t after) {
  if (std::min(before, after) < -size || std::max(before, after) > kMostElements ||
      std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0) < -size)
    refuse("Its pads {0} and {1} do not fit an axis of size {2}.", before, after, size);
  const int64_t first = std::max<int64_t>(-before, 0);
  const int64_t kept = size - first + std::min<int64_t>(after, 0);
  // onnxruntime reads outside the tensor.
  if (mode == "wrap" && before > kept)
    refuseDisputed("It wraps more elements to the front of an axis than the axis holds.",
                   "Write it as several Pads that each wrap at most once, or with Tile and Slice.");
  Indices positions = stridedIndices({before + size + after}, {1}, -before - first);
  for (int32_t &at : positions) {
    const int32_t source = at >= 0 && at < kept ? at : paddingSource(mode, at, kept);
    at = source == kPadding ? kPadding : first + source;
  }
  return positions;
}

Tensor pad(Node &node) {
  const Tensor &x = node.input(0);
  const std::string mode = node.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Dims pads = node.requiredIntegerList("pads", 1);
  const Tensor value = node.hasInput(2) && node.inputOrInfinity(2).count() > 0
                           ? node.inputOrInfinity(2).reshaped({})
                           : Tensor::scalar({node.realOrInfinity("value", 0)});
  const Dims axes =
      node.hasInput(3) ? resolveAxes(node.integerInput(3), x.rank()) : allAxes(x.rank());
  if (pads.size() != 2 * axes.size())
    refuse("Its pads {0} do not fit the shape {1}.", describe(pads), describe(x.dims()));
  std::map<int64_t, Indices> positions;
  Border border(x.rank());
  for (const auto [index, axis] : llvm::enumerate(axes)) {
    border[axis] = {pads[index], pads[axes.size() + index]};
    positions[axis] =
        paddedPositions(mode, x.dims()[axis], border[axis].before, border[axis].after);
  }
  if (mode == "constant" && uniformValue(value) == -kInfinity)
    return x.withBorder(border);
  return select(node.emit, x, positions, value);
}

Tensor concat(Node &node) {
  const std::vector<Tensor> parts = node.inputs();
  const int64_t axis = resolveAxis(node.attribute<int64_t>("axis"), parts.front().rank());
  return concatenated(node.emit, parts, axis);
}

Tensor where(Node &node) {
  if (!node.input(0).isConstant())
    return chosenBy(node.emit, node.input(0), node.input(1), node.input(2));
  const Dims condition = node.integerInput(0);
  const Tensor &a = node.input(1);
  const Tensor &b = node.input(2);
  const Dims dims = broadcastDims(node.input(0).dims(), broadcastDims(a.dims(), b.dims()));
  const int64_t afterA = a.count();
  Indices indices = broadcastIndices(a.dims(), dims);
  for (auto [index, test, other] : llvm::zip(indices, broadcastIndices(node.input(0).dims(), dims),
                                             broadcastIndices(b.dims(), dims)))
    index = condition[test] != 0 ? index : afterA + other;
  return node.emit.pick({a, b}, dims, indices);
}

} // namespace

std::vector<Operator> selectionOperators() {
  return {
      {"ai.onnx.ml.ArrayFeatureExtractor", extractFeatures, Variables::Any},
      {"Concat", concat, Variables::Any},
      {"Expand", expand, Variables::First},
      {"Gather", gather, Variables::Any},
      {"Pad", pad, Variables::First, "With minus infinity only directly before MaxPool"},
      {"Slice", slice, Variables::Any, "Constant axes and steps. Forwards, if a bound varies"},
      {"Split", split, Variables::First},
      {"Tile", tile, Variables::First},
      {"Where", where, Variables::Any},
  };
}

} // namespace approx::importer
