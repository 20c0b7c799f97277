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

/// Of a batch.
struct Answers {
  int64_t queries;
  std::vector<double> bounds;
  std::vector<approx_bounds_result> results; ///< They point into `bounds`.
};

using BoundsList = Worklist<std::monostate, Answers>;

struct BoundsJob {
  const approx_region &region;
  const Target &target;
  const Plan &plan;
  bool isChecked; ///< Whether the regions' values have been.
  Supervisor &supervisor;
  BoundsList &list;
};

Answers answersTo(const BoundsJob &job, const Questions &questions) {
  const int64_t count = job.target.count();
  const char *device = job.supervisor.device.name();
  const bool isOfLogits = !job.plan.verifier.prefix.empty();
  Answers answers{std::ssize(questions), std::vector<double>(2 * count * questions.size()), {}};
  answers.results.reserve(questions.size());
  double *lower = answers.bounds.data();
  for (const Question *question : questions) {
    double *upper = lower + count;
    const bool isShort = question->ran.precision == APPROX_PRECISION_F32;
    bool isVerified = question->label >= 0;
    for (int64_t i = 0; i < count; ++i) {
      lower[i] = isShort ? shortenedDown(question->lower[i]) : question->lower[i];
      upper[i] = isShort ? shortenedUp(question->upper[i]) : question->upper[i];
      isVerified &= lower[i] > 0;
    }
    answers.results.push_back(
        {{question->query, question->ending, methodName(question->ran.method), device},
         count,
         lower,
         upper,
         question->label,
         isVerified,
         question->ran.precision,
         isOfLogits});
    lower = upper + count;
  }
  return answers;
}

void work(const BoundsJob &job, int lane) {
  Bounder bounder(job.plan, job.supervisor, lane);
  std::vector<Question> posed;
  Questions questions;
  for (BoundsList::Hand hand; job.list.exchange(hand);) {
    posed.resize(hand.queries);
    job.target.pose(posed, job.region, hand.firstQuery, job.supervisor, lane);
    questions.clear();
    for (Question &question : posed) {
      if (!job.isChecked)
        checkRegion(job.region, question.query);
      question.precision = job.plan.precision;
      questions.push_back(&question);
    }
    bounder.bound(job.plan.method, questions);
    hand.finished.emplace_back(hand.firstQuery, answersTo(job, questions));
  }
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

  Plan plan(verifier, request.effort, options, request.region, queries, 2 * rows);
  if (target.usesLabel())
    plan.expectMargins();
  Needs needs = plan.needs();
  needs.bytesPerQuery = 256 + 24 * std::max(rows, module.output_size);
  // IBP at a point may go on to a zonotope, and so is not as brief as it looks.
  const double workOfRows = kTypicalRows * static_cast<double>(needs.programs.front()->work);
  for (int64_t query = 0; needs.work < workOfRows && query < queries; ++query)
    needs.work = isPoint(request.region, query) ? workOfRows : needs.work;
  if (target.eval)
    needs.add(*target.eval);
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  BoundsList list(supervisor, shardOf(options, queries), needs);
  const BoundsJob job{request.region, target, plan, checksFirst, supervisor, list};
  list.run([&](int lane) { work(job, lane); },
           [&](int64_t, const Answers &answers) {
             std::ranges::for_each(answers.results, std::cref(deliver));
           });
}

} // namespace approx::runtime
