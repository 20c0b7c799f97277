// Evaluates the network at points. It is the smallest driver: one run answers a query.
#include "Drivers/Drivers.h"
#include "Drivers/Worklist.h"
#include "Support/Error.h"
#include "Support/Rows.h"

#include <variant>

namespace approx::runtime {
namespace {

using Output = std::vector<double>; ///< Empty if the call was stopped first.
using EvalList = Worklist<std::monostate, Output>;

Output outputOf(const Batch &batch, int64_t index) {
  const int64_t progress = batch.outcome(index).progress;
  if (progress == APPROX_STOPPED)
    return {};
  if (progress != APPROX_FINISHED)
    throw brokenModule("needs more room to evaluate a point than it declares");
  return {batch.results(index).begin(), batch.results(index).end()};
}

} // namespace

int64_t predictedLabel(const Batch &points, int64_t index) {
  const Output output = outputOf(points, index);
  return output.empty() ? -1 : std::ranges::max_element(output) - output.begin();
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
                    .bytesPerQuery = 128 + 16 * program.result_size,
                    .mostLanes = inputs.rows,
                    .work = static_cast<double>(inputs.rows) * static_cast<double>(program.work)};
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  EvalList list(supervisor, shardOf(options, inputs.rows), needs);

  const auto work = [&](int lane) {
    Batch batch(program);
    for (EvalList::Hand hand; list.exchange(hand);) {
      batch.reset(hand.queries);
      for (int64_t i = 0; i < hand.queries; ++i)
        copyRow(inputs, hand.firstQuery + i, batch.arguments(i));
      supervisor.runBatch(lane, batch);
      for (int64_t i = 0; i < hand.queries; ++i)
        hand.finished.emplace_back(hand.firstQuery + i, outputOf(batch, i));
    }
  };
  list.run(work, [&](int64_t query, const Output &output) {
    const approx_ending ending = output.empty() ? supervisor.ending() : APPROX_ENDING_DONE;
    deliver({{query, ending, "float64", device->name()}, output.empty() ? nullptr : output.data()});
  });
}

} // namespace approx::runtime
