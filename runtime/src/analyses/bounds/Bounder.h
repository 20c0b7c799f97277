// Answers queries on one worker: chooses their precision, and orders the passes of a method so that
// a limit leaves the best answer so far.
#pragma once

#include "analyses/bounds/Plan.h"
#include "exec/Worker.h"

namespace approx::runtime {

class Bounder {
public:
  Bounder(const Plan &plan, Worker &worker) : plan(plan), worker(worker), parts(worker.device()) {}

  /// Forgets all bounds, and finds new ones. `method` is one whose programs the plan needs.
  void bound(approx_method method, const Queries &queries);

  /// Tightens the bounds of those that have finished, unless the limit comes first.
  void improve(approx_method method, const Queries &queries, Until limit);

  /// One pass: tightens each query in its own precision, or sets its status to why it could not.
  void run(approx_method method, const Queries &queries, int steps = 0);

private:
  /// Chooses their precision, if they have none.
  void runFirst(approx_method method, const Queries &queries);
  void runChoosingPrecision(approx_method method, const Queries &queries);
  Pass passFor(approx_effort effort, const Queries &queries);

  /// Cuts IBP's answers at single points to a precise chain's or a zonotope's, where rounding has
  /// blurred them.
  void sharpenPoints(const Queries &queries);

  /// Tightens the queries, which go on naming the method that they have run, if any.
  void alsoRun(approx_method method, const Queries &queries);

  /// What `measure` gives for a copy of the query whose region is only the centre.
  auto atCenter(const Query &query, const auto &measure);

  bool float32BlursPoints(const Query &query);

  /// The mean width that float32 gives at the centre of the query's region.
  double measureRounding(approx_method method, const Query &query);

  const Plan &plan;
  Worker &worker;
  Until until = Until::Stop; ///< For the passes in hand.
  // What earlier queries needed in order to fit, and to be sharp.
  Parts parts;
  bool zonotopesFit = true;
  std::optional<double> rounding;
  std::optional<bool> blursPoints;
  int64_t triedInF32 = 0;
  int64_t redoneInF64 = 0;
  int64_t straightToF64 = 0;
};

} // namespace approx::runtime
