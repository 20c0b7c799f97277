// Bounds the largest norm of the Jacobian in each region: from above by the bounds on its entries
// and rows, and from below by an enclosure at a steep point.
#include "Drivers/Bounds/Region.h"
#include "Drivers/Bounds/Target.h"
#include "Drivers/Jacobian/Analyses.h"
#include "Drivers/Jacobian/JacobianBounder.h"
#include "Drivers/Jacobian/JacobianReport.h"
#include "Drivers/Jacobian/Norms.h"
#include "Drivers/Jacobian/Spectral.h"
#include "Drivers/Jacobian/Steepest.h"
#include "Drivers/Worklist.h"
#include "Support/Directed.h"
#include "Support/Error.h"

#include <array>
#include <variant>

namespace approx::runtime {
namespace {

struct Constant {
  double lower = 0;
  double upper = HUGE_VAL;
  double allowance = 0;
  std::vector<double> witness;
  int64_t label = -1;
  approx_ending ending = APPROX_ENDING_DONE;
  std::string ran;
};

using ConstantList = Worklist<std::monostate, Constant>;

const approx_program &gainProgram(const approx_verifier &verifier) {
  return verifier.program("gain", 4, 2);
}

/// At least the spectral norm of the rows, as a matrix over the outputs.
double gainOfRows(const JacobianQuestion &question, int64_t outputs) {
  if (question.about.rows.empty())
    return 1;
  Intervals rows(question.bounds.rows, outputs);
  for (int64_t row = 0; row < rows.rows; ++row) {
    const std::vector<double> form = question.coefficients(row, outputs);
    for (int64_t output = 0; output < outputs; ++output)
      rows.tighten(row, output, {stepDown(form[output]), stepUp(form[output])});
  }
  return spectralNormUp(rows);
}

struct LipschitzJob {
  const approx_lipschitz_request &request;
  const Target &target;
  const JacobianPlan &plan;
  Supervisor &supervisor;
  ConstantList &list;
};

class LipschitzLane {
public:
  LipschitzLane(const LipschitzJob &job, int lane)
      : job(job), norm(job.request.norm), lane(lane), bounder(job.plan, job.supervisor, lane),
        attack(job.plan.verifier, job.supervisor, lane) {}

  void work() {
    while (job.list.exchange(hand)) {
      std::vector<Question> posed(hand.queries);
      job.target.pose(posed, job.request.region, hand.firstQuery, job.supervisor, lane);
      questions = {posed.begin(), posed.end()};
      for (const Question &about : posed)
        hand.finished.emplace_back(about.query, Constant{}).second.label = about.label;
      bounder.begin(addressesOf(questions), isUnbounded(job.request.region));
      noteNorms();
      // In the other norms, Fast-Lip is never above the product.
      if (norm == APPROX_NORM_2)
        noteProductOfNorms();
      // The lower bound is cheap, so a limit on time leaves both.
      boundFromBelow();
      boundFromAbove();
      for (size_t i = 0; i < questions.size(); ++i) {
        constant(i).ending = questions[i].ending;
        constant(i).ran = questions[i].ran;
        const std::vector<double> &ofRows = questions[i].allowances;
        constant(i).allowance = std::ranges::max(ofRows) == 0 ? 0 : lengthUp(norm, ofRows);
      }
    }
  }

private:
  static JacobianQuestions addressesOf(std::vector<JacobianQuestion> &all) {
    JacobianQuestions addresses(all.size());
    std::ranges::transform(all, addresses.begin(), [](auto &question) { return &question; });
    return addresses;
  }

  Constant &constant(size_t indexInHand) { return hand.finished[indexInHand].second; }

  void noteNorms() {
    for (size_t i = 0; i < questions.size(); ++i)
      constant(i).upper =
          std::min(constant(i).upper, normUp(questions[i].bounds, norm, questions[i].sums));
  }

  /// It is the same for all queries, since margins have one norm whatever their label.
  void noteProductOfNorms() {
    if (!questions.front().hasSlopes)
      return;
    if (std::isnan(productOfNorms)) {
      const approx_verifier &verifier = job.plan.verifier;
      Batch batch(gainProgram(verifier));
      batch.reset(1);
      std::ranges::copy(std::array{-HUGE_VAL, HUGE_VAL, -1.0, 1.0}, batch.arguments(0).begin());
      job.supervisor.runBatch(lane, batch);
      if (batch.outcome(0).progress != APPROX_FINISHED)
        return;
      const std::span ends = batch.results(0);
      productOfNorms = HUGE_VAL;
      if (std::isfinite(ends[0]) && std::isfinite(ends[1]))
        productOfNorms = stepUp(ends[1] * gainOfRows(questions[0], verifier.module.output_size));
    }
    for (size_t i = 0; i < questions.size(); ++i)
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
        bounder.run(method, addressesOf(questions));
    if (!methods.empty())
      noteNorms();
  }

  void runEachAlone() {
    std::vector<Intervals> fastLip(questions.size());
    std::ranges::transform(questions, fastLip.begin(), &JacobianQuestion::bounds);
    std::vector<Intervals> joint = fastLip;
    for (const approx_method method : job.plan.methods) {
      for (size_t i = 0; i < questions.size(); ++i)
        questions[i].bounds = fastLip[i];
      bounder.run(method, addressesOf(questions));
      noteNorms();
      for (size_t i = 0; i < questions.size(); ++i)
        joint[i].tighten(questions[i].bounds);
    }
    for (size_t i = 0; i < questions.size(); ++i)
      questions[i].bounds = std::move(joint[i]);
  }

  void boundFromBelow() {
    std::vector<approx_region> regions(questions.size());
    std::vector<JacobianQuestion> points;
    for (size_t i = 0; i < questions.size(); ++i) {
      constant(i).witness = findSteepest(attack, job.plan.verifier, questions[i], norm);
      regions[i] = regionAt(constant(i).witness);
      points.emplace_back(questions[i].about).about.region = &regions[i];
    }
    bounder.begin(addressesOf(points), true);
    for (size_t i = 0; i < questions.size(); ++i) {
      constant(i).lower = normDown(points[i].bounds, norm);
      if (points[i].ending != APPROX_ENDING_DONE)
        questions[i].ending = points[i].ending;
      if (points[i].ran.empty() && constant(i).lower == 0)
        constant(i).witness.clear();
    }
  }

  const LipschitzJob &job;
  int32_t norm;
  int lane;
  JacobianBounder bounder;
  Attack attack;
  ConstantList::Hand hand;
  std::vector<JacobianQuestion> questions;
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
  const Target target(verifier, request, queries);
  const JacobianPlan plan(verifier, request.method, target.count(), wantedFor(request.norm));
  const Shard shard = shardOf(options, queries);
  Needs needs = plan.needs(shard.size());
  needs.add(gradientProgram(verifier));
  if (request.norm == APPROX_NORM_2)
    needs.add(gainProgram(verifier));
  if (target.eval)
    needs.add(*target.eval);
  // The search holds about 20 vectors, and the budget counts this for several batches.
  needs.bytesPerQuery += 48 * (verifier.module.input_size + verifier.module.output_size);
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  ConstantList list(supervisor, shard, needs);
  const LipschitzJob job{request, target, plan, supervisor, list};
  list.run([&](int lane) { LipschitzLane(job, lane).work(); },
           [&](int64_t query, const Constant &constant) {
             deliver({{query, constant.ending, methodsThatRan(constant.ran), device->name()},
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
