// Bounds each query's Jacobian, or its product with a direction.
#include "Drivers/Bounds/Region.h"
#include "Drivers/Bounds/Target.h"
#include "Drivers/Jacobian/Analyses.h"
#include "Drivers/Jacobian/JacobianBounder.h"
#include "Drivers/Jacobian/JacobianReport.h"
#include "Drivers/Worklist.h"
#include "Support/Rows.h"

#include <variant>

namespace approx::runtime {

bool isUnbounded(const approx_region &region) {
  return !isExplicitBox(region) && region.eps.rows > 0 && std::isinf(valueAt(region.eps, 0, 0));
}

void boundJacobians(approx_verifier &verifier, const approx_jacobian_request &request,
                    int64_t queries, const approx_options &options,
                    const Deliver<approx_jacobian_result> &deliver) {
  using JacobianList = Worklist<std::monostate, JacobianQuestion>;
  const Target target(verifier, request, queries);
  const approx_array *direction = request.direction.columns != 0 ? &request.direction : nullptr;
  const JacobianPlan plan(verifier, request.method, target.count(),
                          direction ? Wanted::Product : Wanted::Entries);
  const Shard shard = shardOf(options, queries);
  Needs needs = plan.needs(shard.size());
  if (target.eval)
    needs.add(*target.eval);
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  JacobianList list(supervisor, shard, needs);

  const auto work = [&](int lane) {
    JacobianBounder bounder(plan, supervisor, lane);
    for (JacobianList::Hand hand; list.exchange(hand);) {
      std::vector<Question> posed(hand.queries);
      target.pose(posed, request.region, hand.firstQuery, supervisor, lane);
      for (const Question &about : posed)
        hand.finished.emplace_back(about.query, JacobianQuestion(about, direction));
      JacobianQuestions questions;
      for (auto &[query, question] : hand.finished)
        questions.push_back(&question);
      bounder.bound(questions, isUnbounded(request.region));
    }
  };
  list.run(work, [&](int64_t query, const JacobianQuestion &question) {
    const Intervals &bounds = question.bounds;
    deliver({{query, question.ending, methodsThatRan(question.ran), device->name()},
             bounds.rows,
             bounds.columns,
             bounds.lower.data(),
             bounds.upper.data(),
             question.about.label,
             std::ranges::max(question.allowances)});
  });
}

void driveJacobian(approx_verifier &verifier, const approx_jacobian_request &request,
                   const approx_options &options, const Deliver<approx_jacobian_result> &deliver) {
  const int64_t inputs = verifier.module.input_size;
  int64_t queries = checkWholeRegion(request.region, inputs);
  if (request.direction.columns != 0) {
    checkRows(request.direction, inputs, "direction");
    queries = queries == 1 ? request.direction.rows : queries;
    checkRowCount(request.direction, queries, "direction");
  }
  JacobianReport report(verifier, request.report, options);
  boundJacobians(verifier, request, queries, options, deliver);
  report.draw({request.region, request.target, request.objective, request.labels,
               request.region.norm, 0, request.method, nullptr},
              queries);
}

} // namespace approx::runtime
