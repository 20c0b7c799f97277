// Answers questions on one lane: chooses their precision, and orders the runs of a method so that
// a limit leaves the best answer so far.
#pragma once

#include "Drivers/Bounds/Runner.h"

#include <optional>

namespace approx::runtime {

/// float32 serves where its rounding error is this many times smaller than the answer.
constexpr double kRoundingsPerWidth = 128;

class Bounder {
public:
  Bounder(const Plan &plan, Supervisor &supervisor, int lane)
      : plan(plan), supervisor(supervisor), runner(plan, supervisor, lane) {}

  /// `method` is the plan's, IBP or, for a plan of alpha-CROWN, CROWN.
  void bound(approx_method method, const Questions &questions);

private:
  void runChoosingPrecision(approx_method method, const Questions &questions);

  /// Cuts IBP's answers at single points to a zonotope's, where rounding has blurred them.
  void sharpenPoints(const Questions &questions);

  /// Tightens the questions, which go on naming the method that they have run, if any.
  void alsoRun(approx_method method, const Questions &questions);

  /// The mean width that float32 gives at the centre of the question's region.
  double measureRounding(approx_method method, const Question &question);

  const Plan &plan;
  Supervisor &supervisor;
  Runner runner;
  std::optional<double> rounding;
  int64_t triedInF32 = 0;
  int64_t redoneInF64 = 0;
  int64_t straightToF64 = 0;
};

} // namespace approx::runtime
