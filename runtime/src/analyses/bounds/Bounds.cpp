// Bounds the outputs, an objective or the margins over each query's region.
#include "analyses/Analyses.h"
#include "analyses/bounds/Bounder.h"
#include "analyses/complete/Complete.h"
#include "exec/Policy.h"
#include "exec/Worklist.h"
#include "numeric/ShortDecimal.h"
#include "spec/Objective.h"
#include "spec/Question.h"
#include "spec/Region.h"
#include "support/Stopwatch.h"

namespace approx::runtime {
namespace {

/// Of the queries in one worker's hand.
struct Answers {
  /// `shared` has the fields that are the same for the whole call.
  Answers(std::span<const Query> answered, const approx_bounds_batch &shared);

  int64_t queries;
  std::vector<double> bounds; ///< All the lower ones, and then all the upper ones.
  std::vector<int64_t> labels;
  std::vector<uint8_t> verified;
  std::vector<approx_bounds_batch> batches; ///< They point into the arrays above.
};

Answers::Answers(std::span<const Query> answered, const approx_bounds_batch &shared)
    : queries(std::ssize(answered)), bounds(2 * queries * shared.count), labels(queries),
      verified(queries) {
  for (int64_t i = 0; i < queries; ++i) {
    const Query &query = answered[i];
    double *lower = &bounds[i * shared.count];
    double *upper = lower + queries * shared.count;
    const bool isShort = query.ran.precision == APPROX_PRECISION_F32;
    bool isVerified = query.label >= 0;
    for (int64_t row = 0; row < shared.count; ++row) {
      lower[row] = isShort ? shortenedDown(query.lower[row]) : query.lower[row];
      upper[row] = isShort ? shortenedUp(query.upper[row]) : query.upper[row];
      isVerified &= lower[row] > 0;
    }
    labels[i] = query.label;
    verified[i] = isVerified;

    const Query &before = answered[std::max<int64_t>(i - 1, 0)];
    if (i == 0 || query.status != before.status || query.ran.method != before.ran.method ||
        query.ran.precision != before.ran.precision)
      batches.push_back(
          {{query.index, query.status, methodName(query.ran.method), shared.common.device},
           0,
           shared.count,
           lower,
           upper,
           &labels[i],
           &verified[i],
           query.ran.precision,
           shared.logits,
           nullptr});
    ++batches.back().queries;
  }
}

Needs needsOf(const Plan &plan, const Objective &objective, const approx_region &region) {
  Needs needs = plan.needs();
  needs.bytesPerQuery = 256 + 24 * std::max(objective.rows(), plan.verifier.module.output_size);
  // IBP at a point may go on to a zonotope, and so is not as brief as it looks.
  const double workOfRows = kTypicalRows * static_cast<double>(needs.programs.front()->work);
  for (int64_t query = 0; needs.work < workOfRows && query < plan.queries; ++query)
    needs.work = isPoint(region, query) ? workOfRows : needs.work;
  needs.add(objective.eval);
  return needs;
}

/// Gives each query IBP, CROWN-IBP and then the plan's method. Each of those may take only the time
/// that the later queries do not need for the one before it.
class Pacer {
public:
  Pacer(const Plan &plan, Worker &worker, int64_t endOfQueries)
      : plan(plan), executor(worker.executor), endOfQueries(endOfQueries), ibp(plan, worker),
        crownIbp(plan, worker), last(plan, worker) {}

