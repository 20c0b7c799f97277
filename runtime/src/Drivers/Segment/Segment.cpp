// Bounds the probability of events along segments: runs stretches until the width is met.
#include "Drivers/Drivers.h"
#include "Drivers/Segment/Lane.h"
#include "Support/Error.h"
#include "Support/Rows.h"

namespace approx::runtime {
namespace {

/// A segment typically costs as much as this many that have no breakpoint.
constexpr double kPassesPerSegment = 50;

/// Returns the number of queries.
int64_t checkRequest(const approx_segment_request &request, const approx_module &module) {
  const int64_t queries = pairedRows(request.from, request.to);
  const auto check = [&](const approx_array &array, int64_t columns, std::string_view name) {
    checkRows(array, columns, name);
    checkRowCount(array, queries, name);
  };
  check(request.from, module.input_size, "from");
  check(request.to, module.input_size, "to");
  if (!(request.width >= 0))
    throw badInput("the width is ", request.width, ", and must be at least 0");
  if (request.event < APPROX_EVENT_ABOVE || request.event > APPROX_EVENT_ATTRIBUTES)
    throw badInput(request.event, " is not an approx_segment_event");
  if (!usesLabel(request))
    check(request.threshold, request.threshold.columns == 1 ? 1 : module.output_size, "threshold");
  if (request.event == APPROX_EVENT_LABEL) {
    check(request.labels, 1, "labels");
    checkLabels(request.labels, module.output_size, "labels");
  }
  if (request.event == APPROX_EVENT_ATTRIBUTES) {
    check(request.attributes, module.output_size, "attributes");
    checkAttributes(request.attributes, "attributes");
  }
  return queries;
}

} // namespace

void driveSegment(approx_verifier &verifier, const approx_segment_request &request,
                  const approx_options &options, const Deliver<approx_segment_result> &deliver) {
  const approx_module &module = verifier.module;
  const int64_t queries = checkRequest(request, module);
  const approx_program &program =
      verifier.program("segment", 2 * module.input_size + module.output_size + 3, 0);
  const approx_program *eval =
      request.event == APPROX_EVENT_PREDICTED ? &evalProgram(verifier) : nullptr;

  Needs needs{.programs = {&program},
              .makesRows = true,
              .bytesPerQuery = 1024 + 512 * module.output_size,
              .mostLanes = INT32_MAX,
              .work = kPassesPerSegment * static_cast<double>(queries) *
                      static_cast<double>(program.work)};
  if (eval)
    needs.programs.push_back(eval);
  const auto device = openDevice(verifier, options, needs);
  Supervisor supervisor(options, *device);
  SegmentList list(supervisor, queries, needs);
  Splitter splitter(program, device->width());
  const SegmentJob job{module, request, queries, program, eval, supervisor, list, splitter};

  list.run([&](int lane) { runSegmentLane(job, lane); },
           [&](int64_t query, Answer &answer) {
             approx_result &common = answer.result.common;
             common = {query, common.ending, "exact", device->name()};
             deliver(answer.result);
           });
}

} // namespace approx::runtime
