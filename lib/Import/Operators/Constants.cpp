// Operators that make constants, shapes and weights.
#include "Integers.h"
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
  node.ignore({"stash_type"}); // It is only for those of 16 bits.
  if (!node.input(0).isConstant() || !node.input(1).isConstant() || !node.input(2).isConstant())
    return shiftedRange(node.emit, node.input(0), node.input(1), node.input(2));
  const ElementType type = node.input(0).type();
  if (type.isFloat() && type.bits < 32)
    refuse("It counts in floats of under 32 bits, which is not supported.\n"
           "Count in float32, and cast the result.");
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

} // namespace

std::vector<Operator> constantOperators() {
  return {
      {"Constant", constant, Variables::None, "Not sparse"},
      {"ConstantOfShape", constantOfShape, Variables::None},
      {"Range", range, Variables::Any, "Variables must be integers, and its length fixed"},
      {"Shape", shape, Variables::ShapeOnly},
      {"Size", size, Variables::ShapeOnly},
  };
}

} // namespace approx::importer
