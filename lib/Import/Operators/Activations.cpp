// Operators that are one entry of the activation table, or a few.
#include "Elementary.h"
#include "Elementwise.h"
#include "Table.h"

#include <numbers>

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

Tensor gelu(Node &node) {
  const bool usesTanh = node.choice("approximate", {"none", "tanh"}) == "tanh";
  return node.emit.activate(node.input(0), usesTanh ? "gelu_tanh" : "gelu");
}

/// c x * d (1 + tanh(a x + b x^3)), whose `numbers` are a, b, c and d.
Tensor writtenGelu(Node &node) {
  const Reals numbers = node.floats("numbers").reshaped({4}).elements();
  const Tensor &x = node.input(0);
  const int64_t rank = std::clamp<int64_t>(node.integer("rank", 0), 0, kMostAxes);
  const Tensor y = node.emit.activate(x, "gelu_cubic", {numbers[0].value, numbers[1].value});
  return scaledBy(node.emit, y, Real{2} * numbers[2] * numbers[3])
      .reshaped(broadcastDims(x.dims(), Dims(rank, 1)));
}

/// x sigmoid(alpha x)
Tensor swish(Node &node) {
  Emitter &emit = node.emit;
  const Tensor &x = node.input(0);
  return multiplied(emit, x, emit.activate(scaledBy(emit, x, {node.real("alpha", 1)}), "sigmoid"));
}

/// An activation of the first input, times the second.
template <Tensor (*Gate)(Node &)>
Tensor gatedUnit(Node &node) {
  if (node.input(0).dims() != node.input(1).dims())
    refuse("Its inputs have the shapes {0} and {1}, which must be equal.",
           describe(node.input(0).dims()), describe(node.input(1).dims()));
  return multiplied(node.emit, Gate(node), node.input(1));
}

/// Of a value and what replaces a NaN in it. An undefined value stays undefined.
Tensor nanGuard(Node &node) {
  const Tensor &x = node.input(0);
  return node.emit.broadcast(x, broadcastDims(x.dims(), node.input(1).dims()));
}

/// alpha elu(x / alpha)
Tensor celu(Node &node) {
  const Real alpha{node.real("alpha", 1)};
  if (alpha.value <= 0)
    refuse("Its alpha is not positive, which is not supported.");
  const Tensor scaled = scaledBy(node.emit, node.input(0), Real{1} / alpha);
  return scaledBy(node.emit, node.emit.activate(scaled, "elu", 1.0), alpha);
}

Tensor mish(Node &node) {
  Emitter &emit = node.emit;
  const Tensor &x = node.input(0);
  return multiplied(emit, x, emit.activate(emit.activate(x, "softplus"), "tanh"));
}

/// (exp(x) + Sign exp(-x)) / 2
template <int Sign>
Tensor hyperbolic(Node &node) {
  Emitter &emit = node.emit;
  const Tensor &x = node.input(0);
  return emit.sum({{emit.activate(x, "exp"), Tensor::scalar({0.5})},
                   {emit.activate(negated(emit, x), "exp"), Tensor::scalar({0.5 * Sign})}});
}

Tensor plus(Emitter &emit, const Tensor &x, Real number) {
  return emit.sum({{x}, {Tensor::scalar(number)}});
}

Tensor exponentialLessOne(Node &node) {
  return plus(node.emit, node.emit.activate(node.input(0), "exp"), {-1});
}

Tensor logOfOnePlus(Node &node) {
  return node.emit.activate(plus(node.emit, node.input(0), {1}), "log");
}

Tensor tangent(Node &node) {
  Emitter &emit = node.emit;
  const Tensor &x = node.input(0);
  return multiplied(emit, emit.activate(x, "sin"),
                    emit.activate(emit.activate(x, "cos"), "reciprocal"));
}

/// pi / 2 - asin(x)
Tensor arccosine(Node &node) {
  constexpr Real kRightAngle{std::numbers::pi / 2, 0x1p-53};
  return plus(node.emit, negated(node.emit, node.emit.activate(node.input(0), "asin")),
              kRightAngle);
}

