// Operators that take the greater or the lesser of two numbers, element by element.
#include "Elementwise.h"
#include "Table.h"
#include "approx/Support/Rounding.h"

namespace approx::importer {
namespace {

using Choice = Tensor (*)(Emitter &, const Tensor &, const Tensor &);

Tensor balancedTree(Emitter &emit, llvm::ArrayRef<Tensor> operands, Choice choose) {
  if (operands.size() == 1)
    return operands.front();
  const Tensor left = balancedTree(emit, operands.take_front(operands.size() / 2), choose);
  return choose(emit, left, balancedTree(emit, operands.drop_front(operands.size() / 2), choose));
}

/// The constants come last, where they are a clip.
template <Choice Choose>
Tensor extremum(Node &node) {
  std::vector<Tensor> variables;
  std::vector<Tensor> constants;
  for (size_t index = 0; index == 0 || node.hasInput(index); ++index) {
    const Tensor &operand = node.inputOrInfinity(index);
    (operand.isConstant() ? constants : variables).push_back(operand);
  }
  if (variables.empty())
    return balancedTree(node.emit, constants, Choose);
  Tensor result = balancedTree(node.emit, variables, Choose);
  for (const Tensor &constant : constants)
    result = Choose(node.emit, result, constant);
  return result;
}

/// An attribute before opset 11, and an input since. `side` is -1 for the lower limit.
Tensor clipLimit(Node &node, llvm::StringRef name, size_t index, float side) {
  if (node.opset < 11)
    return Tensor::scalar({node.realOrInfinity(name, side * std::numeric_limits<float>::max())});
  return node.hasInput(index) ? node.inputOrInfinity(index).reshaped({})
                              : Tensor::scalar({side * kInfinity});
}

Tensor clip(Node &node) {
  const Tensor &x = node.input(0);
  const Tensor low = clipLimit(node, "min", 1, -1);
  const Tensor high = clipLimit(node, "max", 2, 1);
  const std::optional<double> fixedLow = uniformValue(low);
  const std::optional<double> fixedHigh = uniformValue(high);
  if (fixedLow && fixedHigh)
    return clipped(node.emit, x, *fixedLow, *fixedHigh);
  return minimum(node.emit, maximum(node.emit, x, low), high);
}

Tensor hardSigmoid(Node &node) {
  const Tensor line = node.emit.sum({{node.input(0), Tensor::scalar({node.real("alpha", 0.2F)})},
                                     {Tensor::scalar({node.real("beta", 0.5F)})}});
  return clipped(node.emit, line, 0, 1);
}

/// slope x + (1 - slope) relu(x), which has one kink to relax where relu(x) - slope relu(-x) has
/// two.
Tensor parametricRelu(Node &node) {
  const Tensor &x = node.input(0);
  const Tensor &slope = node.input(1);
  if (broadcastDims(x.dims(), slope.dims()) != x.dims())
    refuse("Its slope of shape {0} does not fit an input of shape {1}.", describe(slope.dims()),
           describe(x.dims()));
  if (const std::optional<double> alpha = uniformValue(slope))
    return node.emit.activate(x, "leaky_relu", *alpha);
  const Tensor rest = mapConstant(kFloat64, slope, [](Real alpha) { return Real{1} - alpha; });
  return node.emit.sum({{x, slope}, {clipped(node.emit, x, 0, kInfinity), rest}});
}

} // namespace

std::vector<Operator> extremumOperators() {
  return {
      {"Clip", clip, Variables::Any},
      {"HardSigmoid", hardSigmoid, Variables::First},
      {"Max", extremum<maximum>, Variables::Any},
      {"Min", extremum<minimum>, Variables::Any},
      {"PRelu", parametricRelu, Variables::First},
  };
}

} // namespace approx::importer
