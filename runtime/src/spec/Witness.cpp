#include "spec/Witness.h"

#include "formats/Array.h"
#include "support/Error.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

namespace approx::runtime {
namespace {

/// What another engine's rounding may take from an output in float32.
constexpr double kShareLost = 2e-5;
/// In a coarser type, it may take this many roundings.
constexpr double kRoundingsLost = 4;

constexpr std::pair<std::string_view, Format> kFormats[] = {
    {"float16", {0x1p-10, 0x1p-14, 65504}},
    {"bfloat16", {0x1p-7, FLT_MIN, 0x1.fep127}},
    {"float32", {FLT_EPSILON, FLT_MIN, FLT_MAX}},
    {"float64", {DBL_EPSILON, DBL_MIN, DBL_MAX}}};

const Format &formatFor(const Tensor &input) {
  for (const auto &[name, format] : kFormats)
    if (name == input.type)
      return format;
  throw badInput("the model's input ", excerpt(input.name), " has the type ", excerpt(input.type),
                 ", for which no witness can be given. Export it with float32 inputs");
}

} // namespace

double Format::spacing(double value) const {
  constexpr uint64_t kExponentBits = 0x7ffULL << (DBL_MANT_DIG - 1);
  const auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(value) & kExponentBits);
  return std::clamp(power, leastNormal, 0x1p1023) * epsilon;
}

double Format::roundUp(double value) const {
  return std::ceil(value / spacing(value)) * spacing(value) + 0;
}

double Format::roundToNearest(double value) const {
  return std::nearbyint(value / spacing(value)) * spacing(value) + 0;
}

std::optional<double> Format::roundWithin(double value, double low, double high) const {
  low = std::max(low, -largest);
  high = std::min(high, largest);
  double rounded = roundToNearest(std::min(std::max(value, low), high));
  if (rounded < low)
    rounded = roundUp(low);
  else if (rounded > high)
    rounded = 0 - roundUp(-high);
  return rounded >= low && rounded <= high ? std::optional(rounded) : std::nullopt;
}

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
