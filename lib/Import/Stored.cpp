#include "Stored.h"

#include "Engine.h"
#include "Operators/Elementwise.h"

#include <bit>

namespace approx::importer {
namespace {

/// Whether each element of the result is a copy of one, or comes from one operation that IEEE 754
/// defines. Then all engines agree on it.
bool roundsOnce(const GraphNode &node, const Operands &operands) {
  if (node.op == "Pow") {
    const std::optional<Tensor> &exponent = operands[1];
    return exponent && llvm::is_contained({1.0, 2.0}, uniformValue(*exponent).value_or(0));
  }
  if (node.op == "Sum" || node.op == "Mean")
    return operands.size() <= 2;
  return roundsNothing(node) ||
         llvm::is_contained(
             {"Add", "ConstantOfShape", "Div", "Mod", "Mul", "Reciprocal", "Sqrt", "Sub"}, node.op);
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

/// The powers of two that the sizes of a type's normal numbers lie between.
int exponentRangeOf(ElementType type) {
  return llvm::APFloat::semanticsMaxExponent(llvm::APFloat::EnumToSemantics(type.format));
}

/// Whether every order of computing the node from these exact operands rounds nothing.
bool isAlwaysExact(const GraphNode &node, llvm::ArrayRef<Tensor> operands, int64_t terms,
                   int precision) {
  const auto isWhole = [](double x) { return x != 0 && x == std::floor(x); };
  if (node.op == "ReduceProd" && llvm::all_of(operands.front().elements().values(), isWhole))
    return true; // No part of the product is larger than the whole.
  const int factors =
      llvm::is_contained({"CumSum", "ReduceL1", "ReduceSum", "Sum"}, node.op) ? 1 : 2;
  return node.op != "ReduceProd" && llvm::all_of(operands, [&](const Tensor &operand) {
           return factors * digitsOf(operand) + static_cast<int>(llvm::Log2_64_Ceil(terms)) <=
                  precision;
         });
}

/// Whether what an engine computes on the way, such as a sum of squares, may leave the type's
/// range.
bool mayLeaveRange(const GraphNode &node, const Tensor &operand, int64_t terms, int range) {
  double largest = 0;
  double exponents = 0;
  for (const double number : operand.elements().values()) {
    largest = std::max(largest, std::abs(number));
    exponents += number == 0 ? 0 : std::abs(std::log2(std::abs(number)));
  }
  if (node.op == "ReduceProd")
    return exponents >= range - 1;
  return largest > 0 && 2 * std::abs(std::log2(largest)) + std::log2(terms) >= range - 1;
}

/// Moves each element's error out by a share of its size, and by `floor`.
Tensor widened(const Tensor &x, double share, double floor = 0) {
  return mapConstant(x.type(), x, [&](Real y) { return y * Real{1, share} + Real{0, floor}; });
}

/// Where they have no kernel for a type of 16 bits, engines keep float32 from node to node.
Tensor roundedOrKept(const Tensor &x) {
  Tensor rounded = roundedTo(x.type(), x);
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
  std::vector<Tensor> constants;
  for (std::optional<Tensor> &operand : operands)
    if (operand && operand->isConstant()) {
      operand = constants.emplace_back(operand->stored());
      isExact &= operand->elements().isExact() || !operand->type().isFloat();
      terms = std::max(terms, isAccurateFunction(node) ? 1 : operand->count());
    }
  Tensor real = evaluate(operands);
  // From exact operands, the importer's one operation in float64 is the engine's, or rounds to it.
  if (roundsOnce(node, operands))
    return roundedOrKept(
        isExact ? Tensor::constant(real.type(), real.dims(), Reals(real.elements().values()))
                : real);

  const int precision = precisionOf(real.type());
  if (isExact && real.elements().isExact() && digitsOf(real) <= precision &&
      isAlwaysExact(node, constants, terms, precision))
    return real;

  const int range = exponentRangeOf(real.type());
  if (!isAccurateFunction(node) && llvm::any_of(constants, [&](const Tensor &operand) {
        return operand.type().isFloat() && mayLeaveRange(node, operand, terms, range);
      }))
    refuseDisputedChoice();

  // Otherwise an engine gives nearly the result for nearly these operands. Functions that level
  // off, such as a sigmoid, also have an error that does not shrink with them, and any may
  // underflow. A quantised weight of zero stays so.
  const double unit = real.type().unit();
  for (auto [index, operand] : llvm::enumerate(operands))
    if (operand && operand->isConstant() && operand->type().isFloat() &&
        (node.op != "Pow" || index == 0))
      operand = widened(*operand, static_cast<double>(terms + 3) * unit);
  const double underflow = node.op == "DequantizeLinear" ? 0 : 2 * real.type().leastNormal();
  const double floor = isAccurateFunction(node) ? underflow : 8 * unit;
  const Tensor result = widened(evaluate(operands), 8 * unit, floor);
  if (!roundedTo(result.type(), result).elements().isFinite())
    refuseDisputedChoice();
  return result;
}

} // namespace approx::importer
