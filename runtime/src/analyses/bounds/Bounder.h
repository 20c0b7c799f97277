// Answers queries on one worker: chooses their precision, and orders the passes of a method so that
// a limit leaves the best answer so far.
#pragma once

#include "analyses/bounds/Plan.h"
#include "exec/Worker.h"

namespace approx::runtime {

class Bounder {
public:
  Bounder(const Plan &plan, Worker &worker) : plan(plan), worker(worker), parts(worker.device()) {}

  /// Forgets all bounds, and finds new ones. `method` is the plan's, IBP or, for a plan of
  /// alpha-CROWN, CROWN.
  void bound(approx_method method, const Queries &queries);

  /// One pass: tightens each query in its own precision, or sets its status to why it could not.
  void run(approx_method method, const Queries &queries, int steps = 0, bool hasGrace = false);

private:
  void runChoosingPrecision(approx_method method, const Queries &queries);
  Pass passFor(approx_effort effort, const Queries &queries, bool hasGrace);

  /// Cuts IBP's answers at single points to a zonotope's, where rounding has blurred them.
  void sharpenPoints(const Queries &queries);

  /// Tightens the queries, which go on naming the method that they have run, if any.
  void alsoRun(approx_method method, const Queries &queries);

  /// The mean width that float32 gives at the centre of the query's region.
  double measureRounding(approx_method method, const Query &query);

  const Plan &plan;
  Worker &worker;
  // What earlier queries needed in order to fit, and to be sharp.
  Parts parts;
  bool zonotopesFit = true;
  std::optional<double> rounding;
  int64_t triedInF32 = 0;
  int64_t redoneInF64 = 0;
  int64_t straightToF64 = 0;
};

} // namespace approx::runtime
