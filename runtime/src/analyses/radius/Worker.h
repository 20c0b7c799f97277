// One worker's part in finding radii.
#pragma once

#include "analyses/jacobian/JacobianPlan.h"
#include "exec/Worklist.h"
#include "search/Nearest.h"

#include <variant>

namespace approx::runtime {

struct RadiusAnswer {
  approx_radius_result result;
  Counterexample nearest;
  std::string method;
};

using RadiusList = Worklist<std::monostate, RadiusAnswer>;

struct RadiusJob {
  const approx_radius_request &request;
  const approx_region &region;
  const Plan &plan;
  const WitnessRules &rules;
  const JacobianPlan *derivatives; ///< Null unless they give the proofs.
  Supervisor &supervisor;
  RadiusList &list;
};

inline approx_region regionOf(const approx_radius_request &request, const double &eps) {
  return {request.center,
          {&eps, APPROX_FLOAT64, 1, 1, 0},
          {},
          {},
          request.norm,
          request.clip,
          request.clip_lower,
          request.clip_upper};
}

/// Returns when every query has its answer.
void runRadiusWorker(const RadiusJob &job, int worker);

} // namespace approx::runtime
