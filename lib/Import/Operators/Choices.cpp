// Choices by a test on a variable. Each is taken only if its sides meet, or all but meet.
#include "Elementwise.h"
#include "Gates.h"
#include "Table.h"
#include "approx/Support/Rounding.h"

namespace approx::importer {
namespace {

/// `above` where x exceeds `limit`, and `below` elsewhere.
struct Sides {
  Tensor x;
  Tensor limit;
  Tensor above;
  Tensor below;
};

[[noreturn]] void refuseJump() {
  refuse("It chooses by a test on the model's input, so its value may jump.\n"
         "Write it with Relu, Clip, Max or Min, and export the model again.");
}

std::optional<Tensor> asExtremum(Emitter &emit, const Sides &sides) {
  if (isSame(sides.above, sides.x) && isSame(sides.below, sides.limit))
    return maximum(emit, sides.x, sides.limit);
  if (isSame(sides.below, sides.x) && isSame(sides.above, sides.limit))
    return minimum(emit, sides.x, sides.limit);
  return std::nullopt;
}

/// f(x) above zero and g(x) below is f(max(x, 0)) + g(min(x, 0)), if both are 0 at 0.
std::optional<Tensor> asHalves(Emitter &emit, const Sides &sides) {
  const auto half = [&](const Tensor &side, double low, double high) -> std::optional<Tensor> {
    if (side.isConstant())
      return uniformValue(side) == 0 ? std::optional(side) : std::nullopt;
    return reapplied(emit, side, sides.x, clipped(emit, sides.x, low, high));
  };
  if (uniformValue(sides.limit) != 0)
    return std::nullopt;
  const std::optional<Tensor> above = half(sides.above, 0, kInfinity);
  const std::optional<Tensor> below = half(sides.below, -kInfinity, 0);
  return above && below ? std::optional(emit.sum({{*above}, {*below}})) : std::nullopt;
}

/// Two lines that cross exactly at the limit.
std::optional<Tensor> asKink(Emitter &emit, const Sides &sides) {
  const std::optional<double> limit = uniformValue(sides.limit);
  const std::optional<Line> above = lineFrom(sides.x, sides.above);
  const std::optional<Line> below = lineFrom(sides.x, sides.below);
  if (!limit || !above || !below)
    return std::nullopt;
  const Real height = above->at({*limit});
  if (height - below->at({*limit}) != Real{})
    return std::nullopt;
  const Tensor excess = emit.sum({{sides.x}, {Tensor::scalar({-*limit})}});
  std::vector<Scaled> parts = {{Tensor::scalar(height, sides.above.type())}};
  if (above->slope != Real{})
    parts.push_back({clipped(emit, excess, 0, kInfinity), Tensor::scalar(above->slope)});
  if (below->slope != Real{})
    parts.push_back({clipped(emit, excess, -kInfinity, 0), Tensor::scalar(below->slope)});
  return emit.sum(parts);
}

/// A side that is absent is zero.
Tensor chooseSide(Node &node) {
  const auto side = [&](size_t index) {
    return node.hasInput(index) ? node.input(index) : Tensor::scalar({});
  };
  const Sides sides{node.input(0), node.input(1), side(2), side(3)};
  if (sides.x.isConstant())
    refuseJump();
  const Dims dims = broadcastDims(broadcastDims(sides.x.dims(), sides.limit.dims()),
                                  broadcastDims(sides.above.dims(), sides.below.dims()));
  for (const auto rule : {asExtremum, asHalves, asKink})
    if (const std::optional<Tensor> result = rule(node.emit, sides))
      return node.emit.broadcast(*result, dims).withType(side(node.hasInput(2) ? 2 : 3).type());
  refuseJump();
}

/// Zero within `limit` of zero, and further out x moved towards zero by `shift`.
Tensor shrunk(Emitter &emit, const Tensor &x, std::optional<double> limit,
              std::optional<double> shift) {
  if (!limit || limit != shift || *limit < 0)
    refuseJump();
  const auto beyond = [&](double sign) {
    const Tensor factor = Tensor::scalar({sign});
    return Scaled{emit.activate(emit.sum({{x, factor}, {Tensor::scalar({-*limit})}}), "relu"),
                  factor};
  };
  return emit.sum({beyond(1), beyond(-1)});
}

Tensor shrink(Node &node) {
  return shrunk(node.emit, node.input(0), node.real("lambd", 0.5F), node.real("bias", 0));
}

/// Each constant of an idiom is one number, but its shape may still add axes.
Tensor broadcastToInputs(Node &node, const Tensor &result) {
  Dims dims = result.dims();
  for (const Tensor &operand : node.inputs())
    dims = broadcastDims(dims, operand.dims());
  return node.emit.broadcast(result, dims);
}

/// Of x, the limit, the shift, and the factor of x within the limit.
Tensor shrinkBySign(Node &node) {
  const auto number = [&](size_t index) { return uniformValue(node.input(index)); };
  if (number(3) != 0)
    refuseJump();
  return broadcastToInputs(node, shrunk(node.emit, node.input(0), number(1), number(2)));
}

/// PyTorch's softplus, of x, the threshold, and any factor before it and divisor after it.
Tensor thresholdSoftplus(Node &node) {
  Emitter &emit = node.emit;
  const auto number = [&](size_t index) {
    return node.hasInput(index) ? uniformValue(node.input(index)) : 1;
  };
  constexpr int kLeastThreshold = 16;
  const std::optional<double> threshold = number(1);
  const std::optional<double> beta = number(2);
  if (!threshold || !beta || beta != number(3) || *threshold < kLeastThreshold)
    refuse("It jumps where a softplus meets its threshold, which is supported from {0} on.\n"
           "Export it with the default threshold.",
           kLeastThreshold);
  const Tensor z = scaledBy(emit, node.input(0), {*beta});
  const Tensor y = emit.activate(z, "threshold_softplus", *threshold);
  return broadcastToInputs(node, scaledBy(emit, y, Real{1} / Real{*beta}));
}

} // namespace

std::vector<Operator> choiceOperators() {
  return {
      {"approx.Shrink", shrinkBySign, Variables::First},
      {"approx.Switch", chooseSide, Variables::Any},
      {"approx.ThresholdSoftplus", thresholdSoftplus, Variables::First},
      {"Shrink", shrink, Variables::First, "With `bias` equal to `lambd`"},
  };
}

} // namespace approx::importer
