// Bounds the largest norm of the Jacobian in each region: from above by the bounds on its entries
// and rows, and from below by an enclosure at a steep point.
#include "analyses/Analyses.h"
#include "analyses/jacobian/JacobianBounder.h"
#include "exec/Worklist.h"
#include "numeric/Directed.h"
#include "numeric/MatrixNorms.h"
#include "numeric/Spectral.h"
#include "report/JacobianReport.h"
#include "search/Steepest.h"
#include "spec/Objective.h"
#include "spec/Region.h"
#include "support/Error.h"
#include "support/Overdue.h"

namespace approx::runtime {
namespace {

struct Constant {
  double lower = 0;
  double upper = HUGE_VAL;
  double allowance = 0;
  std::vector<double> witness;
  int64_t label = -1;
  approx_ending status = APPROX_ENDING_DONE;
  std::string ran;
};

using ConstantList = Worklist<Constant>;

/// At least the spectral norm of the rows, as a matrix over the outputs.
double gainOfRows(const JacobianQuery &query, int64_t outputs) {
  if (query.about.rows.empty())
    return 1;
  // The rows' Gram matrix is the identity plus all ones.
  if (query.about.isAboutMargins())
    return stepUp(std::sqrt(static_cast<double>(outputs)));
  Intervals rows(query.bounds.rows, outputs);
  for (int64_t row = 0; row < rows.rows && !isOverdue(); ++row) {
    const std::vector<double> form = query.coefficients(row, outputs);
    for (int64_t output = 0; output < outputs; ++output)
      rows.tighten(row, output, {stepDown(form[output]), stepUp(form[output])});
  }
  return spectralNormUp(rows);
}

struct LipschitzJob {
  const approx_lipschitz_request &request;
  const Objective &objective;
  const JacobianPlan &plan;
  ConstantList &list;
};

class LipschitzWorker {
public:
  LipschitzWorker(const LipschitzJob &job, Worker &worker)
      : job(job), norm(job.request.norm), worker(worker), bounder(job.plan, worker),
        attack(worker) {}

  void work() {
    while (job.list.exchange(hand)) {
      std::vector<Query> posed(hand.queries);
      job.objective.pose(posed, job.request.region, hand.firstQuery, worker);
      queries = {posed.begin(), posed.end()};
      for (const Query &about : posed)
        hand.finished.emplace_back(about.index, Constant{}).second.label = about.label;
      if (worker.executor.isStopped()) {
        for (auto &[query, unbounded] : hand.finished)
          unbounded.status = worker.executor.status();
        continue;
      }
      bounder.begin(addressesOf(queries), isUnbounded(job.request.region));
      boundBothWays();
      for (size_t i = 0; i < queries.size(); ++i) {
        // Norms give up without marking a query.
        constant(i).status = isOverdue() ? worker.executor.status() : queries[i].status;
        constant(i).ran = queries[i].ran;
        const std::vector<double> &ofRows = queries[i].allowances;
        constant(i).allowance = std::ranges::max(ofRows) == 0 ? 0 : lengthUp(norm, ofRows);
      }
    }
  }

private:
  Constant &constant(size_t indexInHand) { return hand.finished[indexInHand].second; }

  void boundBothWays() {
    noteNorms();
    // In the other norms, Fast-Lip is never above the product.
    if (norm == APPROX_NORM_2)
      noteProductOfNorms();
    // The lower bound is cheap, so a limit on time leaves both.
    if (!worker.executor.isStopped())
      boundFromBelow();
    if (!worker.executor.isStopped())
      return boundFromAbove();
    for (JacobianQuery &query : queries)
      query.status = worker.executor.status();
  }

  void noteNorms() {
    for (size_t i = 0; i < queries.size(); ++i)
      if (queries[i].hasSlopes)
        constant(i).upper =
            std::min(constant(i).upper, normUp(queries[i].bounds, norm, queries[i].sums));
  }

  /// It is the same for all queries, since margins have one norm whatever their label.
  void noteProductOfNorms() {
    if (!queries.front().hasSlopes)
      return;
    if (std::isnan(productOfNorms)) {
      const approx_verifier &verifier = job.plan.verifier;
      BatchOf<GainRecord> batch(programOf(verifier, ProgramId::Gain));
      if (worker.run(batch, 1, [](int64_t, GainRecord record) { record.setAllInputs(); }) == 0)
        return;
      productOfNorms =
          stepUp(batch[0].gain() * gainOfRows(queries[0], verifier.module.output_size));
    }
    for (size_t i = 0; i < queries.size(); ++i)
      constant(i).upper = std::min(constant(i).upper, productOfNorms);
  }

  void boundFromAbove() {
    const std::vector<approx_method> &methods = job.plan.methods;
    // Narrower intervals can have a larger bound on their spectral norm. So that several methods
    // are never looser than one, each is then also measured by itself.
    if (norm == APPROX_NORM_2 && methods.size() > 1 && job.plan.rows > 1)
      runEachAlone();
    else
      for (const approx_method method : methods)
        bounder.run(method, addressesOf(queries));
    if (!methods.empty())
      noteNorms();
  }

