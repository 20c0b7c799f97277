// Bounds the distance from each centre to the nearest input at which its label loses: from above
// by an attack, then from below by a search over proofs. Or finds how far a gradient is nowhere
// zero.
#include "analyses/Analyses.h"
#include "analyses/jacobian/JacobianBounder.h"
#include "analyses/radius/Worker.h"
#include "spec/Region.h"
#include "support/Error.h"
#include "support/Rows.h"

namespace approx::runtime {
namespace {

bool usesDerivatives(const approx_radius_request &request) {
  return request.stationary || boundsDerivatives(request.effort.method);
}

void checkDerivativeEffort(const approx_radius_request &request) {
  constexpr int kMostRadii = 1000;
  const approx_effort &effort = request.effort;
  if (effort.precision != APPROX_PRECISION_AUTO && effort.precision != APPROX_PRECISION_F64)
    throw badInput("precision: derivatives are bounded in float64. Use f64 or auto");
  if (request.stationary && effort.steps != 0)
    throw badInput("steps: has no meaning for stationary points. Use the tolerance");
  if (effort.steps < 0 || effort.steps > kMostRadii)
    throw badInput("steps: must be from 1 to ", kMostRadii, " for this method");
}

/// Returns the number of queries.
int64_t checkRequest(const approx_radius_request &request, const approx_module &module) {
  const double zero = 0;
  const approx_region centers = regionOf(request, zero);
  const int64_t queries = checkWholeRegion(centers, module.input_size);
  const bool hasLabels = request.labels.columns != 0;
  if (!request.stationary || request.rival != APPROX_RIVAL_ALL)
    checkMargins(nullptr, queries, module.output_size);
  if (hasLabels)
    checkLabelArray(request.labels, queries, module.output_size);
  if (usesDerivatives(request))
    checkDerivativeEffort(request);
  if (request.rival < APPROX_RIVAL_ALL || request.rival > APPROX_RIVAL_GIVEN)
    throw badInput(request.rival, " is not an approx_rival");
  if (request.rival == APPROX_RIVAL_GIVEN) {
    if (request.choice < 0 || request.choice >= module.output_size)
      throw badInput("target: must be an output, from 0 to ", module.output_size - 1);
    if (hasLabels && request.labels.rows == 1 &&
        valueAt(request.labels, 0, 0) == static_cast<double>(request.choice))
      throw badInput("target: is the label itself. Name another output");
  }
  if (!(request.tolerance >= 0) || request.tolerance > 1)
    throw badInput("tolerance: is ", request.tolerance, ", and must be from 0 to 1");
  return queries;
}

} // namespace

void driveRadius(approx_verifier &verifier, const approx_radius_request &request,
                 const approx_options &options, const Deliver<approx_radius_result> &deliver) {
  const approx_module &module = verifier.module;
  const int64_t queries = checkRequest(request, module);
  const double anyRadius = 1;
  const approx_region region = regionOf(request, anyRadius);
  const int64_t rivals =
      request.rival == APPROX_RIVAL_ALL && !request.stationary ? module.output_size - 1 : 1;
  std::optional<JacobianPlan> derivatives;
  if (usesDerivatives(request))
    derivatives.emplace(verifier, request.effort.method, rivals,
                        request.stationary ? Wanted::Entries : wantedFor(request.norm));
  // Derivatives need bounds only at points. A counterexample is confirmed with two forms.
  const approx_effort atPoints{APPROX_METHOD_IBP, APPROX_PRECISION_F64, 0};
  const Shard shard = shardOf(options, queries);
  Plan plan(verifier, derivatives ? atPoints : request.effort, options, region, queries,
            std::max<int64_t>(2, rivals));
  plan.expectMargins();
  Needs needs = derivatives ? derivatives->needs(shard.size()) : plan.needs();
  needs.extraArguments = std::max(needs.extraArguments, plan.formsPerRun * module.output_size);
  needs.add(plan.program(APPROX_METHOD_IBP, APPROX_PRECISION_F64));
  needs.add(evalProgram(verifier));
  needs.add(gradientProgram(verifier));
  // An attack holds about 60 vectors of inputs, and the budget counts this for several batches.
  needs.bytesPerQuery += 1024 + 128 * (module.input_size + module.output_size);
  const WitnessRules rules(parseDescription(module.description));

  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  RadiusList list(supervisor, shard, needs);
  const RadiusJob job{request,    region, plan, rules, derivatives ? &*derivatives : nullptr,
                      supervisor, list};
  list.run([&](int worker) { runRadiusWorker(job, worker); },
           [&](int64_t, RadiusAnswer &answer) {
             answer.result.common.method = methodsThatRan(answer.method);
             answer.result.upper = answer.nearest.distance;
             answer.result.witness =
                 answer.nearest.point.empty() ? nullptr : answer.nearest.point.data();
             deliver(answer.result);
           });
}

} // namespace approx::runtime
