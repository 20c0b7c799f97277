// Seeks the inputs of a box at which a form of the outputs is large, and confirms its value there.
#pragma once

#include "analyses/bounds/Bounder.h"
#include "search/Attack.h"
#include "spec/InputTypes.h"
#include "spec/Question.h"

namespace approx::runtime::verify {

struct Reached {
  std::vector<double> point; ///< Of the model's input types, within the box. Or empty.
  double value = -HUGE_VAL;  ///< The form is at least this there.
  /// For a rival's lead: from 1 on, it is likely to lead in another engine too.
  double comfort = -HUGE_VAL;
};

class Ascent {
public:
  /// Strides are shares of the box's width.
  struct Effort {
    int climbers; ///< All but the first start at random.
    int steps;
    double firstStride;
    double lastStride;
  };
  static constexpr Effort kRoaming{4, 32, 0.4, 0.002};

  /// It stops early at a point that has both.
  struct Goal {
    double value = -HUGE_VAL;
    double comfort = -HUGE_VAL;
  };

  /// The plan is for IBP in float64.
  Ascent(const Plan &pointPlan, const InputTypes &types, Worker &worker)
      : types(types), outputs(pointPlan.verifier.module.output_size), attack(worker),
        bounder(pointPlan, worker) {}

  /// With no `start`, it begins in the middle.
  Reached climb(const Ends &ends, const Form &form, std::span<const double> start, Effort effort,
                Goal goal);

  /// At the nearest point that can be a witness.
  Reached confirm(const Ends &ends, const Form &form, std::vector<double> point);

  /// The outputs at a point, with no error bound. None if the call has been stopped.
  std::vector<double> evaluate(std::vector<double> point);

private:
  std::vector<double> weightsOf(const Form &form, double sign) const;
  double comfortOf(double value, const Form &form, std::span<const double> output) const;

  const InputTypes &types;
  const int64_t outputs;
  Attack attack;
  Bounder bounder;
};

} // namespace approx::runtime::verify
