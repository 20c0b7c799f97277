#include "numeric/Format.h"

#include <bit>
#include <cmath>
#include <cstdint>

namespace approx::runtime {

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

} // namespace approx::runtime
