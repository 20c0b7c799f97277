// Arithmetic on each element.
#include "Elementwise.h"
#include "Table.h"

namespace approx::importer {
namespace {

bool isOnIntegers(Node &node) { return !node.input(0).type().isFloat(); }

Tensor onIntegers(Node &node, llvm::function_ref<Whole(Whole, Whole)> function) {
  return combineIntegers(node.input(0).type(), node.input(0), node.input(1), function);
}

Tensor add(Node &node) {
  return isOnIntegers(node) ? onIntegers(node, std::plus())
                            : node.emit.sum({{node.input(0)}, {node.input(1)}});
}

Tensor subtract(Node &node) {
  return isOnIntegers(node)
             ? onIntegers(node, std::minus())
             : node.emit.sum({{node.input(0)}, {node.input(1), Tensor::scalar({-1})}});
}

Tensor negate(Node &node) {
  const Tensor &x = node.input(0);
  return isOnIntegers(node) ? combineIntegers(x.type(), x, x, [](Whole a, Whole) { return -a; })
                            : negated(node.emit, x);
}

Tensor multiply(Node &node) {
  if (!isOnIntegers(node))
    return multiplied(node.emit, node.input(0), node.input(1));
  return onIntegers(node, [](Whole a, Whole b) {
    constexpr Whole kTooLarge = Whole{1} << 64;
    Whole product = 0;
    return __builtin_mul_overflow(a, b, &product) ? kTooLarge : product;
  });
}

Whole truncatedQuotient(Whole a, Whole b) {
  if (b == 0)
    refuse(kDividesByZero);
  return a / b;
}

/// x times a factor that `split` gives in two parts for each pair of constants, plus `shift`.
Tensor timesSplit(Emitter &emit, const Tensor &x, const Tensor &a, const Tensor &b,
                  llvm::function_ref<std::pair<Real, Real>(Real, Real)> split,
                  const Tensor &shift) {
  const auto part = [&](Real std::pair<Real, Real>::*which) {
    return combineConstants(kFloat64, a, b, [&](Real p, Real q) { return split(p, q).*which; });
  };
  return emit.sum({{x, part(&std::pair<Real, Real>::first)},
                   {x, part(&std::pair<Real, Real>::second)},
                   {shift}});
}

/// 1 / x is its sign over the root of its square.
std::pair<Real, Real> splitReciprocal(Real x, Real) {
  const bool isModerate = x.error == 0 && std::abs(std::logb(x.value)) < 100;
  return isModerate ? splitQuotientByRoot({std::copysign(1, x.value)}, x, x, {})
                    : std::pair(Real{1} / x, Real{});
}

Tensor divide(Node &node) {
  const Tensor &a = node.input(0);
  const Tensor &b = node.input(1);
  if (isOnIntegers(node))
    return onIntegers(node, truncatedQuotient);
  if (const std::optional<Tensor> squared = argumentOf(b, "sqrt"))
    return multiplied(node.emit, a, node.emit.activate(*squared, "pow", -0.5));
  if (!b.isConstant())
    return multiplied(node.emit, a, node.emit.activate(b, "reciprocal"));
  if (!a.isConstant() && node.emit.splitsScales)
    return timesSplit(node.emit, a, b, b, splitReciprocal, Tensor::scalar({}));
  if (!a.isConstant())
    return node.emit.sum({{a, mapConstant(kFloat64, b, [](Real x) { return Real{1} / x; })}});
  return combineConstants(a.type(), a, b, std::divides());
}

Tensor scaledSum(Node &node, Real factor) {
  std::vector<Scaled> parts;
  for (const Tensor &input : node.inputs())
    parts.push_back({input, Tensor::scalar(factor)});
  return node.emit.sum(parts);
}

Tensor sum(Node &node) { return scaledSum(node, {1}); }

Tensor mean(Node &node) { return scaledSum(node, Real{1} / exactly(std::ssize(node.inputs()))); }

/// y = (x - mean) / sqrt(variance + epsilon) * scale + shift
Tensor batchNormalization(Node &node) {
  node.ignore({"momentum"});
  if (node.flag("training_mode") || node.hasOutput(1))
    refuse("It is in training mode, where it normalises by the statistics of its input.\n"
           "Export the model in evaluation mode.");
  const Tensor &x = node.inputWithAxes(0, 1);
  Dims expected = x.rank() == 1 ? Dims{1} : Dims(llvm::drop_begin(x.dims()));
  if (node.flag("spatial", true))
    expected.resize(1);
  const auto parameter = [&](size_t index) {
    const Tensor &tensor = node.input(index);
    if (tensor.dims() != expected)
      refuse("Its parameters have the shape {0}, but an input of shape {1} needs {2}.",
             describe(tensor.dims()), describe(x.dims()), describe(expected));
    Dims dims = expected;
    dims.resize(x.rank() - 1, 1);
    return tensor.reshaped(dims);
  };
  const Real epsilon{node.real("epsilon", 1e-5F)};
  // tf2onnx writes a layer normalisation so, with the statistics of x as parameters.
  if (llvm::any_of(llvm::seq(1, 5), [&](int index) { return !node.input(index).isConstant(); })) {
    Emitter &emit = node.emit;
    const Tensor unit = multiplied(
        emit, emit.sum({{x}, {parameter(3), Tensor::scalar({-1})}}),
        emit.activate(emit.sum({{parameter(4)}, {Tensor::scalar(epsilon)}}), "pow", -0.5));
    return emit.sum({{multiplied(emit, unit, parameter(1))}, {parameter(2)}});
  }
  if (node.emit.splitsScales && !x.isConstant())
    return timesSplit(
        node.emit, node.emit.sum({{x}, {parameter(3), Tensor::scalar({-1})}}), parameter(1),
        parameter(4),
        [&](Real scale, Real variance) {
          return splitQuotientByRoot(scale, variance, {1}, epsilon);
        },
        parameter(2));
  const Tensor factor =
      combineConstants(kFloat64, parameter(1), parameter(4), [&](Real scale, Real variance) {
        return scale / squareRoot(variance + epsilon);
      });
  const Tensor negatedMean = mapConstant(kFloat64, parameter(3), std::negate());
  return node.emit.sum({{x, factor}, {negatedMean, factor}, {parameter(2)}});
}

} // namespace

std::vector<Operator> arithmeticOperators() {
  return {
      {"Add", add, Variables::Any},
      {"BatchNormalization", batchNormalization, Variables::Any, "Not in training mode"},
      {"Div", divide, Variables::Any},
      {"Mean", mean, Variables::Any},
      {"Mul", multiply, Variables::Any},
      {"Neg", negate, Variables::First},
      {"Sub", subtract, Variables::Any},
      {"Sum", sum, Variables::Any},
  };
}

} // namespace approx::importer
