// The `segment` subcommand: how likely events are along line segments of inputs.
#include "Segment.h"

#include "Inputs.h"
#include "Support/Rows.h"

#include <algorithm>
#include <tuple>

namespace approx::verifier {
namespace {

void readSegments(const Arguments &arguments, Inputs &inputs, SegmentReport &report) {
  approx_segment_request &request = report.request;
  if (arguments.oneOf({"--from", "--segments"}) == "--segments") {
    arguments.oneOf({"--to", "--segments"});
    std::tie(request.from, request.to) = inputs.pairs("--segments");
  } else {
    request.from = inputs.points("--from");
    request.to = inputs.points("--to");
    checkRowCount(request.to, pairedRows(request.from, request.to), arguments.cite("--to"));
  }
  report.queries = pairedRows(request.from, request.to);
}

void readEvent(const Arguments &arguments, Inputs &inputs, SegmentReport &report) {
  static constexpr double kDefaultThreshold = 0.5;
  approx_segment_request &request = report.request;
  const std::string option = arguments.oneOf({"--above", "--label", "--attributes"});
  if (option != "--attributes" && arguments.has("--threshold"))
    throw badInput("--threshold has no meaning with ", option, ". Use it with --attributes");
  if (option == "--above") {
    request.event = APPROX_EVENT_ABOVE;
    request.threshold = inputs.perOutput(option, report.queries, true);
  } else if (option == "--attributes") {
    request.event = APPROX_EVENT_ATTRIBUTES;
    request.attributes = inputs.perOutput(option, report.queries, false);
    checkAttributes(request.attributes, arguments.cite(option));
    request.threshold = arguments.has("--threshold")
                            ? inputs.perOutput("--threshold", report.queries, true)
                            : approx_array{&kDefaultThreshold, APPROX_FLOAT64, 1, 1, 0};
  } else if (lowercase(arguments.text(option)) == "predicted") {
    request.event = APPROX_EVENT_PREDICTED;
  } else {
    request.event = APPROX_EVENT_LABEL;
    request.labels = inputs.labels(option, report.queries);
  }
}

/// What --require asks of every query.
class Requirement {
public:
  explicit Requirement(const Arguments &arguments) : isGiven(arguments.has("--require")) {
    if (isGiven && !arguments.text("--require").empty())
      probability =
          parsedUp(arguments.text("--require"), arguments.number("--require", 0, 1).value_or(1));
  }

  bool isMetBy(const approx_segment_result &result) const {
    if (probability)
      return *std::min_element(result.lower, result.lower + result.events) >= *probability;
    return !isGiven || result.all.holds == APPROX_HOLDS;
  }

private:
  bool isGiven;
  std::optional<double> probability;
};

void tally(SegmentReport &report, const approx_segment_result &result) {
  report.endings.add(result.common);
  report.held += result.all.holds == APPROX_HOLDS;
  report.failed += result.all.holds == APPROX_FAILS;
  report.mean.add(result.mean_lower, result.mean_upper);
  report.eventMean.resize(result.events);
  for (int64_t event = 0; event < result.events; ++event) {
    report.eventMean[event].add(result.lower[event], result.upper[event]);
    report.widest = std::max(report.widest, addUp(result.upper[event], -result.lower[event]));
  }
}

ExitStatus runSegment(Session &session) {
  const Arguments &arguments = session.arguments;
  arguments.choice("--method", {"auto", "exact"});
  const Requirement requirement(arguments);
  Inputs inputs(session);
  SegmentReport report;
  report.request.width = arguments.number("--width", 0, 1).value_or(1e-6);
  readSegments(arguments, inputs, report);
  readEvent(arguments, inputs, report);
  report.names = inputs.outputNames();

  int64_t unmet = 0;
  session.analyse(approx_segment, report.request, [&](const approx_segment_result &result) {
    tally(report, result);
    unmet += !requirement.isMetBy(result);
    (session.json ? printSegmentJson : printSegmentTable)(session, report, result);
  });
  (session.json ? closeSegmentJson : closeSegmentTable)(session, report);
  return session.requirementStatus(unmet, report.queries);
}

} // namespace

Command segmentCommand() {
  return {
      "segment",
      "Bound the probability of an event along line segments of inputs",
      {{"--from", "X", "Where each segment starts"},
       {"--to", "X", "Where each segment ends"},
       {"--segments", "S", "Both ends, as [queries, 2, input]"},
       {"--above", "T", "Event, for each output: y > T"},
       {"--label", "L", "Event: output L exceeds all others. A number, a file or 'predicted'"},
       {"--attributes", "A", "Event, for each output: (y > threshold) equals A"},
       {"--threshold", "T", "For --attributes. Default: 0.5"},
       {"--width", "W", "Work until upper - lower is at most this. Default: 1e-6"},
       {"--method", "auto|exact", "How to analyse"},
       {"--require", "[P]", "Exit with 1 unless each event always holds, or has probability P"}},
      runSegment};
}

} // namespace approx::verifier
