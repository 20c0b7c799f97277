// Between floats and the integers that stand for them.
#include "Discrete.h"
#include "Elementwise.h"
#include "Table.h"

namespace approx::importer {
namespace {

/// Which scale and zero point each element of `x` takes: one for all, one for each position along
/// `axis`, or one for each block of positions.
Indices quantisationGroups(Node &node, const Tensor &x, const Tensor &scale) {
  node.ignore({"axis", "block_size"});
  if (scale.count() == 1)
    return broadcastIndices({}, x.dims());
  const int64_t axis = resolveAxis(node.integer("axis", 1), x.rank());
  const int64_t block = node.integer("block_size", 0);
  const int64_t length = x.dims()[axis];
  Dims expected = block > 0 ? x.dims() : Dims(x.rank(), 1);
  expected[axis] = block > 0 ? llvm::divideCeilSigned(length, block) : length;
  if (scale.dims() != (block > 0 ? expected : Dims{length}))
    refuse("Its scale of shape {0} does not fit an input of shape {1}.", describe(scale.dims()),
           describe(x.dims()));
  if (block <= 0)
    return broadcastIndices(expected, x.dims());
  const int64_t inner = stridesOf(x.dims())[axis];
  Indices groups = countingUp(x.count());
  for (int32_t &at : groups)
    at = (at / inner / length * expected[axis] + at / inner % length / block) * inner + at % inner;
  return groups;
}

/// Those of each element of the first input.
struct Levels {
  Tensor scale;
  Tensor zero;
};

Levels levelsOf(Node &node) {
  const Tensor &x = node.input(0);
  const Tensor &scale = node.input(1);
  const Indices groups = quantisationGroups(node, x, scale);
  return {scale.gathered(x.dims(), groups),
          node.hasInput(2) ? node.input(2).reshaped(scale.dims()).gathered(x.dims(), groups)
                           : Tensor::scalar({})};
}

ElementType outputType(Node &node, ElementType usual) {
  const int64_t named = node.integer("output_dtype", 0);
  return named == 0 ? usual : ElementType::fromCode(named);
}

/// (x - zero point) * scale
Tensor dequantize(Node &node) {
  const ElementType type = outputType(node, node.input(1).type());
  const Tensor &x = node.input(0);
  const auto [scale, zero] = levelsOf(node);
  if (x.isConstant())
    return combineConstants(type, combineConstants(kFloat64, x, zero, std::minus()), scale,
                            std::multiplies());
  const Tensor level = node.emit.sum({{x}, {zero, Tensor::scalar({-1})}});
  return node.emit.sum({{level, scale}}).withType(type);
}

/// An engine divides in the scale's type, or in float32.
Tensor nearestLevels(const Tensor &x, const Tensor &scale, ElementType type) {
  return combineConstants(kFloat64, x, scale, [&](Real number, Real step) {
    const auto [low, high] = extremesOf(number / step);
    const bool isExact = number.error == 0 && step.error == 0;
    const auto roundedTo = [&](ElementType held) {
      return isExact ? Real{held.nearest(number.value / step.value)}
                     : between(held.nearest(low), held.nearest(high));
    };
    return agreed(hullOf(roundedTo(kFloat32), roundedTo(type)),
                  [](double level) { return std::nearbyint(level); });
  });
}

/// round(x / scale) + zero point, cut to the range of its type
Tensor quantize(Node &node) {
  constexpr ElementType kByte{ElementType::Unsigned, 8};
  const ElementType type = outputType(node, node.hasInput(2) ? node.input(2).type() : kByte);
  if (type.isFloat())
    refuse("It rounds to floats of under 16 bits, which is not supported.\n"
           "Quantise the model to integers.");
  node.ignore({"saturate"}); // It is only for those.
  Emitter &emit = node.emit;
  const Tensor &x = node.input(0);
  const auto [scale, zero] = levelsOf(node);
  const auto nearest = [&] {
    if (x.isConstant()) {
      const Tensor &given = node.input(1);
      const Tensor held = given.stored().gathered(x.dims(), quantisationGroups(node, x, given));
      return nearestLevels(x.stored(), held, given.type().isFloat() ? given.type() : kFloat32);
    }
    const Tensor inverse = mapConstant(kFloat64, scale, [](Real step) { return Real{1} / step; });
    return emit.activate(emit.sum({{x, inverse}}), "round");
  };
  const auto [least, most] = type.range();
  return clipped(emit, emit.sum({{nearest()}, {zero}}), static_cast<double>(least),
                 static_cast<double>(most))
      .withType(type);
}

} // namespace

std::vector<Operator> quantisationOperators() {
  return {
      {"DequantizeLinear", dequantize, Variables::First},
      {"QuantizeLinear", quantize, Variables::First, "To integers"},
  };
}

} // namespace approx::importer
