// Operators that round or compare. On constants they act on what an inference engine holds, since
// its rounding can change their result by far more than a rounding.
#include "Discrete.h"

#include "Elementwise.h"
#include "Steps.h"
#include "Stored.h"
#include "Table.h"

namespace approx::importer {
namespace {

double signOf(double x) { return static_cast<int>(x > 0) - static_cast<int>(x < 0); }

/// The sign of a - b.
double compared(Real a, Real b) {
  const auto [least, most] = extremesOf(a);
  const auto [low, high] = extremesOf(b);
  if (signOf(least - high) != signOf(most - low))
    refuseDisputedChoice();
  return signOf(least - high);
}

Tensor integersToFloats(ElementType type, const Tensor &x) {
  Reals floats;
  floats.reserve(x.count());
  for (int64_t index = 0; index < x.count(); ++index) {
    // A long double holds any of them, so each is rounded only once.
    const auto whole = static_cast<long double>(wholeOf(x.elements()[index]));
    floats.append(
        {type == kFloat32 ? static_cast<float>(whole) : type.nearest(static_cast<double>(whole))});
  }
  return Tensor::constant(type, x.dims(), std::move(floats));
}

Tensor castConstant(ElementType type, const Tensor &x) {
  if (!x.type().isFloat() && type.isFloat())
    return integersToFloats(type, x);
  if (!x.type().isFloat())
    return combineIntegers(type, x, x, [&](Whole a, Whole) { return type == kBool ? a != 0 : a; });
  if (type == kBool)
    return mapConstant(type, x.stored(), [](Real a) { return exactly(compared(a, {}) != 0); });
  if (!type.isFloat())
    return mapConstant(type, x.stored(), [](Real a) {
      return agreed(a, [](double end) { return std::trunc(end); });
    });
  if (type.holdsAllOf(x.type()))
    return x.withType(type);
  const Tensor operand = x.storedWhereKnown();
  Tensor direct = roundedTo(type, operand);
  if (x.type() != kFloat64 || !direct.elements().isFinite())
    return direct;
  // Engines go from float64 to 16 bits by way of float32, and ONNX's text goes directly.
  return combineConstants(type, direct, roundedTo(type, roundedTo(kFloat32, operand)), hullOf);
}

Tensor castTo(Node &node, ElementType type) {
  node.ignore({"round_mode", "saturate"});
  return converted(node.emit, node.inputOrInfinity(0), type, node.feedsArithmetic);
}

Tensor cast(Node &node) {
  return castTo(node, ElementType::fromCode(node.attribute<int64_t>("to")));
}

Tensor castLike(Node &node) { return castTo(node, node.inputOrInfinity(1).type()); }

/// The remainder has the sign of the divisor, or of the dividend with `fmod`.
Tensor modulo(Node &node) {
  const bool truncates = node.flag("fmod");
  const Tensor a = node.input(0).stored();
  const Tensor b = node.input(1).stored();
  if (llvm::is_contained(b.elements().values(), 0))
    refuse(kDividesByZero);
  const bool isExact = a.elements().isExact() && b.elements().isExact();
  if (!isExact && a.type().isFloat())
    refuseDisputedChoice();
  if (!isExact && truncates)
    refuse("With fmod, onnxruntime takes integers through float64, so beyond 2^53 engines may "
           "differ.\n"
           "Export it with fmod = 0.");
  const auto withSign = [&](auto rest, auto divisor) {
    return !truncates && rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
  };
  if (!a.type().isFloat())
    return combineIntegers(a.type(), a, b, [&](Whole x, Whole y) { return withSign(x % y, y); });
  return combineConstants(a.type(), a, b, [&](Real x, Real y) {
    return Real{a.type().nearest(withSign(std::fmod(x.value, y.value), y.value))};
  });
}

Tensor logicalNot(Node &node) {
  const Tensor &x = node.input(0);
  return x.isConstant() ? mapConstant(x.type(), x, [](Real a) { return exactly(a.value == 0); })
                        : isFalse(node.emit, x);
}

/// Of a variable it is `sign` times the activation of `sign` times that.
Operator rounding(llvm::StringRef name, double (*function)(double), llvm::StringRef activation,
                  double sign = 1) {
  const auto import = [=](Node &node) {
    const Tensor &x = node.input(0);
    if (x.isConstant())
      return mapConstant(x.type(), x.stored(), [&](Real a) { return agreed(a, function); });
    Emitter &emit = node.emit;
    return scaledBy(emit, emit.activate(scaledBy(emit, x, {sign}), activation), {sign});
  };
  return {name, import, Variables::First};
}

using Test = Tensor (*)(Emitter &, const Tensor &, const Tensor &);

template <Test Holds>
Tensor opposite(Emitter &emit, const Tensor &a, const Tensor &b) {
  return isFalse(emit, Holds(emit, a, b));
}

Tensor isLess(Emitter &emit, const Tensor &a, const Tensor &b) { return isGreater(emit, b, a); }

template <int Count>
Tensor areMoreTrueThan(Emitter &emit, const Tensor &a, const Tensor &b) {
  requireTruth(a);
  requireTruth(b);
  return isGreater(emit, emit.sum({{a}, {b}}).withType(kInt64), Tensor::scalar({Count}, kInt64));
}

/// `holds` takes two integers. Floats give it the sign of their difference, and 0.
Operator predicate(llvm::StringRef name, const std::function<bool(Whole, Whole)> &holds,
                   Test ofVariables) {
  const auto import = [=](Node &node) {
    if (!node.input(0).isConstant() || !node.input(1).isConstant())
      return ofVariables(node.emit, node.input(0), node.input(1));
    const Tensor a = node.input(0).stored();
    const Tensor b = node.input(1).stored();
    if (!a.type().isFloat() && !b.type().isFloat())
      return combineIntegers(kBool, a, b, holds);
    return combineConstants(
        kBool, a, b, [&](Real x, Real y) { return exactly(holds(wholeOf({compared(x, y)}), 0)); });
  };
  return {name, import, Variables::Any};
}

} // namespace

Real agreed(Real x, llvm::function_ref<double(double)> function) {
  const auto [low, high] = extremesOf(x);
  if (function(low) != function(high))
    refuseDisputedChoice();
  return {function(low)};
}

Tensor converted(Emitter &emit, const Tensor &x, ElementType type, bool feedsArithmetic) {
  if (x.type() == type)
    return x;
  if (type.isFloat() && type.bits < 16)
    refuse("It rounds to floats of under 16 bits, which is not supported.\n"
           "Export the model without that cast.");
  if (x.isConstant())
    return castConstant(type, x);
  if (!type.isFloat() || !x.type().isFloat()) {
    if (Tensor stepped = convertedInSteps(emit, x, type); stepped.type() == type)
      return stepped;
  } else if (type.holdsAllOf(x.type())) {
    return x.withType(type);
  }
  if (x.type() == kFloat64 && type.bits == 16)
    refuse(
        "It rounds float64 to 16 bits, which onnxruntime does by way of float32, and ONNX's text "
        "directly.\nCast to float32 first.");
  if (emit.isDeployed && x.type().isFloat())
    return emit.rounded(x, type).withType(type);
  const bool mayBeLeftOut = feedsArithmetic && type.name() == "float16";
  return emit.activate(x, (mayBeLeftOut ? "perhaps_to_" : "to_") + type.name()).withType(type);
}

std::vector<Operator> discreteOperators() {
  return {
      {"Cast", cast, Variables::First, "Not to floats of under 16 bits"},
      {"CastLike", castLike, Variables::Any, "As Cast"},
      {"Mod", modulo, Variables::None},
      {"Not", logicalNot, Variables::First},
      rounding("Ceil", std::ceil, "floor", -1),
      rounding("Floor", std::floor, "floor"),
      rounding("Round", std::nearbyint, "round"),
      rounding("Sign", signOf, "sign"),
      predicate("And", std::logical_and(), areMoreTrueThan<1>),
      predicate("Equal", std::equal_to(), opposite<isUnequal>),
      predicate("Greater", std::greater(), isGreater),
      predicate("GreaterOrEqual", std::greater_equal(), opposite<isLess>),
      predicate("Less", std::less(), isLess),
      predicate("LessOrEqual", std::less_equal(), opposite<isGreater>),
      predicate("Or", std::logical_or(), areMoreTrueThan<0>),
      predicate("Xor", std::not_equal_to(), isUnequal),
  };
}

} // namespace approx::importer
