// Answers a request about a random input by proof or by sampling, and reports on it.
#include "analyses/Analyses.h"
#include "analyses/Sampling.h"
#include "analyses/probability/Estimate.h"
#include "numeric/Environment.h"
#include "report/ProbabilityReport.h"
#include "support/Rows.h"

#include <boost/random/normal_distribution.hpp>

#include <deque>

namespace approx::runtime {
namespace probability {
namespace {

Experiment::Draw drawFrom(RandomInput input) {
  const size_t axes = input.axes();
  return [input = std::move(input), t = std::vector<double>(axes)](Random *random,
                                                                   std::span<double> into) mutable {
    boost::random::normal_distribution<double> normal; // A ziggurat, and so several times as quick.
    for (double &value : t)
      value = !random            ? 0
              : input.isNormal() ? normal(*random)
                                 : static_cast<double>(static_cast<int64_t>((*random)())) * 0x1p-63;
    input.writeInput(t, into);
  };
}

void samplePoints(approx_verifier &verifier, const ProbabilityProblem &problem,
                  const approx_options &options, const DeliverEstimate &deliver) {
  const approx_probability_request &request = problem.request;
  sample(verifier,
         {problem, problem.queries, request.width, request.confidence, request.seed,
          [&](int64_t query) { return drawFrom(problem.inputOf(query)); }},
         options, [&](int64_t query, const char *device, Frequencies &seen) {
           Estimate estimate{{query, seen.ending, "sampling", device},
                             std::move(seen.lower),
                             std::move(seen.upper),
                             {},
                             {},
                             {},
                             seen.label,
                             seen.samples,
                             seen.confidence};
           deliver(estimate);
         });
}

/// Owns the memory behind an approx_probability_result.
struct Published {
  Published(const ProbabilityProblem &problem, const Estimate &estimate) {
    const DefaultEnvironment environment;
    Mean mean;
    for (size_t event = 0; event < estimate.lower.size(); ++event)
      mean.add(estimate.lower[event], estimate.upper[event]);
    const RandomInput input = problem.inputOf(estimate.common.query);
    const auto publish = [&](const std::vector<ProvedBox> &found,
                             std::vector<approx_proved_box> &into) {
      for (const ProvedBox &proved : found)
        if (std::optional<Box> box = input.inZ(proved.box)) {
          const Box &kept = boxes.emplace_back(std::move(*box));
          into.push_back({proved.event, proved.mass, kept.lower.data(), kept.upper.data()});
        }
    };
    publish(estimate.violations, violations);
    publish(estimate.matches, matches);
    const bool leavesBox = problem.leavesBox(input);
    const approx_truth verdict = problem.verdictOn(estimate.lower, estimate.upper);
    result = {estimate.common,
              problem.events(),
              estimate.lower.data(),
              estimate.upper.data(),
              mean.lower(),
              mean.upper(),
              problem.coordinates,
              violations.data(),
              std::ssize(violations),
              matches.data(),
              std::ssize(matches),
              estimate.label,
              estimate.runs,
              estimate.confidence,
              leavesBox,
              leavesBox && verdict == APPROX_HOLDS ? APPROX_UNKNOWN : verdict};
  }

  std::deque<Box> boxes;
  std::vector<approx_proved_box> violations, matches;
  approx_probability_result result;
};

} // namespace

std::vector<int64_t> labelsOf(approx_verifier &verifier, const ProbabilityProblem &problem,
                              int64_t first, int64_t end, const approx_options &given) {
  std::vector<int64_t> labels;
  for (int64_t query = first; query < end; ++query)
    labels.push_back(problem.givenLabel(query));
  if (problem.kind != APPROX_EVENT_PREDICTED)
    return labels;
  const size_t inputs = problem.module.input_size;
  std::vector<double> means(labels.size() * inputs);
  for (size_t i = 0; i < labels.size(); ++i)
    problem.inputOf(first + static_cast<int64_t>(i))
        .writeInput({}, std::span(means).subspan(i * inputs, inputs));
  approx_options options = given;
  options.shard = options.shards = 0;
  options.progress = nullptr;
  driveEval(verifier, arrayOf(means, end - first), options, [&](const approx_eval_batch &batch) {
    for (int64_t i = 0; batch.outputs && i < batch.queries; ++i) {
      const std::span y(batch.outputs + i * problem.module.output_size, problem.module.output_size);
      labels[batch.common.query + i] = std::ranges::max_element(y) - y.begin();
    }
  });
  return labels;
}

} // namespace probability

void driveProbability(approx_verifier &verifier, const approx_probability_request &request,
                      const approx_options &options,
                      const Deliver<approx_probability_result> &deliver) {
  using namespace probability;
  const ProbabilityProblem problem(request, verifier.module);
  std::optional<ProbabilityReporter> reporter;
  if (request.report)
    reporter.emplace(verifier, problem, options);
  const auto method = request.sampling != 0   ? samplePoints
                      : problem.mostAxes <= 1 ? followLines
                                              : weighBoxes;
  method(verifier, problem, options, [&](Estimate &estimate) {
    const Published published(problem, estimate);
    deliver(published.result);
    if (reporter)
      reporter->add(published.result, estimate.maps);
  });
  if (reporter)
    reporter->deliver();
}

} // namespace approx::runtime
