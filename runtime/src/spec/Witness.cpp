#include "spec/Witness.h"

#include "formats/Array.h"
#include "support/Error.h"

namespace approx::runtime {
namespace {

/// What another engine's rounding may take from an output in float32.
constexpr double kShareLost = 2e-5;
/// In a coarser type, it may take this many roundings.
constexpr double kRoundingsLost = 4;

const Format &formatFor(const Tensor &input) {
  if (const Format *format = formatNamed(input.type))
    return *format;
  throw badInput("the model's input ", excerpt(input.name), " has the type ", excerpt(input.type),
                 ", for which no witness can be given. Export it with float32 inputs");
}

} // namespace

WitnessRules::WitnessRules(const Description &model) : shareLost(kShareLost) {
  for (const Tensor &input : model.inputs) {
    const Format &format = formatFor(input);
    formats.insert(formats.end(), elementCount(input.shape), &format);
    shareLost = std::max(shareLost, kRoundingsLost * format.epsilon / 2);
  }
}

double WitnessRules::comfortableMargin(double size) const {
  return shareLost * std::clamp(size, 1.0, DBL_MAX);
}

} // namespace approx::runtime
