#include "Drivers/Verify/InputTypes.h"

#include "Formats/Array.h"

#include <algorithm>
#include <cfloat>

namespace approx::runtime::verify {
namespace {

constexpr std::pair<std::string_view, Format> kFormats[] = {
    {"float16", {11, -13, 65504}},
    {"bfloat16", {8, FLT_MIN_EXP, 0x1.fep127}},
    {"float32", {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX}},
    {"float64", {DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX}}};

const Format &formatOf(const Tensor &input) {
  for (const auto &[name, format] : kFormats)
    if (name == input.type)
      return format;
  throw badInput("the model's input ", excerpt(input.name), " has the type ", excerpt(input.type),
                 ", for which no witness can be given. Export it with float32 inputs");
}

} // namespace

double Format::spacing(double value) const {
  int exponent = 0;
  std::frexp(value, &exponent);
  return std::ldexp(1, (value == 0 ? leastExponent : std::max(exponent, leastExponent)) - digits);
}

double Format::roundUp(double value) const {
  return std::ceil(value / spacing(value)) * spacing(value) + 0;
}

double Format::roundToNearest(double value) const {
  return std::nearbyint(value / spacing(value)) * spacing(value) + 0;
}

InputTypes::InputTypes(const Description &model) {
  for (const Tensor &input : model.inputs) {
    formats.insert(formats.end(), elementCount(input.shape), &formatOf(input));
    fewestDigits = std::min(fewestDigits, formatOf(input).digits);
  }
}

std::optional<Box> InputTypes::snap(std::span<double> point, const Ends &ends) const {
  Box box;
  for (size_t i = 0; i < point.size(); ++i) {
    const Format &format = *formats[i];
    const End &low = ends[2 * i];
    const End &high = ends[2 * i + 1];
    const double least = std::max(format.roundUp(low.inner), -format.largest);
    const double most = std::min(0 - format.roundUp(high.inner), format.largest);
    if (least <= most) {
      point[i] = std::clamp(format.roundToNearest(point[i]), least, most);
      box.lower.push_back(point[i]);
      box.upper.push_back(point[i]);
    } else if (low.written == -high.written && !low.isOpen && !high.isOpen) {
      point[i] = format.roundToNearest(low.written);
      box.lower.push_back(std::min(point[i], low.outer));
      box.upper.push_back(std::max(point[i], -high.outer));
    } else {
      return std::nullopt;
    }
    if (!(std::abs(point[i]) <= format.largest))
      return std::nullopt;
  }
  return box;
}

bool InputTypes::isWithinOneStep(const Box &box) const {
  for (size_t i = 0; i < box.size(); ++i)
    if (box.varies(i) && box.width(i) > formats[i]->spacing(box.magnitude(i)))
      return false;
  return true;
}

} // namespace approx::runtime::verify
