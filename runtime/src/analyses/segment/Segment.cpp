// Answers a request about segments by proof or by sampling, and reports on it.
#include "analyses/Analyses.h"
#include "report/SegmentReport.h"

namespace approx::runtime {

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
