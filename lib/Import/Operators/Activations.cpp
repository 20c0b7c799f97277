// Operators that are one entry of the activation table.
#include "Table.h"

namespace approx::importer {
namespace {

/// A float attribute and its default.
using Parameter = std::pair<llvm::StringRef, float>;

Operator activation(llvm::StringRef op, llvm::StringRef function,
                    const std::vector<Parameter> &parameters = {}) {
  const auto import = [=](Node &node) {
    llvm::SmallVector<double> values;
    for (const auto &[name, fallback] : parameters)
      values.push_back(node.real(name, fallback));
    return node.emit.activate(node.input(0), function, values);
  };
  return {op, import, Variables::First};
}

/// For operators with which models also compute shapes and weights, which must stay constants.
Operator folding(llvm::StringRef op, llvm::StringRef function, Real (*onConstant)(Real)) {
  const auto import = [=](Node &node) {
    const Tensor &x = node.input(0);
    return x.isConstant() ? mapConstant(x.type(), x, onConstant) : node.emit.activate(x, function);
  };
  return {op, import, Variables::First};
}

Tensor gelu(Node &node) {
  const bool usesTanh = node.choice("approximate", {"none", "tanh"}) == "tanh";
  return node.emit.activate(node.input(0), usesTanh ? "gelu_tanh" : "gelu");
}

Real raise(Real base, Real exponent) {
  constexpr int kLargestExponent = 64;
  const double halves = 2 * std::abs(exponent.value);
  if (exponent.error != 0 || halves != std::floor(halves) || halves > 2 * kLargestExponent)
    refuse("Its exponent must be a multiple of 0.5, of magnitude {0} at most.", kLargestExponent);
  Real power = static_cast<int>(halves) % 2 == 1 ? squareRoot(base) : Real{1};
  for (int count = static_cast<int>(halves) / 2; count > 0; --count)
    power = power * base;
  return exponent.value < 0 ? Real{1} / power : power;
}

/// Applies one activation for each distinct exponent. Both have the same shape.
Tensor raiseEach(Emitter &emit, const Tensor &base, const Tensor &exponents) {
  std::map<double, Indices> elementsWith;
  for (const auto [index, exponent] : llvm::enumerate(exponents.elements().values()))
    elementsWith[exponent].push_back(index);
  constexpr size_t kMostExponents = 256;
  if (elementsWith.size() > kMostExponents)
    refuse("It has {0} different exponents, and the limit is {1}.", elementsWith.size(),
           kMostExponents);
  std::vector<Tensor> powers;
  Indices order(base.count());
  int32_t next = 0;
  for (const auto &[exponent, elements] : elementsWith) {
    powers.push_back(
        emit.activate(emit.pick(base, {std::ssize(elements)}, elements), "pow", exponent));
    for (const int32_t element : elements)
      order[element] = next++;
  }
  return emit.pick(powers, base.dims(), order);
}

Tensor power(Node &node) {
  const Tensor &base = node.input(0);
  const Tensor &exponent = node.input(1);
  if (base.isConstant())
    return combineConstants(base.type(), base, exponent, raise);
  if (!exponent.elements().isExact() || exponent.count() == 0)
    refuse("Its exponent is empty, or is computed with rounding. Store it as a constant.");
  const Dims dims = broadcastDims(base.dims(), exponent.dims());
  return raiseEach(node.emit, node.emit.broadcast(base, dims), node.emit.broadcast(exponent, dims));
}

} // namespace

std::vector<Operator> activationOperators() {
  return {
      {"Gelu", gelu, Variables::First},
      {"Pow", power, Variables::First, "A constant base only to multiples of 0.5, from -64 to 64"},
      activation("Cos", "cos"),
      activation("Elu", "elu", {{"alpha", 1.0F}}),
      activation("Erf", "erf"),
      activation("Exp", "exp"),
      activation("HardSwish", "hardswish"),
      activation("LeakyRelu", "leaky_relu", {{"alpha", 0.01F}}),
      activation("Log", "log"),
      activation("Relu", "relu"),
      activation("Selu", "selu", {{"alpha", 1.67326319F}, {"gamma", 1.05070102F}}),
      activation("Sigmoid", "sigmoid"),
      activation("Sin", "sin"),
      activation("Softplus", "softplus"),
      activation("Tanh", "tanh"),
      folding("Abs", "abs", [](Real x) { return x.value < 0 ? -x : x; }),
      folding("Reciprocal", "reciprocal", [](Real x) { return Real{1} / x; }),
      folding("Sqrt", "sqrt", squareRoot),
  };
}

} // namespace approx::importer
