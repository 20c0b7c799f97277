#include "spec/SegmentProblem.h"

#include "numeric/Environment.h"
#include "support/Names.h"

namespace approx::runtime {
namespace {

void checkRelaxation(const approx_relaxation &relaxation) {
  if (!(relaxation.percentile >= 0) || relaxation.percentile > 1 || relaxation.clusters < 1 ||
      relaxation.nodes < 0 || relaxation.schedule < 0 || relaxation.schedule > 1)
    throw badInput("the relaxation needs a percentile from 0 to 1, at least one cluster, at least "
                   "0 nodes, and a schedule of 0 or 1");
}

} // namespace

SegmentProblem::SegmentProblem(const approx_segment_request &request, const approx_module &module,
                               double reach)
    : Events(request, module), request(request), route(request, module.input_size),
      distribution(request.alpha, request.beta, reach) {
  if (!(request.width >= 0))
    throw badInput("the width is ", request.width, ", and must be at least 0");
  if (request.method < APPROX_SEGMENT_AUTO || request.method > APPROX_SEGMENT_SAMPLING)
    throw badInput(request.method, " is not an approx_segment_method");
  checkQueries(route.queries());
  if (request.relaxation)
    relaxation = *request.relaxation;
  checkRelaxation(relaxation);
}

// Linear constraints hold along a leg if they hold at its ends.
bool SegmentProblem::leavesBox(int64_t query) const {
  if (!spec || !spec->constrainsInputs())
    return false;
  const DefaultEnvironment environment;
  if (request.path.columns == 0)
    return !spec->allowsInput(request.from, query) || !spec->allowsInput(request.to, query);
  for (int64_t waypoint = 0; waypoint < request.path.rows; ++waypoint)
    if (!spec->allowsInput(request.path, waypoint))
      return true;
  return false;
}

const char *SegmentProblem::methodName() const {
  return kSegmentMethodNames[refines() ? APPROX_SEGMENT_EXACT : request.method];
}

} // namespace approx::runtime
