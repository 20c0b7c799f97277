#include "spec/SegmentProblem.h"

#include "numeric/Environment.h"
#include "support/Names.h"
#include "support/Rows.h"

namespace approx::runtime {
namespace {

void checkRelaxation(const approx_relaxation &relaxation) {
  if (!(relaxation.percentile >= 0) || relaxation.percentile > 1 || relaxation.clusters < 1 ||
      relaxation.nodes < 0 || relaxation.schedule < 0 || relaxation.schedule > 1)
    throw badInput("the relaxation needs a percentile from 0 to 1, at least one cluster, at least "
                   "0 nodes, and a schedule of 0 or 1");
}

} // namespace

void checkLabelHasRival(const approx_module &module) {
  if (module.output_size == 1)
    throw badInput("the model has 1 output, so a label has no other to beat. Compare that output "
                   "with a threshold, as --above does");
}

SegmentProblem::SegmentProblem(const approx_segment_request &request, const approx_module &module)
    : request(request), module(module), route(request, module.input_size),
      distribution(request.alpha, request.beta) {
  const auto check = [&](const approx_array &array, int64_t columns, std::string_view name) {
    checkRows(array, columns, name);
    checkRowCount(array, route.queries(), name);
  };
  if (!(request.width >= 0))
    throw badInput("the width is ", request.width, ", and must be at least 0");
  if (request.event < APPROX_EVENT_ABOVE || request.event > APPROX_EVENT_SPEC)
    throw badInput(request.event, " is not an approx_segment_event");
  if (request.method < APPROX_SEGMENT_AUTO || request.method > APPROX_SEGMENT_SAMPLING)
    throw badInput(request.method, " is not an approx_segment_method");
  if (request.event == APPROX_EVENT_SPEC) {
    if (request.spec_size < 0 || (!request.spec && request.spec_size > 0))
      throw badInput("spec: is null, or has a negative size");
    spec.emplace(std::string_view(request.spec, request.spec_size), module);
  }
  if (usesLabel())
    checkLabelHasRival(module);
  if (usesThresholds())
    check(request.threshold, request.threshold.columns == 1 ? 1 : module.output_size, "threshold");
  if (request.event == APPROX_EVENT_LABEL) {
    check(request.labels, 1, "labels");
    checkLabels(request.labels, module.output_size, "labels");
  }
  if (request.event == APPROX_EVENT_ATTRIBUTES) {
    check(request.attributes, module.output_size, "attributes");
    checkAttributes(request.attributes, "attributes");
  }
  if (request.relaxation)
    relaxation = *request.relaxation;
  checkRelaxation(relaxation);
}

int64_t SegmentProblem::givenLabel(int64_t query) const {
  return request.event == APPROX_EVENT_LABEL
             ? static_cast<int64_t>(valueAt(request.labels, query, 0))
             : -1;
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

bool SegmentProblem::wantsAbove(int64_t query, int64_t output) const {
  return request.event != APPROX_EVENT_ATTRIBUTES ||
         valueAt(request.attributes, query, output) != 0;
}

const char *SegmentProblem::methodName() const {
  return kSegmentMethodNames[refines() ? APPROX_SEGMENT_EXACT : request.method];
}

} // namespace approx::runtime
