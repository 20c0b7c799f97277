#include "formats/vnnlib/FloatTerms.h"

namespace approx::runtime::vnnlib {

// The decimal is between two doubles, which round apart only if it is next to a tie.
Number nearestIn(const Format &format, Number decimal, const Token &place) {
  if (!(std::abs(format.roundToNearest(decimal.value)) <= format.largest))
    throw place.error("a number of this assertion is too large for ", format.name);
  if (format.epsilon == DBL_EPSILON)
    return {decimal.value};
  const double low = format.roundToNearest(decimal.low());
  return {low, format.roundToNearest(decimal.high()) - low};
}

Number nearIn(const Format &format, Number decimal) {
  const bool isHeld = decimal.error == 0 && format.roundToNearest(decimal.value) == decimal.value;
  return decimal + Number{0, isHeld ? 0 : format.spacing(decimal.value)};
}

double shareOfRoundings(const Format &format, int64_t roundings) {
  constexpr double kUp = 1 + 0x1p-20;
  return std::expm1(static_cast<double>(roundings) * format.epsilon / 2) * kUp;
}

} // namespace approx::runtime::vnnlib
