// Evaluates the network at points. It is the smallest analysis: one run answers a query.
#include "analyses/Analyses.h"
#include "exec/Worklist.h"
#include "support/Rows.h"

namespace approx::runtime {
namespace {

/// Of a batch. Where the call was stopped, only the first queries have any.
struct Outputs {
  int64_t queries;
  int64_t finished;
  std::vector<double> values;
};

} // namespace

void driveEval(approx_verifier &verifier, const approx_array &inputs, const approx_options &options,
               const Deliver<approx_eval_batch> &deliver) {
  checkRows(inputs, verifier.module.input_size, "inputs");
  evaluateWith(programOf(verifier, ProgramId::Eval), verifier, inputs, options, deliver);
}

void evaluateWith(const Program &program, approx_verifier &verifier, const approx_array &inputs,
                  const approx_options &options, const Deliver<approx_eval_batch> &deliver) {
  Needs needs{.bytesPerQuery = 16 + 16 * program.outputs,
              .mostWorkers = inputs.rows,
              .work = static_cast<double>(inputs.rows) * static_cast<double>(program.work())};
  needs.add(program);
  Worklist<Outputs> list(verifier, options, needs, inputs.rows);

  const auto work = [&](Worker &worker) {
    Points points(program);
    for (Worklist<Outputs>::Hand hand; list.exchange(hand);) {
      points.reset(hand.queries);
      copyRows(inputs, hand.firstQuery, points.inputs());
      worker.run(points);
      const int64_t finished = points.finished();
      const Returned values = points.outputs(finished);
      hand.finished.emplace_back(hand.firstQuery,
                                 Outputs{hand.queries, finished, {values.begin(), values.end()}});
    }
  };
  list.run(work, [&](int64_t first, const Outputs &outputs) {
    const char *device = list.executor.device().name();
    if (outputs.finished > 0)
      deliver({{first, APPROX_ENDING_DONE, "float64", device},
               outputs.finished,
               outputs.values.data()});
    if (outputs.finished < outputs.queries)
      deliver({{first + outputs.finished, list.executor.status(), "float64", device},
               outputs.queries - outputs.finished,
               nullptr});
  });
}

} // namespace approx::runtime
