#include "analyses/radius/Worker.h"

#include "analyses/jacobian/JacobianBounder.h"
#include "analyses/radius/Integral.h"
#include "analyses/radius/Search.h"
#include "analyses/radius/Stationary.h"
#include "numeric/Norm.h"
#include "spec/Region.h"
#include "support/Error.h"
#include "support/Rows.h"

#include <random>

namespace approx::runtime {
namespace {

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

/// The searches go in step, so that each round is one batch.
template <typename Searching, typename Bound>
void searchInStep(const std::vector<std::unique_ptr<Searching>> &searches, const Bound &bound) {
  for (std::vector<Searching *> asking;; asking.clear()) {
    std::vector<decltype(asking.front()->nextQuery())> queries;
    for (const auto &search : searches)
      if (auto *query = search->nextQuery()) {
        queries.push_back(query);
        asking.push_back(search.get());
      }
    if (queries.empty())
      return;
    bound(queries);
    for (Searching *search : asking)
      search->learn();
  }
}

template <typename Searching>
void report(const Searching &search, approx_radius_result &result) {
  result.common.ending = search.status;
  result.verified = search.proved() >= 0;
  result.lower = std::max(search.proved(), 0.0);
  result.runs = search.runs;
}

class RadiusWorker {
public:
  RadiusWorker(const RadiusJob &job, int worker)
      : job(job), worker(worker), centers(evalProgram(job.plan.verifier)),
        bounder(job.plan, job.supervisor, worker),
        attack(job.plan.verifier, job.supervisor, worker) {
    if (job.derivatives)
      jacobians.emplace(*job.derivatives, job.supervisor, worker);
  }

  void work() {
    while (job.list.exchange(hand)) {
      centers.reset(hand.queries);
      for (int64_t i = 0; i < hand.queries; ++i)
        copyRow(job.request.center, hand.firstQuery + i, centers.arguments(i));
      job.supervisor.runBatch(worker, centers);
      open.clear();
      hand.finished.reserve(hand.queries); // `open` points into it.
      for (int64_t i = 0; i < hand.queries; ++i)
        begin(i);
      if (jacobians)
        proveByDerivatives(*jacobians);
      else
        proveByBounds();
    }
  }

private:
  struct Open {
    RadiusAnswer &answer;
    std::vector<Rival> rivals;
    double ceiling;
  };

  /// Finds the label, its rivals and a counterexample.
  void begin(int64_t indexInHand) {
    const approx_radius_request &request = job.request;
    const int64_t query = hand.firstQuery + indexInHand;
    const int64_t predicted = predictedLabel(centers, indexInHand);
    RadiusAnswer &answer = hand.finished.emplace_back(query, RadiusAnswer{}).second;
    approx_radius_result &result = answer.result;
    result.common = {query, job.supervisor.status(), nullptr, job.supervisor.device.name()};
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
    Arena arena{{center.begin(), center.end()}, {}, {}, request.norm};
    for (size_t i = 0; i < center.size(); ++i) {
      const Clip clip = clipOf(job.region, query, i);
      arena.low.push_back(clip.low);
      arena.high.push_back(clip.high);
    }
    if (!request.stationary)
      answer.nearest =
          findNearest(attack, bounder, job.rules, arena, result.label, rivals, outputs);
    open.push_back({answer, rivals, ceilingOf(arena)});
  }

  double tolerance() const { return job.request.tolerance > 0 ? job.request.tolerance : 1e-3; }

  void proveByBounds() {
    std::vector<std::unique_ptr<Search>> searches;
    searches.reserve(open.size());
    for (const Open &query : open)
      searches.push_back(std::make_unique<Search>(job.region, query.answer.result.common.query,
                                                  query.answer.result.label, query.rivals,
                                                  job.plan.precision));
    const auto searchWith = [&](approx_method method) {
      for (size_t i = 0; i < open.size(); ++i)
        searches[i]->reopen(open[i].answer.nearest.distance, open[i].ceiling, tolerance());
      searchInStep(searches, [&](const Queries &queries) { bounder.bound(method, queries); });
    };
    // CROWN is far cheaper than alpha-CROWN, which then starts where it ended.
    if (job.plan.method == APPROX_METHOD_ALPHA_CROWN)
      searchWith(APPROX_METHOD_CROWN);
    searchWith(job.plan.method);
    for (size_t i = 0; i < open.size(); ++i) {
      report(*searches[i], open[i].answer.result);
      open[i].answer.method = methodName(searches[i]->provedBy.method);
      open[i].answer.result.precision = searches[i]->provedBy.precision;
    }
  }

  void proveByDerivatives(JacobianBounder &derivatives) {
    std::vector<std::unique_ptr<SlopeSearch>> searches;
    searches.reserve(open.size());
    for (const Open &query : open)
      searches.push_back(job.request.stationary ? stationaryFor(query) : integralFor(query));
    searchInStep(searches, [&](const JacobianQueries &queries) { derivatives.bound(queries); });
    for (size_t i = 0; i < open.size(); ++i) {
      report(*searches[i], open[i].answer.result);
      open[i].answer.method = searches[i]->provedBy;
      open[i].answer.result.precision = searches[i]->runs > 0 ? APPROX_PRECISION_F64 : 0;
    }
  }

  std::unique_ptr<SlopeSearch> stationaryFor(const Open &query) const {
    const approx_radius_result &result = query.answer.result;
    std::vector<double> form(job.plan.verifier.module.output_size);
    form[result.label] = 1;
    if (result.rival >= 0)
      form[result.rival] -= 1;
    return std::make_unique<Stationary>(job.region, result.common.query, std::move(form),
                                        Bracket(0, HUGE_VAL, query.ceiling, tolerance()));
  }

  std::unique_ptr<SlopeSearch> integralFor(const Open &query) {
    constexpr int kDefaultRadii = 32;
    const double zero = 0;
    const approx_region center = regionOf(job.request, zero);
    Query margins;
    margins.region = &center;
    margins.index = query.answer.result.common.query;
    margins.label = query.answer.result.label;
    margins.onlyLower = true;
    margins.precision = APPROX_PRECISION_F64;
    for (const Rival &rival : query.rivals)
      margins.rows.push_back(rival.output);
    bounder.bound(APPROX_METHOD_IBP, {&margins});
    const int steps = job.request.effort.steps;
    return std::make_unique<Integral>(
        job.region, margins,
        Integral::Limits{std::min(query.ceiling, query.answer.nearest.distance), tolerance(),
                         steps > 0 ? steps : kDefaultRadii});
  }

  const RadiusJob &job;
  int worker;
  Batch centers;
  Bounder bounder;
  std::optional<JacobianBounder> jacobians;
  Attack attack;
  RadiusList::Hand hand;
  std::vector<Open> open; ///< The queries in hand, but for those that were stopped at once.
};

} // namespace

void runRadiusWorker(const RadiusJob &job, int worker) { RadiusWorker(job, worker).work(); }

} // namespace approx::runtime
