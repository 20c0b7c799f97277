// Bounds the distance from each centre to the nearest input at which its label loses: from above
// by an attack, then from below by a search over proofs.
#include "Drivers/Bounds/Region.h"
#include "Drivers/Drivers.h"
#include "Drivers/Radius/Search.h"
#include "Drivers/Worklist.h"
#include "Support/Error.h"
#include "Support/Rows.h"

#include <random>
#include <variant>

namespace approx::runtime {
namespace {

struct RadiusAnswer {
  approx_radius_result result;
  Counterexample nearest;
};

using RadiusList = Worklist<std::monostate, RadiusAnswer>;

struct RadiusJob {
  const approx_radius_request &request;
  const approx_region &region;
  const Plan &plan;
  Supervisor &supervisor;
  RadiusList &list;
};

approx_region regionOf(const approx_radius_request &request, const double &eps) {
  return {request.center, {&eps, APPROX_FLOAT64, 1, 1, 0}, {}, {}, request.norm, request.clip};
}

/// Returns the number of queries.
int64_t checkRequest(const approx_radius_request &request, const approx_module &module) {
  const double zero = 0;
  const approx_region centers = regionOf(request, zero);
  const int64_t queries = checkRegionLayout(centers, module.input_size);
  for (int64_t query = 0; query < queries; ++query)
    checkRegion(centers, query);
  const bool hasLabels = request.labels.columns != 0;
  checkMargins(hasLabels ? &request.labels : nullptr, queries, module.output_size);
  if (request.rival < APPROX_RIVAL_ALL || request.rival > APPROX_RIVAL_GIVEN)
    throw badInput(request.rival, " is not an approx_rival");
  if (request.rival == APPROX_RIVAL_GIVEN) {
    if (request.choice < 0 || request.choice >= module.output_size)
      throw badInput("target: must be an output, from 0 to ", module.output_size - 1);
    if (hasLabels && request.labels.rows == 1 &&
        valueAt(request.labels, 0, 0) == static_cast<double>(request.choice))
      throw badInput("target: is the label itself. Name another output");
  }
  if (!(request.tolerance >= 0) || request.tolerance > 1)
    throw badInput("tolerance: is ", request.tolerance, ", and must be from 0 to 1");
  return queries;
}

std::vector<Rival> chooseRivals(const approx_radius_request &request, int64_t query, int64_t label,
                                std::span<const double> outputs) {
  std::vector<Rival> rivals;
  for (const int64_t output : rivalsOf(label, std::ssize(outputs)))
    rivals.push_back({output, outputs[label] - outputs[output]});
  switch (request.rival) {
  case APPROX_RIVAL_RUNNER_UP:
    return {std::ranges::min(rivals, {}, &Rival::margin)};
  case APPROX_RIVAL_LEAST_LIKELY:
    return {std::ranges::max(rivals, {}, &Rival::margin)};
  case APPROX_RIVAL_RANDOM: {
    std::seed_seq seed{request.choice, query};
    return {rivals[std::mt19937_64(seed)() % rivals.size()]};
  }
  case APPROX_RIVAL_GIVEN:
    return {{request.choice, outputs[label] - outputs[request.choice]}};
  default:
    return rivals;
  }
}

/// A radius that covers the whole clip or, without one, any input that means anything.
double ceilingOf(const Arena &arena) {
  constexpr double kLargestRadius = 1e30;
  std::vector<double> reach(arena.center.size());
  for (size_t i = 0; i < reach.size(); ++i)
    reach[i] = std::min(kLargestRadius,
                        std::max(arena.high[i] - arena.center[i], arena.center[i] - arena.low[i]));
  return std::min(kLargestRadius, lengthIn(arena.norm, reach));
}

class RadiusLane {
public:
  RadiusLane(const RadiusJob &job, int lane)
      : job(job), lane(lane), centers(evalProgram(job.plan.verifier)),
        bounder(job.plan, job.supervisor, lane), attack(job.plan.verifier, job.supervisor, lane) {}

  void work() {
    while (job.list.exchange(hand)) {
      centers.reset(hand.queries);
      for (int64_t i = 0; i < hand.queries; ++i)
        copyRow(job.request.center, hand.firstQuery + i, centers.arguments(i));
      job.supervisor.runBatch(lane, centers);
      open.clear();
      for (int64_t i = 0; i < hand.queries; ++i)
        begin(i);
      // CROWN is far cheaper than alpha-CROWN, which then starts where it ended.
      if (job.plan.method == APPROX_METHOD_ALPHA_CROWN)
        searchWith(APPROX_METHOD_CROWN);
      searchWith(job.plan.method);
      for (const Open &query : open)
        report(*query.search, hand.finished[query.indexInHand].second.result);
    }
  }

private:
  struct Open {
    int64_t indexInHand;
    double ceiling;
    std::unique_ptr<Search> search;
  };

