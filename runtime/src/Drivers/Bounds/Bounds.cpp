// Bounds the outputs, an objective or the margins over each query's region.
#include "Drivers/Bounds/Bounder.h"
#include "Drivers/Bounds/Region.h"
#include "Drivers/Drivers.h"
#include "Drivers/Worklist.h"
#include "Support/Error.h"
#include "Support/Rows.h"

#include <variant>

namespace approx::runtime {
namespace {

using BoundsList = Worklist<std::monostate, Question>;

bool usesLabel(const approx_bounds_request &request) {
  return request.target == APPROX_TARGET_LABEL || request.target == APPROX_TARGET_PREDICTED;
}

/// Returns how many rows are bounded, or 0 for the outputs.
int64_t checkTarget(const approx_bounds_request &request, int64_t queries, int64_t outputs) {
  if (usesLabel(request)) {
    checkMargins(request.target == APPROX_TARGET_LABEL ? &request.labels : nullptr, queries,
                 outputs);
    return outputs - 1;
  }
  if (request.target == APPROX_TARGET_OUTPUTS)
    return 0;
  if (request.target != APPROX_TARGET_OBJECTIVE)
    throw badInput(request.target, " is not an approx_bounds_target");
  checkRows(request.objective, outputs, "objective");
  if (request.objective.rows == 0)
    throw badInput("objective: has no rows. Give at least one");
  return request.objective.rows;
}

struct BoundsJob {
  const approx_bounds_request &request;
  const Plan &plan;
  const approx_program *eval; ///< Null unless labels are predicted.
  bool isChecked;             ///< Whether the regions' values have been.
  Supervisor &supervisor;
  BoundsList &list;
};

class BoundsLane {
public:
  BoundsLane(const BoundsJob &job, int lane)
      : job(job), outputs(job.plan.verifier.module.output_size), lane(lane),
        bounder(job.plan, job.supervisor, lane) {
    if (job.eval)
      centers.emplace(*job.eval);
  }

  void work() {
    while (job.list.exchange(hand)) {
      if (centers)
        evaluateCenters(*centers);
      for (int64_t i = 0; i < hand.queries; ++i)
        hand.finished.emplace_back(hand.firstQuery + i, pose(i));
      Questions questions;
      for (auto &[query, question] : hand.finished)
        questions.push_back(&question);
      bounder.bound(job.plan.method, questions);
      for (Question *question : questions)
        if (question->ran.precision == APPROX_PRECISION_F32) {
          std::ranges::transform(question->lower, question->lower.begin(), shortenedDown);
          std::ranges::transform(question->upper, question->upper.begin(), shortenedUp);
        }
    }
  }

private:
  void evaluateCenters(Batch &batch) const {
    batch.reset(hand.queries);
    for (int64_t i = 0; i < hand.queries; ++i)
      writeCenter(job.request.region, hand.firstQuery + i, batch.arguments(i));
    job.supervisor.runBatch(lane, batch);
  }

  Question pose(int64_t indexInHand) const {
    const approx_bounds_request &request = job.request;
    Question question;
    question.region = &request.region;
    question.query = hand.firstQuery + indexInHand;
    question.precision = job.plan.precision;
    if (!job.isChecked)
      checkRegion(request.region, question.query);
    if (request.target == APPROX_TARGET_OBJECTIVE) {
      question.objective = &request.objective;
      question.rows = rivalsOf(-1, request.objective.rows);
    } else if (usesLabel(request)) {
      question.label = centers ? predictedLabel(*centers, indexInHand)
                               : static_cast<int64_t>(valueAt(request.labels, question.query, 0));
      question.rows = rivalsOf(std::max<int64_t>(question.label, 0), outputs);
    }
    return question;
  }

  const BoundsJob &job;
  int64_t outputs;
  int lane;
  Bounder bounder;
  BoundsList::Hand hand;
  std::optional<Batch> centers;
};

approx_bounds_result resultOf(const Question &question, const Device &device) {
  const auto isPositive = [](double margin) { return margin > 0; };
  return {{question.query, question.ending, methodName(question.ran.method), device.name()},
          std::ssize(question.lower),
          question.lower.data(),
          question.upper.data(),
          question.label,
          question.label >= 0 && std::ranges::all_of(question.lower, isPositive),
          question.ran.precision};
}

} // namespace

void driveBounds(approx_verifier &verifier, const approx_bounds_request &request,
                 const approx_options &options, const Deliver<approx_bounds_result> &deliver) {
  const approx_module &module = verifier.module;
  const int64_t queries = checkRegionLayout(request.region, module.input_size);
  const int64_t rows = checkTarget(request, queries, module.output_size);
  // IBP is so quick that a separate pass over a large array would be much of its time.
  constexpr int64_t kManyValues = 1 << 20;
  const bool checksFirst =
      request.effort.method != APPROX_METHOD_IBP || queries * module.input_size < kManyValues;
  for (int64_t query = 0; checksFirst && query < queries; ++query)
    checkRegion(request.region, query);

  const Plan plan(verifier, request.effort, options, request.region, queries, 2 * rows);
  const approx_program *eval =
      request.target == APPROX_TARGET_PREDICTED ? &evalProgram(verifier) : nullptr;
  Needs needs = plan.needs();
  needs.bytesPerQuery = 256 + 24 * std::max(rows, module.output_size);
  if (eval)
    needs.add(*eval);
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  BoundsList list(supervisor, shardOf(options, queries), needs);
  const BoundsJob job{request, plan, eval, checksFirst, supervisor, list};
  list.run([&](int lane) { BoundsLane(job, lane).work(); },
           [&](int64_t, const Question &question) { deliver(resultOf(question, *device)); });
}

} // namespace approx::runtime
