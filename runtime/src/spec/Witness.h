// What makes a point a witness in the user's engine too: its values are of the model's input types,
// and it holds by more than that engine's rounding is likely to take.
#pragma once

#include "support/Json.h"

#include <optional>

namespace approx::runtime {

/// A binary floating-point type.
struct Format {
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

class WitnessRules {
public:
  explicit WitnessRules(const Description &model);

  const Format &formatOf(size_t input) const { return *formats[input]; }

  /// The margin to seek in a sum of outputs whose weights have a total size of 1, where the largest
  /// of those outputs has this size. It is a rule of thumb, and no bound.
  double comfortableMargin(double size) const;

private:
  std::vector<const Format *> formats;
  double shareLost;
};

} // namespace approx::runtime