  /// Finds the label, its rivals and a counterexample.
  void begin(int64_t indexInHand) {
    const approx_radius_request &request = job.request;
    const int64_t query = hand.firstQuery + indexInHand;
    const int64_t predicted = predictedLabel(centers, indexInHand);
    RadiusAnswer &answer = hand.finished.emplace_back(query, RadiusAnswer{}).second;
    approx_radius_result &result = answer.result;
    result.common = {query, job.supervisor.ending(), methodName(0), job.supervisor.device.name()};
    result.label = request.labels.columns == 0
                       ? predicted
                       : static_cast<int64_t>(valueAt(request.labels, query, 0));
    result.rival = -1;
    if (predicted < 0)
      return;

    const std::span outputs = centers.results(indexInHand);
    const std::vector<Rival> rivals = chooseRivals(request, query, result.label, outputs);
    if (request.rival != APPROX_RIVAL_ALL)
      result.rival = rivals.front().output;
    const std::span center = centers.arguments(indexInHand);
    const Clip clip = clipOf(job.region);
    const Arena arena{{center.begin(), center.end()},
                      std::vector(center.size(), clip.low),
                      std::vector(center.size(), clip.high),
                      request.norm};
    answer.nearest = findNearest(attack, bounder, arena, result.label, rivals, std::ssize(outputs));
    open.push_back(
        {indexInHand, ceilingOf(arena),
         std::make_unique<Search>(job.region, query, result.label, rivals, job.plan.precision)});
  }

  /// The searches go in step, so that each round is one batch.
  void searchWith(approx_method method) {
    constexpr double kDefaultTolerance = 1e-3;
    for (const Open &query : open)
      query.search->reopen(hand.finished[query.indexInHand].second.nearest.distance, query.ceiling,
                           job.request.tolerance > 0 ? job.request.tolerance : kDefaultTolerance);
    for (std::vector<Search *> asking;; asking.clear()) {
      Questions questions;
      for (const Open &query : open)
        if (Question *question = query.search->nextQuestion()) {
          questions.push_back(question);
          asking.push_back(query.search.get());
        }
      if (questions.empty())
        return;
      bounder.bound(method, questions);
      for (Search *search : asking)
        search->learn();
    }
  }

  static void report(const Search &search, approx_radius_result &result) {
    result.common.ending = search.ending;
    result.common.method = methodName(search.provedBy.method);
    result.precision = search.provedBy.precision;
    result.verified = search.proved() >= 0;
    result.lower = std::max(search.proved(), 0.0);
    result.runs = search.runs;
  }

  const RadiusJob &job;
  int lane;
  Batch centers;
  Bounder bounder;
  Attack attack;
  RadiusList::Hand hand;
  std::vector<Open> open; ///< The queries in hand, but for those that were stopped at once.
};

} // namespace

void driveRadius(approx_verifier &verifier, const approx_radius_request &request,
                 const approx_options &options, const Deliver<approx_radius_result> &deliver) {
  const approx_module &module = verifier.module;
  const int64_t queries = checkRequest(request, module);
  const double anyRadius = 1;
  const approx_region region = regionOf(request, anyRadius);
  // A counterexample is confirmed with two forms.
  const int64_t forms =
      std::max<int64_t>(2, request.rival == APPROX_RIVAL_ALL ? module.output_size - 1 : 1);
  const Plan plan(verifier, request.effort, options, region, queries, forms);
  Needs needs = plan.needs();
  needs.add(plan.program(APPROX_METHOD_IBP, APPROX_PRECISION_F64));
  needs.add(evalProgram(verifier));
  needs.add(gradientProgram(verifier));
  // An attack holds about 60 vectors of inputs, and the budget counts this for several batches.
  needs.bytesPerQuery = 1024 + 128 * (module.input_size + module.output_size);

  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  RadiusList list(supervisor, queries, needs);
  const RadiusJob job{request, region, plan, supervisor, list};
  list.run([&](int lane) { RadiusLane(job, lane).work(); },
           [&](int64_t, RadiusAnswer &answer) {
             answer.result.upper = answer.nearest.distance;
             answer.result.witness =
                 answer.nearest.point.empty() ? nullptr : answer.nearest.point.data();
             deliver(answer.result);
           });
}

} // namespace approx::runtime
