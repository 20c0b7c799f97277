// Runs one method on one worker, and finds a way to fit it in memory.
#pragma once

#include "analyses/bounds/Plan.h"
#include "exec/Parts.h"
#include "exec/Supervisor.h"
#include "spec/Query.h"

#include <map>

namespace approx::runtime {

class Runner {
public:
  Runner(const Plan &plan, Supervisor &supervisor, int worker)
      : plan(plan), supervisor(supervisor), worker(worker), parts(supervisor.device) {}

  /// Tightens each query in its own precision, or sets its status to why it could not.
  void run(approx_method method, const Queries &queries, int steps = 0);

  /// Call it before a method that the plan does not need. False if there is no room for it.
  bool admit(approx_method method, approx_precision precision);

  /// IBP, even for a moment after the call has been stopped. It is better than no answer.
  void runLastResort(const Queries &queries);

private:
  struct Pass {
    approx_method method;
    approx_precision precision;
    int steps = 0;
    bool hasGrace = false;
    bool hasSymbols = true;
    int64_t mostForms = 1;                   ///< Of any query.
    const approx_program *margins = nullptr; ///< If one run of it takes the place of all forms.
    bool wasStopped = false;
  };

  void runEachPrecision(Pass pass, const Queries &queries);
  void chooseMargins(Pass &pass);

  /// Bounds the forms from `first` on that one run takes. Leaves the queries that did not fit.
  void runOnce(Pass &pass, Queries &queries, int64_t first);
  void writeRecord(const Pass &pass, const Query &query, int64_t first,
                   std::span<double> record) const;
  int64_t formsPerRun(const Pass &pass) const;
  int64_t formsFrom(const Pass &pass, const Query &query, int64_t first) const;
  bool makeRoom(Pass &pass);
  Batch &batchFor(const Pass &pass);

  const Plan &plan;
  Supervisor &supervisor;
  int worker;
  std::map<std::pair<approx_method, approx_precision>, Batch *> chosen;
  std::map<const approx_program *, Batch> batches;
  // What earlier queries needed in order to fit.
  Parts parts;
  bool zonotopesFit = true;
};

} // namespace approx::runtime
