// What makes a point a witness in the user's engine too: its values are of the model's input types,
// and it holds by more than that engine's rounding is likely to take.
#pragma once

#include "numeric/Format.h"
#include "support/Json.h"

namespace approx::runtime {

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
