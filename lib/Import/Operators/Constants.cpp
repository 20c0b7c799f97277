// Operators that make constants, and those with which models compute shapes and weights.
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

/// The elements as an inference engine holds them. See `Tensor::stored`.
Tensor asStored(const Tensor &x) {
  std::vector<double> values(x.count());
  for (auto [index, value] : llvm::enumerate(values))
    value = x.stored(index);
  return Tensor::computed(kFloat64, x.dims(), Reals(std::move(values)));
}

Tensor range(Node &node) {
  const auto scalar = [&](size_t index) {
    return asStored(node.input(index).reshaped({})).elements()[0];
  };
  const Real start = scalar(0);
  const Real step = scalar(2);
  const ElementType type = node.input(0).type();
  const double steps = Tensor::scalar((scalar(1) - start) / step, type).stored(0);
  const int64_t count = countOf({static_cast<int64_t>(std::clamp(std::ceil(steps), 0.0, 0x1p62))});
  Reals elements;
  for (int64_t index = 0; index < count; ++index)
    elements.append(start + exactly(index) * step);
  return Tensor::computed(type, {count}, std::move(elements));
}

Tensor castTo(Node &node, ElementType type) {
  node.ignore({"saturate"});
  const Tensor &x = node.inputOrInfinity(0);
  if (x.type() == type)
    return x;
  if (type.isFloat() && type.bits >= 16)
    return x.isConstant() ? Tensor::constant(type, x.dims(), x.elements()) : x;
  if (type.isFloat() || !x.isConstant())
    refuse("It rounds to integers or to floats of under 16 bits, which is not supported.\n"
           "Export the model without quantisation.");
  return mapConstant(type, asStored(x), [&](Real element) {
    return type == kBool ? exactly(element.value != 0) : Real{std::trunc(element.value)};
  });
}

Tensor cast(Node &node) {
  return castTo(node, ElementType::fromCode(node.attribute<int64_t>("to")));
}

Tensor castLike(Node &node) { return castTo(node, node.input(1).type()); }

/// The remainder has the sign of the divisor, or of the dividend with `fmod`.
Tensor modulo(Node &node) {
  const bool truncates = node.flag("fmod");
  const auto remainder = [&](Real a, Real b) {
    if (b.value == 0 || a.error != 0 || b.error != 0)
      refuse("It divides by zero, or needs the remainder of a rounded number.");
    const Real rest{std::fmod(a.value, b.value)};
    return !truncates && rest.value != 0 && (rest.value < 0) != (b.value < 0) ? rest + b : rest;
  };
  return combineConstants(node.input(0).type(), node.input(0), node.input(1), remainder);
}

Tensor logicalNot(Node &node) {
  return mapConstant(node.input(0).type(), node.input(0),
                     [](Real x) { return exactly(x.value == 0); });
}

Operator rounding(llvm::StringRef name, double (*function)(double)) {
  const auto import = [=](Node &node) {
    return mapConstant(node.input(0).type(), asStored(node.input(0)),
                       [&](Real x) { return Real{function(x.value)}; });
  };
  return {name, import, Variables::None};
}

Operator predicate(llvm::StringRef name, const std::function<bool(double, double)> &holds) {
  const auto import = [=](Node &node) {
    return combineConstants(kBool, asStored(node.input(0)), asStored(node.input(1)),
                            [&](Real a, Real b) { return exactly(holds(a.value, b.value)); });
  };
  return {name, import, Variables::None};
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
  node.ignore({"output_dtype"});
  const Tensor &scale = node.input(1);
  Tensor x = node.input(0);
  const Indices groups = quantisationGroups(node, x, scale);
  if (node.hasInput(2))
    x = combineConstants(
        kFloat64, x, node.input(2).reshaped(scale.dims()).gathered(x.dims(), groups), std::minus());
  return combineConstants(scale.type(), x, scale.gathered(x.dims(), groups), std::multiplies());
}

} // namespace

std::vector<Operator> constantOperators() {
  return {
      {"Cast", cast, Variables::First, "A variable only to a float type of 16 bits or more"},
      {"CastLike", castLike, Variables::Any, "As Cast"},
      {"Constant", constant, Variables::None, "Not sparse"},
      {"ConstantOfShape", constantOfShape, Variables::None},
      {"DequantizeLinear", dequantize, Variables::None},
      {"Mod", modulo, Variables::None},
      {"Not", logicalNot, Variables::None},
      {"Range", range, Variables::None},
      {"Shape", shape, Variables::ShapeOnly},
      {"Size", size, Variables::ShapeOnly},
      rounding("Ceil", std::ceil),
      rounding("Floor", std::floor),
      predicate("And", std::logical_and()),
      predicate("Equal", std::equal_to()),
      predicate("Greater", std::greater()),
      predicate("GreaterOrEqual", std::greater_equal()),
      predicate("Less", std::less()),
      predicate("LessOrEqual", std::less_equal()),
      predicate("Or", std::logical_or()),
  };
}

} // namespace approx::importer
