// The values that each of the model's inputs can take, and what else bears on a witness.
#pragma once

#include "spec/Problem.h"
#include "spec/Witness.h"

namespace approx::runtime::verify {

class InputTypes : public WitnessRules {
public:
  explicit InputTypes(const Description &model)
      : WitnessRules(model), isPiecewise(model.isPiecewise), isExact(model.isExact),
        isContinuous(model.isContinuous) {}

  /// Moves a point to the nearest values that the ends allow, or returns nothing if there are none.
  /// A fixed input takes the nearest value of all. The box holds the point, and one that is allowed
  /// exactly.
  std::optional<Box> snap(std::span<double> point, const Ends &ends) const;

  /// Whether the box is nowhere wider than the gap between values.
  bool isWithinOneStep(const Box &box) const;

  /// Of the network, as in its description.
  bool isPiecewise;
  bool isExact;
  bool isContinuous;
};

} // namespace approx::runtime::verify
