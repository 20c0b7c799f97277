// Runs one method on one lane, and finds a way to fit it in memory.
#pragma once

#include "Drivers/Bounds/Parts.h"
#include "Drivers/Bounds/Plan.h"
#include "Drivers/Bounds/Question.h"
#include "Drivers/Supervisor.h"

#include <map>

namespace approx::runtime {

class Runner {
public:
  Runner(const Plan &plan, Supervisor &supervisor, int lane)
      : plan(plan), supervisor(supervisor), lane(lane), parts(supervisor.device) {}

  /// Tightens each question in its own precision, or sets its ending to why it could not.
  void run(approx_method method, const Questions &questions, int steps = 0);

  /// Call it before a method that the plan does not need. False if there is no room for it.
  bool admit(approx_method method, approx_precision precision);

  /// IBP, even for a moment after the call has been stopped. It is better than no answer.
  void runLastResort(const Questions &questions);

private:
  struct Pass {
    approx_method method;
    approx_precision precision;
    int steps = 0;
    bool hasGrace = false;
    bool hasSymbols = true;
    int64_t mostForms = 1;                   ///< Of any question.
    const approx_program *margins = nullptr; ///< If one run of it takes the place of all forms.
    bool wasStopped = false;
  };

  void runEachPrecision(Pass pass, const Questions &questions);
  void chooseMargins(Pass &pass);

  /// Bounds the forms from `first` on that one run takes. Leaves the questions that did not fit.
  void runOnce(Pass &pass, Questions &questions, int64_t first);
  void writeRecord(const Pass &pass, const Question &question, int64_t first,
                   std::span<double> record) const;
  int64_t formsPerRun(const Pass &pass) const;
  int64_t formsFrom(const Pass &pass, const Question &question, int64_t first) const;
  bool makeRoom(Pass &pass);
  Batch &batchFor(const Pass &pass);

  const Plan &plan;
  Supervisor &supervisor;
  int lane;
  std::map<std::pair<approx_method, approx_precision>, Batch *> chosen;
  std::map<const approx_program *, Batch> batches;
  // What earlier questions needed in order to fit.
  Parts parts;
  bool zonotopesFit = true;
};

} // namespace approx::runtime
