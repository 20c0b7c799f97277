#include "Stored.h"

#include "Operators/Elementwise.h"

#include <bit>

namespace approx::importer {
namespace {

/// Whether each element of the result is a copy of one, or comes from one operation that IEEE 754
/// defines. Then all engines agree on it.
bool roundsOnce(const GraphNode &node, const Operands &operands) {
  if (node.op == "Pow")
    return operands[1] && llvm::is_contained({1.0, 2.0}, uniformValue(*operands[1]).value_or(0));
  if (node.op == "Sum" || node.op == "Mean")
    return operands.size() <= 2;
  return llvm::is_contained({"Abs",          "Add",           "Cast",         "CastLike",
                             "Ceil",         "Clip",          "Concat",       "ConstantOfShape",
                             "DepthToSpace", "Div",           "Dropout",      "Expand",
                             "Flatten",      "Floor",         "Gather",       "GatherElements",
                             "GatherND",     "GlobalMaxPool", "Identity",     "If",
                             "Max",          "MaxPool",       "Min",          "Mod",
                             "Mul",          "Neg",           "Pad",          "Reciprocal",
                             "ReduceMax",    "ReduceMin",     "Relu",         "Reshape",
                             "ScatterND",    "Slice",         "SpaceToDepth", "Split",
                             "Sqrt",         "Squeeze",       "Sub",          "Tile",
                             "TopK",         "Transpose",     "Trilu",        "Unsqueeze",
                             "Where"},
                            node.op);
}

/// Whether it acts on each element alone, and engines err by a small share of its result.
bool isAccurateFunction(const GraphNode &node) {
  return llvm::is_contained({"Cos", "DequantizeLinear", "Exp", "Log", "Pow", "Sin"}, node.op);
}

int precisionOf(ElementType type) {
  return static_cast<int>(
      llvm::APFloat::semanticsPrecision(llvm::APFloat::EnumToSemantics(type.format)));
}

/// How many binary digits it takes to write all the elements, and 1, with one exponent.
int digitsOf(const Tensor &x) {
  int highest = 1;
  int lowest = 0;
  for (const double number : x.elements().values()) {
    if (number == 0 || !std::isfinite(number))
      continue;
    int exponent = 0;
    const auto digits =
        static_cast<uint64_t>(std::ldexp(std::frexp(std::abs(number), &exponent), 53));
    highest = std::max(highest, exponent);
    lowest = std::min(lowest, exponent - 53 + std::countr_zero(digits));
  }
  return highest - lowest;
}

/// Moves each element's error out by a share of its size, and by `floor`.
Tensor widened(const Tensor &x, double share, double floor = 0) {
  return mapConstant(x.type(), x, [&](Real y) { return y * Real{1, share} + Real{0, floor}; });
}

/// Where they have no kernel for a type of 16 bits, engines keep float32 from node to node.
Tensor roundedOrKept(const Tensor &x) {
  const Tensor rounded = roundedTo(x.type(), x);
  if (x.type().bits >= 32 || !x.elements().isFinite())
    return rounded;
  return combineConstants(x.type(), rounded, roundedTo(kFloat32, x), hullOf);
}

} // namespace

Tensor roundedTo(ElementType type, const Tensor &x) {
  Reals rounded;
  rounded.reserve(x.count());
  for (int64_t index = 0; index < x.count(); ++index) {
    const auto [low, high] = extremesOf(x.elements()[index]);
    rounded.append(between(type.nearest(low), type.nearest(high)));
  }
  return Tensor::constant(type, x.dims(), std::move(rounded));
}

Tensor storedResult(const GraphNode &node, Operands operands,
                    llvm::function_ref<Tensor(Operands)> evaluate) {
  bool isExact = true;
  int64_t terms = 1;
  for (std::optional<Tensor> &operand : operands)
    if (operand && operand->isConstant()) {
      operand = operand->stored();
      isExact &= operand->elements().isExact() || !operand->type().isFloat();
      terms = std::max(terms, isAccurateFunction(node) ? 1 : operand->count());
    }
  const Tensor real = evaluate(operands);
  // From exact operands, the importer's one operation in float64 is the engine's, or rounds to it.
  if (roundsOnce(node, operands))
    return roundedOrKept(
        isExact ? Tensor::constant(real.type(), real.dims(), Reals(real.elements().values()))
                : real);

  // Sums of products of short numbers are exact in any order.
  const int precision = precisionOf(real.type());
  const auto isShort = [&](const std::optional<Tensor> &operand) {
    return !operand || !operand->isConstant() ||
           2 * digitsOf(*operand) + static_cast<int>(llvm::Log2_64_Ceil(terms)) <= precision;
  };
  if (isExact && real.elements().isExact() && digitsOf(real) <= precision &&
      llvm::all_of(operands, isShort))
    return real;

  // Otherwise an engine gives nearly the result for nearly these operands. Functions that level
  // off, such as a sigmoid, also have an error that does not shrink with them.
  const double unit = std::ldexp(1, -precision);
  for (auto [index, operand] : llvm::enumerate(operands))
    if (operand && operand->isConstant() && operand->type().isFloat() &&
        (node.op != "Pow" || index == 0))
      operand = widened(*operand, static_cast<double>(terms + 3) * unit);
  return widened(evaluate(operands), 8 * unit, isAccurateFunction(node) ? 0 : 8 * unit);
}

} // namespace approx::importer
