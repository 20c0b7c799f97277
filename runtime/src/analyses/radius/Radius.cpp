// Bounds the distance from each centre to the nearest input at which its label loses: from above
// by an attack, then from below by a search over proofs. Or finds how far a gradient is nowhere
// zero.
#include "analyses/Analyses.h"
#include "analyses/complete/Complete.h"
#include "analyses/jacobian/JacobianBounder.h"
#include "analyses/radius/Balls.h"
#include "analyses/radius/BoundSearch.h"
#include "analyses/radius/Integral.h"
#include "analyses/radius/Stationary.h"
#include "exec/Worklist.h"
#include "spec/Region.h"
#include "support/Rows.h"

#include <random>

namespace approx::runtime {
namespace {

struct RadiusAnswer {
  approx_radius_result result;
  Counterexample nearest;
  std::string method;
};

using RadiusList = Worklist<RadiusAnswer>;

struct RadiusJob {
  const approx_radius_request &request;
  const approx_region &region;
  const Plan &plan;
  const WitnessRules &rules;
  const JacobianPlan *derivatives; ///< Null unless they give the proofs.

  RadiusList &list;
};

bool usesDerivatives(const approx_radius_request &request) {
  return request.stationary || boundsDerivatives(request.effort.method);
}

void checkDerivativeEffort(const approx_radius_request &request) {
  constexpr int kMostRadii = 1000;
  const approx_effort &effort = request.effort;
  if (effort.precision != APPROX_PRECISION_AUTO && effort.precision != APPROX_PRECISION_F64)
    throw badInput("precision: derivatives are bounded in float64. Use f64 or auto");
  if (request.stationary && effort.steps != 0)
    throw badInput("steps: has no meaning for stationary points. Use the tolerance");
  if (effort.steps < 0 || effort.steps > kMostRadii)
    throw badInput("steps: must be from 1 to ", kMostRadii, " for this method");
}

/// Returns the number of queries.
int64_t checkRequest(const approx_radius_request &request, const approx_module &module) {
  const double zero = 0;
  const approx_region centers = ballsOf(request, zero);
  const int64_t queries = checkWholeRegion(centers, module.input_size);
  const bool hasLabels = request.labels.columns != 0;
  if (!request.stationary || request.rival != APPROX_RIVAL_ALL)
    checkMargins(nullptr, queries, module.output_size);
  if (hasLabels)
    checkLabelArray(request.labels, queries, module.output_size);
  if (usesDerivatives(request))
    checkDerivativeEffort(request);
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
  RadiusWorker(const RadiusJob &job, Worker &worker)
      : job(job), worker(worker), centers(programOf(job.plan.verifier, ProgramId::Eval)),
        bounder(job.plan, worker), attack(worker) {
    if (job.derivatives)
      jacobians.emplace(*job.derivatives, worker);
  }

  void work() {
    while (job.list.exchange(hand)) {
      worker.run(centers, hand.queries, [&](int64_t i, PointRecord center) {
        copyRow(job.request.center, hand.firstQuery + i, center.input());
      });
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
    const int64_t predicted = centers.predictedLabel(indexInHand);
    RadiusAnswer &answer = hand.finished.emplace_back(query, RadiusAnswer{}).second;
    approx_radius_result &result = answer.result;
    result.common = {query, worker.executor.status(), nullptr, worker.executor.device().name()};
    result.label = request.labels.columns == 0
                       ? predicted
                       : static_cast<int64_t>(valueAt(request.labels, query, 0));
    result.rival = -1;
    if (predicted < 0)
      return;

    const std::span outputs = centers[indexInHand].output();
    const std::vector<Rival> rivals = chooseRivals(request, query, result.label, outputs);
    if (request.rival != APPROX_RIVAL_ALL)
      result.rival = rivals.front().output;
    const std::span center = centers[indexInHand].input();
    Arena arena{{center.begin(), center.end()}, {}, {}, request.norm};
    for (size_t i = 0; i < center.size(); ++i) {
      const Clip clip = clipOf(job.region, query, i);
      arena.low.push_back(clip.low);
      arena.high.push_back(clip.high);
    }
    if (!request.stationary)
      answer.nearest =
          findNearest(attack, bounder, job.rules, arena, result.label, rivals, outputs);
    open.push_back({answer, rivals, largestRadius(request, query)});
  }

  double tolerance() const {
    return job.request.tolerance > 0 ? job.request.tolerance : kDefaultTolerance;
  }

  void proveByBounds() {
    std::vector<std::unique_ptr<BoundSearch>> searches;
    searches.reserve(open.size());
    for (const Open &query : open)
      searches.push_back(std::make_unique<BoundSearch>(job.region, query.answer.result.common.query,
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
    const approx_region center = ballsOf(job.request, zero);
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
  Worker &worker;
  Points centers;
  Bounder bounder;
  std::optional<JacobianBounder> jacobians;
  Attack attack;
  RadiusList::Hand hand;
  std::vector<Open> open; ///< The queries in hand, but for those that were stopped at once.
};

} // namespace

void driveRadius(approx_verifier &verifier, const approx_radius_request &request,
                 const approx_options &options, const Deliver<approx_radius_result> &deliver) {
  const approx_module &module = verifier.module;
  const int64_t queries = checkRequest(request, module);
  if (request.effort.method == APPROX_METHOD_COMPLETE)
    return findTrueRadii(verifier, request, queries, options, deliver);
  const double anyRadius = 1;
  const approx_region region = ballsOf(request, anyRadius);
  const int64_t rivals =
      request.rival == APPROX_RIVAL_ALL && !request.stationary ? module.output_size - 1 : 1;
  std::optional<JacobianPlan> derivatives;
  if (usesDerivatives(request))
    derivatives.emplace(verifier, request.effort.method, rivals,
                        request.stationary ? Wanted::Entries : wantedFor(request.norm));
  // Derivatives need bounds only at points. A counterexample is confirmed with two forms.
  const approx_effort atPoints{APPROX_METHOD_IBP, APPROX_PRECISION_F64, 0};
  const Shard shard = shardOf(options, queries);
  Plan plan(verifier, derivatives ? atPoints : request.effort, options, region, queries,
            std::max<int64_t>(2, rivals));
  plan.expectMargins();
  Needs needs = derivatives ? derivatives->needs(shard.size()) : plan.needs();
  needs.add(plan.program(APPROX_METHOD_IBP, APPROX_PRECISION_F64), plan.formsPerRun);
  needs.add(programOf(verifier, ProgramId::Eval));
  needs.add(programOf(verifier, ProgramId::Gradient));
  // An attack holds about 60 vectors of inputs, and the budget counts this for several batches.
  needs.bytesPerQuery += 1024 + 128 * (module.input_size + module.output_size);
  const WitnessRules rules(parseDescription(module.description));

  RadiusList list(verifier, options, needs, queries);
  const RadiusJob job{request, region, plan, rules, derivatives ? &*derivatives : nullptr, list};
  list.run([&](Worker &worker) { RadiusWorker(job, worker).work(); },
           [&](int64_t, RadiusAnswer &answer) {
             answer.result.common.method = methodsThatRan(answer.method);
             answer.result.upper = answer.nearest.distance;
             answer.result.witness =
                 answer.nearest.point.empty() ? nullptr : answer.nearest.point.data();
             deliver(answer.result);
           });
}

} // namespace approx::runtime
