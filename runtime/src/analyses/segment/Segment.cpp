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
  const Records records(verifier, problem);
  std::optional<Records> withSymbols;
  if (problem.refines() && verifier.find("segment-general"))
    withSymbols.emplace(verifier, problem, true);
  const approx_program &program = records.program;
  const approx_program *eval =
      problem.request.event == APPROX_EVENT_PREDICTED ? &evalProgram(verifier) : nullptr;
  const Shard shard = shardOf(options, problem.route.queries());
  const int64_t furtherArguments = (records.passes() - 1) * program.argument_size;
  Needs needs{.programs = {&program},
              .makesRows = true,
              .bytesPerQuery = 1024 + 512 * problem.module.output_size + 2 * furtherArguments,
              .mostWorkers = INT32_MAX,
              .work = kPassesPerSegment * static_cast<double>(shard.size()) *
                      static_cast<double>(problem.route.legs() * program.work)};
  for (const approx_program *helper : {eval, records.finalActivation})
    if (helper)
      needs.add(*helper);
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  SegmentList list(supervisor, shard, needs);
  Splitter splitter(program, device->width());
  const SegmentJob job{problem, records,       withSymbols ? &*withSymbols : nullptr,
                       eval,    shard.end - 1, supervisor,
                       list,    splitter};

  list.run([&](int worker) { runSegmentWorker(job, worker); },
           [&](int64_t query, Answer &answer) {
             approx_result &common = answer.result.common;
             common = {query, common.ending, problem.methodName(), device->name()};
             deliver(answer);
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
  method(verifier, problem, options, [&](Answer &answer) {
    answer.result.leaves_box = problem.leavesBox(answer.result.common.query);
    deliver(answer.result);
    if (reporter)
      reporter->add(std::move(answer));
  });
  if (reporter)
    reporter->deliver();
}

} // namespace approx::runtime
