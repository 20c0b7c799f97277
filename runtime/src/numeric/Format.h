// The binary floating-point types that a model or a property may declare.
#pragma once

#include <algorithm>
#include <cfloat>
#include <optional>
#include <string_view>

namespace approx::runtime {

struct Format {
  std::string_view name;
  double epsilon; ///< The gap above 1.
  double leastNormal;
  double largest;

  /// The gap between neighbouring values around this one.
  double spacing(double value) const;

  /// The least value that is not below `value`. It may be beyond `largest`.
  double roundUp(double value) const;
  double roundToNearest(double value) const;

  /// The nearest value from `low` to `high`, if there is one.
  std::optional<double> roundWithin(double value, double low, double high) const;
};

inline constexpr Format kFormats[] = {{"float16", 0x1p-10, 0x1p-14, 65504},
                                      {"bfloat16", 0x1p-7, FLT_MIN, 0x1.fep127},
                                      {"float32", FLT_EPSILON, FLT_MIN, FLT_MAX},
                                      {"float64", DBL_EPSILON, DBL_MIN, DBL_MAX}};

/// Null if there is none.
inline const Format *formatNamed(std::string_view name) {
  const Format *found = std::ranges::find(kFormats, name, &Format::name);
  return found == std::end(kFormats) ? nullptr : found;
}

} // namespace approx::runtime