  void bound(const Queries &queries) {
    constexpr double kCaution = 1.5;
    const double later =
        static_cast<double>(endOfQueries - 1 - queries.back()->index) / executor.device().workers();
    const auto count = static_cast<double>(queries.size());
    const Stopwatch watch;
    ibp.bound(APPROX_METHOD_IBP, queries);
    const double first = watch.seconds() / count;
    const bool fitsAll = executor.secondsLeft() > (later + count) * secondsForBoth;
    executor.keepTime(kCaution * later * first);
    crownIbp.improve(APPROX_METHOD_CROWN_IBP, queries, fitsAll ? Until::Stop : Until::Hurry);
    if (queries.front()->ran.method != APPROX_METHOD_CROWN_IBP)
      return;
    secondsForBoth = watch.seconds() / count;
    if (executor.keepTime(kCaution * later * secondsForBoth))
      last.improve(plan.method, queries, Until::Hurry);
  }

private:
  const Plan &plan;
  Executor &executor;
  int64_t endOfQueries;
  Bounder ibp, crownIbp, last;      ///< Each learns which precision its method needs.
  double secondsForBoth = HUGE_VAL; ///< Of IBP and CROWN-IBP, for one query.
};

void checkTolerance(const approx_bounds_request &request, const Objective &objective) {
  if (request.tolerance == 0)
    return;
  if (request.effort.method != APPROX_METHOD_COMPLETE)
    throw badInput("tolerance: has a meaning only with the method complete");
  if (objective.usesLabel())
    throw badInput("tolerance: has no meaning with a label, whose search ends at a proof or a "
                   "counterexample. For a margin's true range, give it as an objective");
  if (!(request.tolerance > 0) || std::isinf(request.tolerance))
    throw badInput("tolerance: is ", request.tolerance, ", and must be positive and finite");
}

} // namespace

void driveBounds(approx_verifier &verifier, const approx_bounds_request &request,
                 const approx_options &options, const Deliver<approx_bounds_batch> &deliver) {
  const approx_region &region = request.region;
  const int64_t queries = checkRegionLayout(region, verifier.module.input_size);
  const Objective objective(verifier, request, queries);
  // IBP is so quick that a separate pass over a large array would be much of its time.
  constexpr int64_t kManyValues = 1 << 20;
  const bool checksFirst = request.effort.method != APPROX_METHOD_IBP ||
                           queries * verifier.module.input_size < kManyValues;
  if (checksFirst)
    checkRegions(region, 0, queries);
  checkTolerance(request, objective);
  if (request.effort.method == APPROX_METHOD_COMPLETE) {
    checkCompiled(verifier, APPROX_METHOD_COMPLETE);
    verify::checkSearchable(region);
    const auto complete = objective.usesLabel() ? decideLabels : findExtrema;
    return complete(verifier, request, queries, options, deliver);
  }

  Plan plan(verifier, request.effort, options, region, queries, 2 * objective.rows());
  if (objective.usesLabel())
    plan.expectMargins();
  plan.isPaced = request.effort.method == APPROX_METHOD_AUTO && options.timeout > 0 &&
                 plan.method != APPROX_METHOD_IBP && !isLeftOut(verifier, APPROX_METHOD_CROWN_IBP);
  Worklist<Answers> list(verifier, options, needsOf(plan, objective, region), queries);
  approx_bounds_batch shared{};
  shared.common.device = list.executor.device().name();
  shared.count = objective.count();
  shared.logits = !verifier.prefix.empty();

  const auto work = [&](Worker &worker) {
    Bounder bounder(plan, worker);
    Pacer pacer(plan, worker, shardOf(options, queries).end);
    std::vector<Query> posed;
    for (Worklist<Answers>::Hand hand; list.exchange(hand);) {
      if (!checksFirst)
        checkRegions(region, hand.firstQuery, hand.queries);
      posed.resize(hand.queries);
      objective.pose(posed, region, hand.firstQuery, worker);
      for (Query &query : posed)
        query.precision = plan.precision;
      if (plan.isPaced)
        pacer.bound(addressesOf(posed));
      else
        bounder.bound(plan.method, addressesOf(posed));
      hand.finished.emplace_back(hand.firstQuery, Answers(posed, shared));
    }
  };
  list.run(work, [&](int64_t, const Answers &answers) {
    std::ranges::for_each(answers.batches, std::cref(deliver));
  });
}

} // namespace approx::runtime
