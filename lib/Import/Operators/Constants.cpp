// Operators that make constants, shapes and weights.
#include "Table.h"

namespace approx::importer {
namespace {

Tensor constant(Node &node) {
  if (node.has("value_int"))
    return Tensor::integers({node.attribute<int64_t>("value_int")}).reshaped({});
  if (node.has("value_ints"))
    return Tensor::integers(node.attribute<Dims>("value_ints"));
  if (node.has("value_float"))
    return Tensor::scalar({node.attribute<double>("value_float")}, kFloat32);
  if (node.has("value_floats"))
    return node.floats("value_floats");
  if (!node.has("value"))
    node.requireAllRead();
  return node.attribute<StoredTensor>("value")();
}

Tensor constantOfShape(Node &node) {
  const Tensor value =
      node.has("value") ? node.attribute<StoredTensor>("value")() : Tensor::scalar({}, kFloat32);
  return node.emit.broadcast(value.reshaped({}), node.integerInput(0));
}

Tensor shape(Node &node) {
  const Tensor &x = node.input(0);
  const auto bound = [&](llvm::StringRef name, int64_t fallback) {
    const int64_t axis = node.integer(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const int64_t start = bound("start", 0);
  const int64_t end = std::max(bound("end", x.rank()), start);
  return Tensor::integers(llvm::ArrayRef(x.dims()).slice(start, end - start));
}

Tensor size(Node &node) { return Tensor::integers({node.input(0).count()}).reshaped({}); }

/// The steps are counted as onnxruntime does: the difference in its type, the quotient in float64.
Tensor range(Node &node) {
  const ElementType type = node.input(0).type();
  const auto scalar = [&](size_t index) { return node.input(index).reshaped({}).stored(0); };
  const auto rounded = [=](double x) { return type.isFloat() ? type.nearest(x) : x; };
  const double start = scalar(0);
  const double step = scalar(2);
  const Real steps = Real{rounded(scalar(1) - start)} / Real{step};
  const int64_t count =
      countOf({static_cast<int64_t>(std::clamp(std::ceil(steps.value), 0.0, 0x1p62))});
  Reals elements;
  for (int64_t index = 0; index < count; ++index)
    elements.append(Real{start} + exactly(index) * Real{step});
  const Tensor result = Tensor::computed(type, {count}, std::move(elements));
  // Some engines multiply the step, and some add it again and again.
  return result.withStored([=] {
    Reals held;
    double sum = start;
    for (int64_t index = 0; index < count; ++index, sum = rounded(sum + step)) {
      const double product = static_cast<double>(index) * step;
      const auto [low, high] =
          std::minmax({sum, rounded(start + product), rounded(start + rounded(product))});
      held.append(between(low, high));
    }
    return Tensor::constant(type, {count}, std::move(held));
  });
}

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
    refuse("Its scale of shape {0} does not fit weights of shape {1}.", describe(scale.dims()),
           describe(x.dims()));
  if (block <= 0)
    return broadcastIndices(expected, x.dims());
  const int64_t inner = stridesOf(x.dims())[axis];
  Indices groups = countingUp(x.count());
  for (int32_t &at : groups)
    at = (at / inner / length * expected[axis] + at / inner % length / block) * inner + at % inner;
  return groups;
}

/// (x - zero point) * scale
Tensor dequantize(Node &node) {
  const Tensor &scale = node.input(1);
  const int64_t named = node.integer("output_dtype", 0);
  const ElementType type = named == 0 ? scale.type() : ElementType::fromCode(named);
  Tensor x = node.input(0);
  const Indices groups = quantisationGroups(node, x, scale);
  if (node.hasInput(2))
    x = combineConstants(
        kFloat64, x, node.input(2).reshaped(scale.dims()).gathered(x.dims(), groups), std::minus());
  return combineConstants(type, x, scale.gathered(x.dims(), groups), std::multiplies());
}

} // namespace

std::vector<Operator> constantOperators() {
  return {
      {"Constant", constant, Variables::None, "Not sparse"},
      {"ConstantOfShape", constantOfShape, Variables::None},
      {"DequantizeLinear", dequantize, Variables::None},
      {"Range", range, Variables::None},
      {"Shape", shape, Variables::ShapeOnly},
      {"Size", size, Variables::ShapeOnly},
  };
}

} // namespace approx::importer
