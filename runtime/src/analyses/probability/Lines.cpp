// A query with one axis is a segment, whose chains are exact where planes are not.
#include "analyses/probability/Estimate.h"
#include "analyses/segment/Answer.h"
#include "exec/Executor.h"
#include "exec/Shard.h"
#include "numeric/Environment.h"
#include "support/Rows.h"

namespace approx::runtime::probability {
namespace {

/// The ends of every query's line, and how far the true ones can be from them.
struct Lines {
  explicit Lines(const ProbabilityProblem &problem) {
    const DefaultEnvironment environment;
    Parallelotope end;
    for (int64_t query = 0; query < problem.queries; ++query) {
      const RandomInput input = problem.inputOf(query);
      const Box whole = input.whole();
      input.cover({whole.lower, whole.lower}, end);
      from.insert(from.end(), end.center.begin(), end.center.end());
      input.cover({whole.upper, whole.upper}, end);
      to.insert(to.end(), end.center.begin(), end.center.end());
      spreads.push_back(std::ranges::max(input.residual));
    }
  }

  std::vector<double> from, to, spreads;
};

/// `side` is where an event holds, or where it fails.
std::vector<ProvedBox> likeliestOf(const RandomInput &input, const Answer &answer,
                                   Spans Verdict::*side) {
  const DefaultEnvironment environment;
  Likeliest kept;
  for (int64_t event = 0; event < std::ssize(answer.proved); ++event)
    for (const Span span : answer.proved[event].*side) {
      Box box = input.whole();
      if (input.axes() == 1) {
        const Interval ends = Distribution::stretched(span, box.upper[0]);
        box = {{ends.lower}, {ends.upper}};
      }
      kept.add({event, input.massDown(box), box});
    }
  return kept.close();
}

} // namespace

void followLines(approx_verifier &verifier, const ProbabilityProblem &problem,
                 const approx_options &options, const DeliverEstimate &deliver) {
  const auto began = std::chrono::steady_clock::now();
  const Lines lines(problem);
  const approx_probability_request &asked = problem.request;
  approx_segment_request request{};
  request.from = arrayOf(lines.from, problem.queries);
  request.to = arrayOf(lines.to, problem.queries);
  request.event = asked.event;
  request.threshold = asked.threshold;
  request.labels = asked.labels;
  request.attributes = asked.attributes;
  request.spec = asked.spec;
  request.spec_size = asked.spec_size;
  request.width =
      problem.isNormal() ? asked.width * 7 / 8 : asked.width; // The tails take the rest.
  SegmentProblem segments(request, verifier.module, problem.reach);
  segments.spreads = lines.spreads;
  segments.labelledAt = 0.5;
  prove(verifier, segments, withTimeLeft(options, began),
        [&](int64_t query, const char *device, Answer &answer) {
          Estimate estimate;
          const bool isDecided = problem.verdictOn(answer.lower, answer.upper) != APPROX_UNKNOWN;
          estimate.common = {query, isDecided ? APPROX_ENDING_DONE : answer.result.common.ending,
                             segments.methodName(), device};
          estimate.lower = answer.lower;
          estimate.upper = answer.upper;
          estimate.label = answer.result.label;
          estimate.runs = answer.result.runs;
          const RandomInput input = problem.inputOf(query);
          estimate.violations = likeliestOf(input, answer, &Verdict::fails);
          if (problem.spec)
            estimate.matches = likeliestOf(input, answer, &Verdict::holds);
          deliver(estimate);
        });
}

} // namespace approx::runtime::probability
