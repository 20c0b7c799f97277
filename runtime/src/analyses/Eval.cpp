// Evaluates the network at points. It is the smallest driver: one run answers a query.
#include "analyses/Analyses.h"
#include "exec/Worklist.h"
#include "support/Error.h"
#include "support/Rows.h"

#include <variant>

namespace approx::runtime {
namespace {

/// Of a batch. Where the call was stopped, only the first queries have any.
struct Outputs {
  int64_t queries;
  std::vector<double> values;
};

using EvalList = Worklist<std::monostate, Outputs>;

Outputs outputsOf(const Batch &batch) {
  int64_t finished = 0;
  while (finished < batch.size() && batch.hasFinished(finished))
    ++finished;
  const double *first = batch.results(0).data();
  return {batch.size(), {first, first + finished * batch.program.result_size}};
}

} // namespace

int64_t predictedLabel(const Batch &points, int64_t index) {
  const std::span output = points.results(index);
  return points.hasFinished(index) ? std::ranges::max_element(output) - output.begin() : -1;
}

void driveEval(approx_verifier &verifier, const approx_array &inputs, const approx_options &options,
               const Deliver<approx_eval_result> &deliver) {
  checkRows(inputs, verifier.module.input_size, "inputs");
  evaluateWith(evalProgram(verifier), verifier, inputs, options, deliver);
}

void evaluateWith(const approx_program &program, approx_verifier &verifier,
                  const approx_array &inputs, const approx_options &options,
                  const Deliver<approx_eval_result> &deliver) {
  const Needs needs{.programs = {&program},
                    .bytesPerQuery = 16 + 16 * program.result_size,
                    .mostWorkers = inputs.rows,
                    .work = static_cast<double>(inputs.rows) * static_cast<double>(program.work)};
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  EvalList list(supervisor, shardOf(options, inputs.rows), needs);

  const auto work = [&](int worker) {
    Batch batch(program);
    for (EvalList::Hand hand; list.exchange(hand);) {
      batch.reset(hand.queries);
      for (int64_t i = 0; i < hand.queries; ++i)
        copyRow(inputs, hand.firstQuery + i, batch.arguments(i));
      supervisor.runBatch(worker, batch);
      hand.finished.emplace_back(hand.firstQuery, outputsOf(batch));
    }
  };
  list.run(work, [&](int64_t first, const Outputs &outputs) {
    approx_eval_result result{{first, APPROX_ENDING_DONE, "float64", device->name()}, nullptr};
    for (int64_t i = 0; i < outputs.queries; ++i) {
      const bool isKnown = i * program.result_size < std::ssize(outputs.values);
      result.common.query = first + i;
      result.common.ending = isKnown ? APPROX_ENDING_DONE : supervisor.status();
      result.output = isKnown ? &outputs.values[i * program.result_size] : nullptr;
      deliver(result);
    }
  });
}

} // namespace approx::runtime
