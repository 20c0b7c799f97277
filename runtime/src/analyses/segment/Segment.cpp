// Bounds the probability of events along segments: runs stretches until the width is met.
#include "analyses/Analyses.h"
#include "analyses/segment/Sampling.h"
#include "analyses/segment/Worker.h"
#include "report/SegmentReport.h"

namespace approx::runtime {
namespace {

/// A segment typically costs as much as this many that have no breakpoint.
constexpr double kPassesPerSegment = 50;

void prove(approx_verifier &verifier, const SegmentProblem &problem, const approx_options &options,
           const DeliverAnswer &deliver) {
  const StretchWriter writer(verifier, problem);
  std::optional<StretchWriter> withSymbols;
  if (problem.refines() && hasProgram(verifier, ProgramId::SegmentGeneral))
    withSymbols.emplace(verifier, problem, true);
  const approx_program &program = *writer.program.code;
  const Program eval = problem.request.event == APPROX_EVENT_PREDICTED
                           ? programOf(verifier, ProgramId::Eval)
                           : Program{};
  const Shard shard = shardOf(options, problem.route.queries());
  const int64_t furtherArguments = (writer.passes() - 1) * program.argument_size;
  Needs needs{.makesRows = true,
              .bytesPerQuery = 1024 + 512 * problem.module.output_size + 2 * furtherArguments,
              .mostWorkers = INT32_MAX,
              .work = kPassesPerSegment * static_cast<double>(shard.size()) *
                      static_cast<double>(problem.route.legs() * program.work)};
  for (const Program &needed : {writer.program, eval, writer.finalActivation})
    needs.add(needed);
  SegmentList list(verifier, options, needs, problem.route.queries());
  Splitter splitter(program, list.executor.device().width());
  const SegmentJob job{problem, writer,  withSymbols ? &*withSymbols : nullptr, eval, shard.end - 1,
                       list,    splitter};
  list.run([&](Worker &worker) { runSegmentWorker(job, worker); },
           [&](int64_t query, Answer &answer) {
             deliver(query, list.executor.device().name(), answer);
           });
}

} // namespace

void driveSegment(approx_verifier &verifier, const approx_segment_request &request,
                  const approx_options &options, const Deliver<approx_segment_result> &deliver) {
  const SegmentProblem problem(request, verifier.module);
  std::optional<SegmentReporter> reporter;
  if (request.report)
    reporter.emplace(verifier, problem, options);
  const auto method = request.method == APPROX_SEGMENT_SAMPLING ? sample : prove;
  method(verifier, problem, options, [&](int64_t query, const char *device, Answer &answer) {
    answer.result.common = {query, answer.result.common.ending, problem.methodName(), device};
    answer.result.leaves_box = problem.leavesBox(query);
    deliver(answer.result);
    if (reporter)
      reporter->add(std::move(answer));
  });
  if (reporter)
    reporter->deliver();
}

} // namespace approx::runtime
