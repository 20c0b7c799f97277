// The values that each of the model's inputs can take.
#pragma once

#include "Drivers/Verify/Problem.h"

namespace approx::runtime::verify {

/// A binary floating-point type.
struct Format {
  int digits;
  int leastExponent; ///< As frexp gives it for the smallest normal number.
  double largest;

  /// The gap between neighbouring values around this one.
  double spacing(double value) const;

  /// The least value that is not below `value`. It may be beyond `largest`.
  double roundUp(double value) const;
  double roundToNearest(double value) const;
};

class InputTypes {
public:
  explicit InputTypes(const Description &model);

  /// Moves a point to the nearest values that the ends allow, or returns nothing if there are none.
  /// A fixed input takes the nearest value of all. The box holds the point, and one that is allowed
  /// exactly.
  std::optional<Box> snap(std::span<double> point, const Ends &ends) const;

  /// Whether the box is nowhere wider than the gap between values.
  bool isWithinOneStep(const Box &box) const;

  /// The unit roundoff of the coarsest type.
  double roundoff() const { return std::ldexp(1, -fewestDigits); }

private:
  std::vector<const Format *> formats;
  int fewestDigits = std::numeric_limits<double>::digits;
};

} // namespace approx::runtime::verify
