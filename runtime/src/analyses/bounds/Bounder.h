// Answers queries on one worker: chooses their precision, and orders the runs of a method so that
// a limit leaves the best answer so far.
#pragma once

#include "analyses/bounds/Runner.h"

#include <optional>

namespace approx::runtime {

/// float32 serves where its rounding error is this many times smaller than the answer.
constexpr double kRoundingsPerWidth = 128;

class Bounder {
public:
  Bounder(const Plan &plan, Supervisor &supervisor, int worker)
      : plan(plan), supervisor(supervisor), runner(plan, supervisor, worker) {}

  /// `method` is the plan's, IBP or, for a plan of alpha-CROWN, CROWN.
  void bound(approx_method method, const Queries &queries);

private:
  void runChoosingPrecision(approx_method method, const Queries &queries);

  /// Cuts IBP's answers at single points to a zonotope's, where rounding has blurred them.
  void sharpenPoints(const Queries &queries);

  /// Tightens the queries, which go on naming the method that they have run, if any.
  void alsoRun(approx_method method, const Queries &queries);

  /// The mean width that float32 gives at the centre of the query's region.
  double measureRounding(approx_method method, const Query &query);

  const Plan &plan;
  Supervisor &supervisor;
  Runner runner;
  std::optional<double> rounding;
  int64_t triedInF32 = 0;
  int64_t redoneInF64 = 0;
  int64_t straightToF64 = 0;
};

} // namespace approx::runtime
