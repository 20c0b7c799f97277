// Bounds each query's Jacobian, or its product with a direction.
#include "analyses/Analyses.h"
#include "analyses/jacobian/JacobianBounder.h"
#include "exec/Worklist.h"
#include "report/JacobianReport.h"
#include "spec/Objective.h"
#include "spec/Region.h"
#include "support/Rows.h"

namespace approx::runtime {

void boundJacobians(approx_verifier &verifier, const approx_jacobian_request &request,
                    int64_t queries, const approx_options &options,
                    const Deliver<approx_jacobian_result> &deliver) {
  using JacobianList = Worklist<JacobianQuery>;
  const Objective objective(verifier, request, queries);
  const approx_array *direction = request.direction.columns != 0 ? &request.direction : nullptr;
  const JacobianPlan plan(verifier, request.method, objective.count(),
                          direction ? Wanted::Product : Wanted::Entries);
  Needs needs = plan.needs(shardOf(options, queries).size());
  needs.add(objective.eval);
  JacobianList list(verifier, options, needs, queries);

  const auto work = [&](Worker &worker) {
    JacobianBounder bounder(plan, worker);
    for (JacobianList::Hand hand; list.exchange(hand);) {
      std::vector<Query> posed(hand.queries);
      objective.pose(posed, request.region, hand.firstQuery, worker);
      for (const Query &about : posed)
        hand.finished.emplace_back(about.index, JacobianQuery(about, direction));
      JacobianQueries inHand;
      for (auto &[index, query] : hand.finished)
        inHand.push_back(&query);
      bounder.bound(inHand, isUnbounded(request.region));
    }
  };
  list.run(work, [&](int64_t index, const JacobianQuery &query) {
    const Intervals &bounds = query.bounds;
    deliver({{index, query.status, methodsThatRan(query.ran), list.executor.device().name()},
             bounds.rows,
             bounds.columns,
             bounds.lower.data(),
             bounds.upper.data(),
             query.about.label,
             std::ranges::max(query.allowances)});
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
