#include "Steps.h"

#include "Elementwise.h"
#include "Refusal.h"

namespace approx::importer {
namespace {

/// A constant counts as an engine holds it.
Tensor difference(Emitter &emit, const Tensor &a, const Tensor &b) {
  const auto held = [](const Tensor &x) { return x.isConstant() ? x.stored() : x; };
  return emit.sum({{held(a)}, {held(b), Tensor::scalar({-1})}});
}

/// Integers are tested halfway to the next, where no rounding of a bound leaves a doubt.
Tensor isPositive(Emitter &emit, const Tensor &x, ElementType type) {
  const Tensor lead = type.isFloat() ? x : emit.sum({{x}, {Tensor::scalar({-0.5})}});
  return emit.activate(lead, "step").withType(kBool);
}

} // namespace

void requireTruth(const Tensor &x) {
  if (x.type() != kBool)
    refuse("It needs truth values, and is given numbers. Export the model again.");
}

Tensor isGreater(Emitter &emit, const Tensor &a, const Tensor &b) {
  // A sum would give a ReLU's exact 0 a rounding error.
  if (b.isConstant() && b.rank() <= a.rank() && b.count() == 1 && uniformValue(b.stored()) == 0)
    return isPositive(emit, a, a.type());
  return isPositive(emit, difference(emit, a, b), (a.isConstant() ? b : a).type());
}

Tensor isUnequal(Emitter &emit, const Tensor &a, const Tensor &b) {
  return isPositive(emit, emit.activate(difference(emit, a, b), "abs"),
                    (a.isConstant() ? b : a).type());
}

Tensor isFalse(Emitter &emit, const Tensor &truth) {
  requireTruth(truth);
  return emit.sum({{truth, Tensor::scalar({-1})}, {Tensor::scalar({1})}}).withType(kBool);
}

Tensor chosenBy(Emitter &emit, const Tensor &truth, const Tensor &a, const Tensor &b) {
  // What follows a normalisation counts as partial, and then so does the test.
  if ((emit.isPartial(a) || emit.isPartial(b)) && !emit.isPartial(truth))
    refuse(
        "It chooses by a test on the model's input, and a side may be undefined where it is not "
        "chosen.\nWrite it as one function of the tested value on each side, or without a choice.");
  const auto constantPart = [](const Tensor &x) { return x.isConstant() ? x : Tensor::scalar({}); };
  std::vector<Scaled> parts{{steppedBetween(emit, truth, constantPart(a), constantPart(b))}};
  if (!a.isConstant())
    parts.push_back({multiplied(emit, truth, a)});
  if (!b.isConstant())
    parts.push_back({multiplied(emit, isFalse(emit, truth), b)});
  return emit.sum(parts);
}

// A mask such as -1e9 gets a step of its own. Taking it from itself would swallow the other side.
Tensor steppedBetween(Emitter &emit, const Tensor &truth, const Tensor &a, const Tensor &b) {
  constexpr double kVast = 1 << 16;
  const bool isMask =
      llvm::any_of(b.elements().values(), [](double x) { return std::abs(x) > kVast; });
  const Tensor falsehood = isFalse(emit, truth);
  return emit.sum({{truth, a}, {isMask ? isPositive(emit, falsehood, kBool) : falsehood, b}});
}

Tensor convertedInSteps(Emitter &emit, const Tensor &x, ElementType type) {
  if (type == kBool)
    return isUnequal(emit, x, Tensor::scalar({}));
  if (x.type().isFloat()) {
    // The greatest of 64 bits becomes the power of two above it, which is then left out.
    const auto [least, most] = type.range();
    const double highest = std::min(static_cast<double>(most),
                                    std::nextafter(std::ldexp(1, type.bits - (least < 0)), 0));
    return emit.activate(x, "truncate", {static_cast<double>(least), highest}).withType(type);
  }
  const auto [least, most] = x.type().range();
  if (!type.isFloat()) {
    if (least < type.range().first || most > type.range().second)
      refuse(
          "It casts integers that depend on the model's input to a type that may not hold them.\n"
          "Cast them to a float type instead.");
    return x.withType(type);
  }
  const auto highest = static_cast<double>(most);
  if (type == kFloat64 || (x.type().bits <= 16 && type.nearest(highest) == highest))
    return x.withType(type);
  return x.withType(kFloat64);
}

} // namespace approx::importer
