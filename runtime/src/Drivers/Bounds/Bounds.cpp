// Bounds the outputs, an objective or the margins over each query's region.
#include "Drivers/Bounds/Bounder.h"
#include "Drivers/Bounds/Region.h"
#include "Drivers/Bounds/Target.h"
#include "Drivers/Drivers.h"
#include "Drivers/Worklist.h"
#include "Support/ShortDecimal.h"

#include <variant>

namespace approx::runtime {
namespace {

using BoundsList = Worklist<std::monostate, Question>;

struct BoundsJob {
  const approx_region &region;
  const Target &target;
  const Plan &plan;
  bool isChecked; ///< Whether the regions' values have been.
  Supervisor &supervisor;
  BoundsList &list;
};

void work(const BoundsJob &job, int lane) {
  Bounder bounder(job.plan, job.supervisor, lane);
  for (BoundsList::Hand hand; job.list.exchange(hand);) {
    for (Question &question :
         job.target.pose(job.region, hand.firstQuery, hand.queries, job.supervisor, lane)) {
      if (!job.isChecked)
        checkRegion(job.region, question.query);
      question.precision = job.plan.precision;
      hand.finished.emplace_back(question.query, std::move(question));
    }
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
  const Target target(verifier, request, queries);
  const int64_t rows = target.rows();
  // IBP is so quick that a separate pass over a large array would be much of its time.
  constexpr int64_t kManyValues = 1 << 20;
  const bool checksFirst =
      request.effort.method != APPROX_METHOD_IBP || queries * module.input_size < kManyValues;
  for (int64_t query = 0; checksFirst && query < queries; ++query)
    checkRegion(request.region, query);

  const Plan plan(verifier, request.effort, options, request.region, queries, 2 * rows);
  Needs needs = plan.needs();
  needs.bytesPerQuery = 256 + 24 * std::max(rows, module.output_size);
  if (target.eval)
    needs.add(*target.eval);
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  BoundsList list(supervisor, shardOf(options, queries), needs);
  const BoundsJob job{request.region, target, plan, checksFirst, supervisor, list};
  list.run([&](int lane) { work(job, lane); },
           [&](int64_t, const Question &question) { deliver(resultOf(question, *device)); });
}

} // namespace approx::runtime
