// Bounds the outputs, an objective or the margins over each query's region.
#include "analyses/Analyses.h"
#include "analyses/bounds/Bounder.h"
#include "exec/Worklist.h"
#include "numeric/ShortDecimal.h"
#include "spec/Objective.h"
#include "spec/Region.h"

#include <variant>

namespace approx::runtime {
namespace {

/// Of a batch.
struct Answers {
  int64_t queries;
  std::vector<double> bounds;
  std::vector<approx_bounds_result> results; ///< They point into `bounds`.
};

using BoundsList = Worklist<std::monostate, Answers>;

struct BoundsJob {
  const approx_region &region;
  const Objective &objective;
  const Plan &plan;
  bool isChecked; ///< Whether the regions' values have been.
  Supervisor &supervisor;
  BoundsList &list;
};

Answers answersTo(const BoundsJob &job, const Queries &queries) {
  const int64_t count = job.objective.count();
  const char *device = job.supervisor.device.name();
  const bool isOfLogits = !job.plan.verifier.prefix.empty();
  Answers answers{std::ssize(queries), std::vector<double>(2 * count * queries.size()), {}};
  answers.results.reserve(queries.size());
  double *lower = answers.bounds.data();
  for (const Query *query : queries) {
    double *upper = lower + count;
    const bool isShort = query->ran.precision == APPROX_PRECISION_F32;
    bool isVerified = query->label >= 0;
    for (int64_t i = 0; i < count; ++i) {
      lower[i] = isShort ? shortenedDown(query->lower[i]) : query->lower[i];
      upper[i] = isShort ? shortenedUp(query->upper[i]) : query->upper[i];
      isVerified &= lower[i] > 0;
    }
    answers.results.push_back({{query->index, query->status, methodName(query->ran.method), device},
                               count,
                               lower,
                               upper,
                               query->label,
                               isVerified,
                               query->ran.precision,
                               isOfLogits});
    lower = upper + count;
  }
  return answers;
}

void work(const BoundsJob &job, int worker) {
  Bounder bounder(job.plan, job.supervisor, worker);
  std::vector<Query> posed;
  Queries queries;
  for (BoundsList::Hand hand; job.list.exchange(hand);) {
    posed.resize(hand.queries);
    job.objective.pose(posed, job.region, hand.firstQuery, job.supervisor, worker);
    queries.clear();
    for (Query &query : posed) {
      if (!job.isChecked)
        checkRegion(job.region, query.index);
      query.precision = job.plan.precision;
      queries.push_back(&query);
    }
    bounder.bound(job.plan.method, queries);
    hand.finished.emplace_back(hand.firstQuery, answersTo(job, queries));
  }
}

} // namespace

void driveBounds(approx_verifier &verifier, const approx_bounds_request &request,
                 const approx_options &options, const Deliver<approx_bounds_result> &deliver) {
  const approx_module &module = verifier.module;
  const int64_t queries = checkRegionLayout(request.region, module.input_size);
  const Objective objective(verifier, request, queries);
  const int64_t rows = objective.rows();
  // IBP is so quick that a separate pass over a large array would be much of its time.
  constexpr int64_t kManyValues = 1 << 20;
  const bool checksFirst =
      request.effort.method != APPROX_METHOD_IBP || queries * module.input_size < kManyValues;
  for (int64_t query = 0; checksFirst && query < queries; ++query)
    checkRegion(request.region, query);

  Plan plan(verifier, request.effort, options, request.region, queries, 2 * rows);
  if (objective.usesLabel())
    plan.expectMargins();
  Needs needs = plan.needs();
  needs.bytesPerQuery = 256 + 24 * std::max(rows, module.output_size);
  // IBP at a point may go on to a zonotope, and so is not as brief as it looks.
  const double workOfRows = kTypicalRows * static_cast<double>(needs.programs.front()->work);
  for (int64_t query = 0; needs.work < workOfRows && query < queries; ++query)
    needs.work = isPoint(request.region, query) ? workOfRows : needs.work;
  if (objective.eval)
    needs.add(*objective.eval);
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  BoundsList list(supervisor, shardOf(options, queries), needs);
  const BoundsJob job{request.region, objective, plan, checksFirst, supervisor, list};
  list.run([&](int worker) { work(job, worker); },
           [&](int64_t, const Answers &answers) {
             std::ranges::for_each(answers.results, std::cref(deliver));
           });
}

} // namespace approx::runtime