  void runEachAlone() {
    std::vector<Intervals> fastLip(queries.size());
    std::ranges::transform(queries, fastLip.begin(), &JacobianQuery::bounds);
    std::vector<Intervals> joint = fastLip;
    for (const approx_method method : job.plan.methods) {
      for (size_t i = 0; i < queries.size(); ++i)
        queries[i].bounds = fastLip[i];
      bounder.run(method, addressesOf(queries));
      noteNorms();
      for (size_t i = 0; i < queries.size(); ++i)
        joint[i].tighten(queries[i].bounds);
    }
    for (size_t i = 0; i < queries.size(); ++i)
      queries[i].bounds = std::move(joint[i]);
  }

  void boundFromBelow() {
    std::vector<approx_region> regions(queries.size());
    std::vector<JacobianQuery> points;
    for (size_t i = 0; i < queries.size(); ++i) {
      constant(i).witness = findSteepest(attack, queries[i], norm);
      regions[i] = regionAt(constant(i).witness);
      points.emplace_back(queries[i].about).about.region = &regions[i];
    }
    bounder.begin(addressesOf(points), true);
    for (size_t i = 0; i < queries.size(); ++i) {
      constant(i).lower = normDown(points[i].bounds, norm);
      if (points[i].status != APPROX_ENDING_DONE)
        queries[i].status = points[i].status;
      if (points[i].ran.empty() && constant(i).lower == 0)
        constant(i).witness.clear();
    }
  }

  const LipschitzJob &job;
  int32_t norm;
  Worker &worker;
  JacobianBounder bounder;
  Attack attack;
  ConstantList::Hand hand;
  std::vector<JacobianQuery> queries;
  double productOfNorms = NAN; ///< Until it has been found.
};

/// All inputs that the clip allows.
struct Everywhere {
  Everywhere(const approx_region &clips, int64_t inputs) : zeros(inputs) {
    region = regionAt(zeros);
    region.clip = clips.clip;
    region.clip_lower = clips.clip_lower;
    region.clip_upper = clips.clip_upper;
    checkRegionLayout(region, inputs);
    const auto [low, high] = hullOfClips(region, 0);
    const bool isFinite = std::isfinite(low) && std::isfinite(high);
    // Twice the radius surely covers the clip, which then cuts the region down.
    radius = isFinite ? 2 * std::max(std::abs(low), std::abs(high)) : HUGE_VAL;
    region.eps.data = &radius;
  }
  Everywhere(const Everywhere &) = delete;

  std::vector<double> zeros;
  double radius;
  approx_region region;
};

} // namespace

void boundConstants(approx_verifier &verifier, const approx_lipschitz_request &request,
                    int64_t queries, const approx_options &options,
                    const Deliver<approx_lipschitz_result> &deliver) {
  const Objective objective(verifier, request, queries);
  const JacobianPlan plan(verifier, request.method, objective.count(), wantedFor(request.norm));
  Needs needs = plan.needs(shardOf(options, queries).size());
  needs.add(programOf(verifier, ProgramId::Gradient));
  if (request.norm == APPROX_NORM_2)
    needs.add(programOf(verifier, ProgramId::Gain));
  needs.add(objective.eval);
  // The search holds about 20 vectors, and the budget counts this for several batches.
  needs.bytesPerQuery += 48 * (verifier.module.input_size + verifier.module.output_size);
  ConstantList list(verifier, options, needs, queries);
  const LipschitzJob job{request, objective, plan, list};
  list.run([&](Worker &worker) { LipschitzWorker(job, worker).work(); },
           [&](int64_t query, const Constant &constant) {
             deliver({{query, constant.status, methodsThatRan(constant.ran),
                       list.executor.device().name()},
                      constant.lower,
                      constant.upper,
                      constant.witness.empty() ? nullptr : constant.witness.data(),
                      constant.label,
                      constant.allowance});
           });
}

void driveLipschitz(approx_verifier &verifier, const approx_lipschitz_request &request,
                    const approx_options &options,
                    const Deliver<approx_lipschitz_result> &deliver) {
  if (request.norm < APPROX_NORM_INF || request.norm > APPROX_NORM_2)
    throw badInput(request.norm, " is not an approx_norm");
  if (request.global && request.target == APPROX_TARGET_PREDICTED)
    throw badInput("label: a global constant has no centre to predict one at. Give its number");
  const int64_t inputs = verifier.module.input_size;
  const Everywhere everywhere(request.global ? request.region : approx_region{}, inputs);
  approx_lipschitz_request checked = request;
  if (request.global)
    checked.region = everywhere.region;
  const int64_t queries = request.global ? 1 : checkWholeRegion(request.region, inputs);
  JacobianReport report(verifier, request.report, options);
  boundConstants(verifier, checked, queries, options, deliver);
  report.draw(checked, queries);
}

} // namespace approx::runtime
