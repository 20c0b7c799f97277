// The values that each of the model's inputs can take.
#pragma once

#include "spec/Problem.h"
#include "spec/Witness.h"

namespace approx::runtime::verify {

class InputTypes : public WitnessRules {
public:
  using WitnessRules::WitnessRules;

  /// Moves a point to the nearest values that the ends allow, or returns nothing if there are none.
  /// A fixed input takes the nearest value of all. The box holds the point, and one that is allowed
  /// exactly.
  std::optional<Box> snap(std::span<double> point, const Ends &ends) const;

  /// Whether the box is nowhere wider than the gap between values.
  bool isWithinOneStep(const Box &box) const;
};

} // namespace approx::runtime::verify
