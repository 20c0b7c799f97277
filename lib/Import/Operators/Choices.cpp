// Choices by a test on a variable. Where its sides meet, it needs no step.
#include "Elementwise.h"
#include "Gates.h"
#include "Steps.h"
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
  bool orEqual; ///< Whether the limit itself counts as above.

  Tensor isAbove(Emitter &emit) const {
    return orEqual ? isFalse(emit, isGreater(emit, limit, x)) : isGreater(emit, x, limit);
  }
};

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

/// f(x) above the limit c and g(x) below is f(max(x, c)) + g(min(x, c)) - f(c), plus a step of
/// f(c) - g(c). So each is taken only where it is chosen, and there is no product.
std::optional<Tensor> asPieces(Emitter &emit, const Sides &sides) {
  const std::optional<double> limit = uniformValue(sides.limit);
  if (!limit || limit != uniformValue(sides.limit.stored()))
    return std::nullopt;
  const auto atLimit = [&](const Tensor &side) -> std::optional<Tensor> {
    try {
      const std::optional<Tensor> value = replayed(emit, side, sides.x, Tensor::scalar({*limit}));
      return value && value->isConstant() ? std::optional(value->withType(kFloat64)) : std::nullopt;
    } catch (const Refusal &) { // It is undefined there.
      return std::nullopt;
    }
  };
  const std::optional<Tensor> high = atLimit(sides.above);
  const std::optional<Tensor> low = atLimit(sides.below);
  const std::optional<Tensor> above =
      replayed(emit, sides.above, sides.x, clipped(emit, sides.x, *limit, kInfinity));
  const std::optional<Tensor> below =
      replayed(emit, sides.below, sides.x, clipped(emit, sides.x, -kInfinity, *limit));
  if (!high || !low || !above || !below)
    return std::nullopt;
  const Tensor jump = combineConstants(kFloat64, *high, *low, std::minus());
  if (high->elements().relativeError() >= 1 || low->elements().relativeError() >= 1)
    return std::nullopt;
  const Tensor minusOne = Tensor::scalar({-1});
  std::vector<Scaled> parts{
      {uniformValue(jump) == 0 ? *high : steppedBetween(emit, sides.isAbove(emit), *high, *low)}};
  if (!above->isConstant())
    parts.insert(parts.end(), {{*above}, {*high, minusOne}});
  if (!below->isConstant())
    parts.insert(parts.end(), {{*below}, {*low, minusOne}});
  return emit.sum(parts);
}

/// A side that is absent is zero.
Tensor chooseSide(Node &node) {
  const auto side = [&](size_t index) {
    return node.hasInput(index) ? node.input(index) : Tensor::scalar({});
  };
  const Sides sides{node.input(0), node.input(1), side(2), side(3), node.flag("or_equal")};
  if (sides.x.isConstant())
    refuse("It chooses by a test on a constant that was computed from the model's input.\n"
           "Simplify the model, and export it again.");
  const Dims dims = broadcastDims(broadcastDims(sides.x.dims(), sides.limit.dims()),
                                  broadcastDims(sides.above.dims(), sides.below.dims()));
  std::optional<Tensor> result;
  for (const auto rule : {asExtremum, asHalves, asKink})
    if (!result)
      result = rule(node.emit, sides);
  // A product with a mask stays undefined where the mask is zero.
  if (!result && !node.hasInput(3) && node.emit.isPartial(sides.above))
    result = multiplied(node.emit, sides.isAbove(node.emit), sides.above);
  if (!result && !node.hasInput(2) && node.emit.isPartial(sides.below))
    result = multiplied(node.emit, isFalse(node.emit, sides.isAbove(node.emit)), sides.below);
  if (!result)
    result = asPieces(node.emit, sides);
  if (!result)
    result = chosenBy(node.emit, sides.isAbove(node.emit), sides.above, sides.below);
  return node.emit.broadcast(*result, dims).withType(side(node.hasInput(2) ? 2 : 3).type());
}

/// Zero within `limit` of zero, and further out x moved towards zero by `shift`.
Tensor shrunk(Emitter &emit, const Tensor &x, double limit, double shift) {
  if (limit < 0)
    refuse("Its threshold is negative, which is not supported.");
  std::vector<Scaled> parts;
  for (const double sign : {1, -1}) {
    const Tensor excess = emit.sum({{x, Tensor::scalar({sign})}, {Tensor::scalar({-limit})}});
    parts.push_back({emit.activate(excess, "relu"), Tensor::scalar({sign})});
    if (limit != shift)
      parts.push_back({emit.activate(excess, "step"),
                       Tensor::scalar(Real{sign} * (Real{limit} - Real{shift}))});
  }
  return emit.sum(parts);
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
  Emitter &emit = node.emit;
  const Tensor &x = node.input(0);
  const std::optional<double> limit = number(1);
  const std::optional<double> shift = number(2);
  if (number(3) == 0 && limit && shift && *limit >= 0)
    return broadcastToInputs(node, shrunk(emit, x, *limit, *shift));
  const Tensor moved = emit.sum({{x}, {emit.activate(negated(emit, x), "sign"), node.input(2)}});
  return chosenBy(emit, isGreater(emit, emit.activate(x, "abs"), node.input(1)), moved,
                  multiplied(emit, x, node.input(3)));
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
      {"Shrink", shrink, Variables::First, "With `lambd` not negative"},
  };
}

} // namespace approx::importer