/// log(x + sqrt(x^2 + 1)), for each half by itself, since the sum would cancel below zero.
Tensor areaSine(Node &node) {
  Emitter &emit = node.emit;
  const auto half = [&](double sign) {
    const Tensor size = emit.activate(scaledBy(emit, node.input(0), {sign}), "relu");
    const Tensor root = emit.activate(plus(emit, emit.activate(size, "square"), {1}), "sqrt");
    return Scaled{emit.activate(emit.sum({{size}, {root}}), "log"), Tensor::scalar({sign})};
  };
  return emit.sum({half(1), half(-1)});
}

/// (log(1 + x) - log(1 - x)) / 2
Tensor areaTangent(Node &node) {
  Emitter &emit = node.emit;
  const auto half = [&](double sign) {
    return Scaled{emit.activate(plus(emit, scaledBy(emit, node.input(0), {sign}), {1}), "log"),
                  Tensor::scalar({sign / 2})};
  };
  return emit.sum({half(1), half(-1)});
}

/// A probability can underflow where its logarithm is harmless, so that is taken directly.
Tensor log(Node &node) {
  Emitter &emit = node.emit;
  const Tensor &x = node.input(0);
  std::optional<Tensor> result = argumentOf(x, "exp");
  if (const std::optional<Tensor> odds = argumentOf(x, "sigmoid"))
    result = negated(emit, emit.activate(negated(emit, *odds), "softplus"));
  if (!result)
    return emit.activate(x, "log");
  if (const std::optional<Tensor> logits = emit.logitsOf(x))
    emit.noteLogits(*result, *logits);
  return *result;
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
  if (base.isConstant() && exponent.isConstant())
    return combineConstants(base.type(), base, base.type().isFloat() ? exponent : exponent.stored(),
                            raised);
  if (!base.type().isFloat())
    refuse("It raises integers to a power that depends on the model's input.\n"
           "Cast them to a float type first.");
  if (!exponent.isConstant() || !exponent.elements().isExact() || exponent.count() == 0) {
    Emitter &emit = node.emit;
    const std::optional<Tensor> known = argumentOf(base, "exp");
    return emit.activate(multiplied(emit, exponent, known ? *known : emit.activate(base, "log")),
                         "exp");
  }
  const Dims dims = broadcastDims(base.dims(), exponent.dims());
  return raiseEach(node.emit, node.emit.broadcast(base, dims), node.emit.broadcast(exponent, dims));
}

} // namespace

std::vector<Operator> activationOperators() {
  return {
      {"approx.Gelu", writtenGelu, Variables::First},
      {"approx.NanGuard", nanGuard, Variables::Any},
      {"Acos", arccosine, Variables::First},
      {"Asinh", areaSine, Variables::First},
      {"Atanh", areaTangent, Variables::First},
      {"Celu", celu, Variables::First},
      {"Cosh", hyperbolic<1>, Variables::First},
      {"Expm1", exponentialLessOne, Variables::First},
      {"GeGLU", gatedUnit<gelu>, Variables::Any},
      {"Gelu", gelu, Variables::First},
      {"Log", log, Variables::First},
      {"Log1p", logOfOnePlus, Variables::First},
      {"Mish", mish, Variables::First},
      {"Pow", power, Variables::Any,
       "An exponent that varies or is computed with rounding needs a positive base"},
      {"Sinh", hyperbolic<-1>, Variables::First},
      {"SwiGLU", gatedUnit<swish>, Variables::Any},
      {"Swish", swish, Variables::First},
      {"Tan", tangent, Variables::First},
      activation("Abs", "abs"),
      activation("Acosh", "acosh"),
      activation("Asin", "asin"),
      activation("Atan", "atan"),
      activation("Cos", "cos"),
      activation("Elu", "elu", {{"alpha", 1.0F}}),
      activation("Erf", "erf"),
      activation("Exp", "exp"),
      activation("HardSwish", "hardswish"),
      activation("LeakyRelu", "leaky_relu", {{"alpha", 0.01F}}),
      activation("Reciprocal", "reciprocal"),
      activation("Relu", "relu"),
      activation("Selu", "selu", {{"alpha", 1.67326319F}, {"gamma", 1.05070102F}}),
      activation("Sigmoid", "sigmoid"),
      activation("Sin", "sin"),
      activation("Softplus", "softplus"),
      activation("Softsign", "softsign"),
      activation("Sqrt", "sqrt"),
      activation("Tanh", "tanh"),
  };
}

} // namespace approx::importer
