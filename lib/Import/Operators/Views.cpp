// Operators that keep every element once, and so emit nothing.
#include "Disputes.h"
#include "Table.h"

using llvm::ArrayRef;

namespace approx::importer {
namespace {

Tensor identity(Node &node) { return node.input(0); }

Outputs dropout(Node &node) {
  node.ignore({"ratio", "seed"});
  if (node.hasInput(2) && llvm::any_of(node.integerInput(2), std::identity()))
    refuse("It is in training mode, where it is random. Export the model in evaluation mode.");
  const Tensor &x = node.input(0);
  // Before opset 12 the text leaves the mask open, and engines fill it differently.
  if (!node.hasOutput(1) || node.opset < 12)
    return x;
  return std::vector{x, Tensor::constant(kBool, x.dims(), Reals(std::vector(x.count(), 1.0)))};
}

Tensor flatten(Node &node) {
  const Tensor &x = node.input(0);
  int64_t axis = node.integer("axis", 1);
  axis = axis == x.rank() ? axis : resolveAxis(axis, x.rank());
  const ArrayRef<int64_t> dims = x.dims();
  return x.reshaped({countOf(dims.take_front(axis)), countOf(dims.drop_front(axis))});
}

/// A size of 0 copies the input's, and one size of -1 takes what is left.
Tensor reshape(Node &node) {
  const Tensor &x = node.input(0);
  Dims dims = node.integerInput(1);
  if (!node.flag("allowzero"))
    for (auto [size, own] : llvm::zip(dims, x.dims()))
      size = size == 0 ? own : size;
  if (auto *free = llvm::find(dims, -1); free != dims.end()) {
    *free = 1;
    *free = x.count() / std::max<int64_t>(countOf(dims), 1);
  }
  return x.reshaped(dims);
}

Tensor squeeze(Node &node) {
  const Tensor &x = node.input(0);
  const std::optional<Dims> listed = node.integerList("axes", 1);
  // By the text this removes no axis. onnxruntime removes all that it can.
  if (listed && listed->empty() && llvm::is_contained(x.dims(), 1))
    refuseDisputed("Its list of axes is empty.", "List the axes to remove, or leave the list out.");
  const Dims axes = resolveAxes(listed.value_or(Dims()), x.rank());
  Dims dims;
  for (const auto [axis, size] : llvm::enumerate(x.dims()))
    if (axes.empty() ? size != 1 : !llvm::is_contained(axes, static_cast<int64_t>(axis)))
      dims.push_back(size);
  return x.reshaped(dims);
}

Tensor unsqueeze(Node &node) {
  const Tensor &x = node.input(0);
  Dims axes = node.requiredIntegerList("axes", 1);
  countOf(Dims(axes.size(), 1)); // Limits the number of axes.
  axes = resolveAxes(axes, x.rank() + std::ssize(axes));
  llvm::sort(axes);
  Dims dims = x.dims();
  for (const int64_t axis : axes)
    dims.insert(dims.begin() + axis, 1);
  return x.reshaped(dims);
}

Tensor transpose(Node &node) {
  const Tensor &x = node.input(0);
  return x.transposed(node.integers("perm", Dims(llvm::reverse(allAxes(x.rank())))));
}

struct Blocks {
  int64_t batch, channels, height, width, side;
};

Blocks readBlocks(Node &node) {
  const Dims &dims = node.input(0).dims();
  const int64_t side = node.attribute<int64_t>("blocksize");
  if (dims.size() != 4 || countOf({side, side}) == 0)
    refuse("It needs a shape of 4 axes and a positive blocksize, but has {0} and {1}.",
           describe(dims), side);
  return {dims[0], dims[1], dims[2], dims[3], side};
}

Tensor depthToSpace(Node &node) {
  const auto [batch, depth, height, width, side] = readBlocks(node);
  const int64_t channels = depth / (side * side);
  const Tensor &x = node.input(0);
  const Tensor pixels =
      node.choice("mode", {"DCR", "CRD"}) == "DCR"
          ? x.reshaped({batch, side, side, channels, height, width}).transposed({0, 3, 4, 1, 5, 2})
          : x.reshaped({batch, channels, side, side, height, width}).transposed({0, 1, 4, 2, 5, 3});
  return pixels.reshaped({batch, channels, height * side, width * side});
}

Tensor spaceToDepth(Node &node) {
  const auto [batch, channels, height, width, side] = readBlocks(node);
  return node.input(0)
      .reshaped({batch, channels, height / side, side, width / side, side})
      .transposed(node.choice("mode", {"DCR", "CRD"}) == "DCR" ? Dims{0, 3, 5, 1, 2, 4}
                                                               : Dims{0, 1, 3, 5, 2, 4})
      .reshaped({batch, channels * side * side, height / side, width / side});
}

} // namespace

std::vector<Operator> viewOperators() {
  return {
      {"DepthToSpace", depthToSpace, Variables::First},
      {"Dropout", dropout, Variables::First, "Not in training mode"},
      {"Flatten", flatten, Variables::First},
      {"Identity", identity, Variables::First},
      {"Reshape", reshape, Variables::First},
      {"SpaceToDepth", spaceToDepth, Variables::First},
      {"Squeeze", squeeze, Variables::First},
      {"Transpose", transpose, Variables::First},
      {"Unsqueeze", unsqueeze, Variables::First},
  };
}

} // namespace approx::importer
