// Answers a request about segments by proof or by sampling, and reports on it.
#include "analyses/Analyses.h"
#include "analyses/Sampling.h"
#include "report/SegmentReport.h"

namespace approx::runtime {
namespace {

/// The logarithm of a gamma variate, which for a small shape would itself underflow.
double logGamma(double shape, Random &random) {
  return std::log(std::gamma_distribution(shape + 1)(random)) -
         std::exponential_distribution(shape)(random);
}

double draw(const Distribution &distribution, Random &random) {
  if (distribution.isUniform())
    return std::uniform_real_distribution()(random);
  const double first = logGamma(distribution.alpha, random);
  return 1 / (1 + std::exp(logGamma(distribution.beta, random) - first));
}

void sampleSegments(approx_verifier &verifier, const SegmentProblem &problem,
                    const approx_options &options, const DeliverAnswer &deliver) {
  const approx_segment_request &request = problem.request;
  const Distribution &law = problem.distribution;
  if (request.width > 0 &&
      law.massOf({0, 0x1p-53}) + law.massOf({1 - 0x1p-53, 1}) > request.width / 100)
    throw badInput("distribution: too much of it lies within rounding of t = 0 or 1 to be "
                   "sampled. Use the exact method");
  const auto drawFor = [&](int64_t query) -> Experiment::Draw {
    return [&, query](Random *random, std::span<double> input) {
      problem.route.writePoint(query, random ? draw(law, *random) : 0, input);
    };
  };
  sample(
      verifier,
      {problem, problem.route.queries(), request.width, request.confidence, request.seed, drawFor},
      options, [&](int64_t query, const char *device, Frequencies &seen) {
        Answer answer;
        answer.lower = std::move(seen.lower);
        answer.upper = std::move(seen.upper);
        answer.proved.resize(problem.events());
        answer.finish();
        answer.result.common.ending = seen.ending;
        answer.result.label = seen.label;
        answer.result.runs = seen.samples;
        answer.result.confidence = seen.confidence;
        deliver(query, device, answer);
      });
}

} // namespace

void driveSegment(approx_verifier &verifier, const approx_segment_request &request,
                  const approx_options &options, const Deliver<approx_segment_result> &deliver) {
  const SegmentProblem problem(request, verifier.module);
  std::optional<SegmentReporter> reporter;
  if (request.report)
    reporter.emplace(verifier, problem, options);
  const auto method = request.method == APPROX_SEGMENT_SAMPLING ? sampleSegments : prove;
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
