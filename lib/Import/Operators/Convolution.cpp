// Convolutions. A site is a pixel, and each tap of the kernel is one matrix.
#include "Elementwise.h"
#include "Products.h"
#include "Sequences.h"
#include "Table.h"
#include "Window.h"

#include <numeric>

using llvm::ArrayRef;

namespace approx::importer {
namespace {

/// From [tap][group][input channel][output channel] to one matrix for each tap.
Tensor blockDiagonal(const Tensor &blocks) {
  const int64_t taps = blocks.dims()[0];
  const int64_t groups = blocks.dims()[1];
  const int64_t rows = blocks.dims()[2];
  const int64_t columns = blocks.dims()[3];
  if (groups == 1)
    return blocks.reshaped({taps, rows, columns});
  if (rows == 1 && columns == 1)
    return blocks.reshaped({taps, groups});
  const Dims dims = {taps, groups * rows, groups * columns};
  Reals weights;
  weights.reserve(countOf(dims));
  for (int64_t row = 0; row < taps * groups * rows; ++row)
    for (int64_t column = 0; column < groups * columns; ++column)
      weights.append(column / columns == row / rows % groups
                         ? blocks.elements()[row * columns + column % columns]
                         : Real{});
  return Tensor::constant(kFloat64, dims, std::move(weights));
}

/// The weights are [output][input in its group][tap...], or with the roles of input and output
/// exchanged if `isTransposed`. The result is [tap][group][input channel][output channel].
Tensor tapBlocks(Node &node, const Tensor &x, const Tensor &weights, bool isTransposed) {
  const int64_t groups = node.integer("group", 1);
  const Dims &dims = weights.dims();
  if (weights.rank() != x.rank() || groups < 1 || dims[0] % groups != 0 ||
      x.dims()[1] != (isTransposed ? dims[0] : dims[1] * groups))
    refuse("Its weights of shape {0}, in {1} group(s), do not fit an input of shape {2}.\n"
           "Check the shape of the model's input, and export the model again.",
           describe(dims), groups, describe(x.dims()));
  const Tensor grouped =
      weights.reshaped({groups, dims[0] / groups, dims[1], countOf(ArrayRef(dims).drop_front(2))});
  return grouped.transposed(isTransposed ? Dims{3, 0, 1, 2} : Dims{3, 0, 2, 1});
}

AxisMap reversed(AxisMap map) {
  std::swap(map.inputs, map.outputs);
  for (net::Edge &edge : map.edges)
    std::swap(edge.input, edge.output);
  return map;
}

/// For weights that vary: each group is a product of the patches that the taps lie on. `x` has its
/// channels last.
Tensor byPatches(Emitter &emit, const Tensor &x, const Tensor &blocks, ArrayRef<AxisMap> axes) {
  const auto [taps, groups, rows, columns] =
      std::array{blocks.dims()[0], blocks.dims()[1], blocks.dims()[2], blocks.dims()[3]};
  const Dims sites = outputSizes(axes);
  const Dims dims{countOf(sites), taps, groups, rows};
  const int64_t channels = groups * rows;
  Indices patches(countOf(dims), static_cast<int32_t>(x.count())); // That is the padding.
  for (const net::Edge &edge : crossEdges(axes))
    std::iota(patches.begin() + (edge.output * taps + edge.matrix) * channels,
              patches.begin() + (edge.output * taps + edge.matrix + 1) * channels,
              edge.input * channels);
  const Tensor left = emit.pick({x, Tensor::scalar({})}, dims, patches).withAxisMoved(2, 0);
  return product(emit, left.reshaped({groups, dims[0], taps * rows}),
                 blocks.withAxisMoved(1, 0).reshaped({groups, taps * rows, columns}))
      .withAxisMoved(0, 1)
      .reshaped(joined(sites, {groups * columns}));
}

Tensor slide(Emitter &emit, const Tensor &x, const Tensor &blocks, ArrayRef<AxisMap> axes,
             const Tensor &bias) {
  const Tensor pixels = x.withAxisMoved(1, -1);
  const auto withBias = [&](const Tensor &constant) {
    return emit.apply(pixels, crossEdges(axes), blockDiagonal(blocks), outputSizes(axes), constant);
  };
  if (blocks.isConstant() && bias.isConstant())
    return withBias(bias).withAxisMoved(-1, 1);
  const Tensor sums =
      blocks.isConstant() ? withBias(Tensor::scalar({})) : byPatches(emit, pixels, blocks, axes);
  return emit.sum({{sums}, {bias}}).withAxisMoved(-1, 1);
}

Tensor convolve(Node &node, bool isTransposed) {
  const Tensor &x = node.inputWithAxes(0, 3);
  const Tensor &weights = node.inputWithAxes(1, 3);
  const Tensor blocks = tapBlocks(node, x, weights, isTransposed);
  const int64_t channels = blocks.dims()[1] * blocks.dims()[3];
  const Dims kernel(llvm::drop_begin(weights.dims(), 2));
  if (node.integers("kernel_shape", kernel) != kernel)
    refuse("Its kernel_shape differs from its weights, whose shape is {0}.",
           describe(weights.dims()));

  const ArrayRef<int64_t> image = ArrayRef(x.dims()).drop_front(2);
  std::vector<AxisMap> axes = {AxisMap::identity(x.dims()[0])};
  for (const Window &window : isTransposed ? transposedWindows(node, image, kernel)
                                           : convolutionWindows(node, image, kernel))
    axes.push_back(isTransposed ? reversed(window.taps()) : window.taps());

  const Tensor bias = node.hasInput(2) ? node.input(2).reshaped({channels}) : Tensor::scalar({});
  return slide(node.emit, x, blocks, axes, bias);
}

/// Each channel by itself, over its past and then the input. Also gives the next past.
Outputs causalConvolution(Node &node) {
  Emitter &emit = node.emit;
  const Tensor &x = node.inputWithAxes(0, 3);
  const Tensor &weights = node.inputWithAxes(1, 3);
  const auto [batch, channels, length] = std::array{x.dims()[0], x.dims()[1], x.dims()[2]};
  const int64_t taps = weights.dims()[2];
  const int64_t dilation = node.integer("dilation", 1);
  if (x.rank() != 3 || weights.dims() != Dims{channels, 1, taps} || dilation < 1)
    refuse("Its weights of shape {0} and its dilation do not fit an input of shape {1}.",
           describe(weights.dims()), describe(x.dims()));
  const int64_t history = countOf({taps - 1, dilation});
  const Dims state{batch, channels, history};
  const Tensor past = node.hasInput(3) ? node.input(3).reshaped(state)
                                       : emit.broadcast(Tensor::scalar({}, x.type()), state);
  const Tensor whole = concatenated(emit, {past, x}, 2);
  const std::vector<AxisMap> axes = {
      AxisMap::identity(batch), Window{history + length, length, taps, 1, dilation, 0, 0}.taps()};
  const Tensor bias = node.hasInput(2) ? node.input(2).reshaped({channels}) : Tensor::scalar({});
  const Tensor blocks = weights.withAxisMoved(2, 0).reshaped({taps, channels, 1, 1});
  Tensor y = slide(emit, whole, blocks, axes, bias);
  if (node.choice("activation", {"none", "silu", "swish"}) != "none")
    y = multiplied(emit, y, emit.activate(y, "sigmoid"));
  return std::vector{y, partOf(emit, whole, 2, length, history)};
}

} // namespace

std::vector<Operator> convolutionOperators() {
  return {
      {"CausalConvWithState", causalConvolution, Variables::Any},
      {"Conv", [](Node &node) { return convolve(node, false); }, Variables::Any},
      {"ConvTranspose", [](Node &node) { return convolve(node, true); }, Variables::Any},
  };
}

} // namespace approx::importer
