// The `segment` subcommand: how likely events are along line segments of inputs.
#include "Segment.h"

#include "Events.h"
#include "ReportFile.h"
#include "spec/SegmentProblem.h"
#include "support/Rows.h"

#include <algorithm>
#include <tuple>

namespace approx::verifier {
namespace {

void readSegments(const Arguments &arguments, Inputs &inputs, SegmentReport &report) {
  approx_segment_request &request = report.request;
  const std::string option = arguments.oneOf({"--from", "--segments", "--path"});
  if (option != "--from")
    arguments.oneOf({"--to", option});
  if (option == "--path") {
    request.path = inputs.points(option);
    report.queries = 1;
    return;
  }
  if (option == "--segments") {
    std::tie(request.from, request.to) = inputs.pairs("--segments");
  } else {
    request.from = inputs.points("--from");
    request.to = inputs.points("--to");
    checkRowCount(request.to, pairedRows(request.from, request.to), arguments.cite("--to"));
  }
  report.queries = pairedRows(request.from, request.to);
}

void readDistribution(const Arguments &arguments, approx_segment_request &request) {
  if (!arguments.has("--distribution"))
    return;
  const std::string text = lowercase(trimmed(arguments.text("--distribution")));
  if (text == "uniform" || text == "arcsine") {
    request.alpha = request.beta = text == "uniform" ? 1 : 0.5;
    return;
  }
  constexpr std::string_view kBeta = "beta:";
  const size_t comma = text.find(',');
  if (text.starts_with(kBeta) && comma != std::string::npos) {
    request.alpha =
        parseNumber(trimmed(text.substr(kBeta.size(), comma - kBeta.size()))).value_or(0);
    request.beta = parseNumber(trimmed(text.substr(comma + 1))).value_or(0);
  }
  if (!(request.alpha > 0) || !(request.beta > 0))
    throw badInput(arguments.cite("--distribution"),
                   ": must be uniform, arcsine, or beta:A,B with two positive numbers");
}

void readMethod(const Arguments &arguments, SegmentReport &report) {
  approx_segment_request &request = report.request;
  request.method = arguments.choice("--method", kSegmentMethodNames);
  const auto onlyFor = [&](int32_t method, const char *name,
                           const std::vector<std::string> &options) {
    for (const std::string &option : options)
      if (arguments.has(option) && request.method != method)
        throw badInput(option, " has a meaning only with --method ", name);
  };
  onlyFor(APPROX_SEGMENT_APPROXLINE, "approxline",
          {"--percentile", "--clusters", "--nodes", "--schedule"});
  onlyFor(APPROX_SEGMENT_SAMPLING, "sampling", {"--confidence", "--seed"});
  if (request.method > APPROX_SEGMENT_EXACT && !report.isSampled() && arguments.has("--width"))
    throw badInput("--width has no meaning with ", arguments.cite("--method"),
                   ", which makes one pass. Leave it out, or use --method auto");
  if (report.isSampled() && arguments.has("--require"))
    throw badInput("--require asks for a proof, and sampling gives none. Use --method auto");

  approx_relaxation &relaxation = report.relaxation;
  relaxation = {arguments.number("--percentile", 0, 1).value_or(relaxation.percentile),
                arguments.wholeNumber("--clusters", 1, INT32_MAX).value_or(relaxation.clusters),
                arguments.wholeNumber("--nodes", 0, INT32_MAX).value_or(relaxation.nodes),
                arguments.choice("--schedule", {"a", "b"})};
  request.relaxation = &relaxation;
  request.confidence = arguments.number("--confidence", 0.5, 1).value_or(0);
  request.seed = arguments.wholeNumber("--seed", 0, UINT32_MAX).value_or(0);
  request.width = arguments.number("--width", 0, 1).value_or(defaultWidth(request.method));
}

constexpr const char *kLeavesBox =
    "A segment leaves the file's box, where its assertions are false. "
    "To require only those on outputs, remove the others";

/// What --require asks of every query.
class Requirement {
public:
  explicit Requirement(const Arguments &arguments) : isGiven(arguments.has("--require")) {
    if (isGiven && !arguments.text("--require").empty())
      probability =
          parsedUp(arguments.text("--require"), arguments.number("--require", 0, 1).value_or(1));
  }

  bool isMetBy(const approx_segment_result &result) const {
    if (isGiven && result.leaves_box)
      return false;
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
  report.confidence = result.confidence;
  report.held += result.all.holds == APPROX_HOLDS;
  report.failed += result.all.holds == APPROX_FAILS;
  report.leftBox += result.leaves_box;
  report.mean.add(result.mean_lower, result.mean_upper);
  report.eventMean.resize(result.events);
  for (int64_t event = 0; event < result.events; ++event) {
    report.eventMean[event].add(result.lower[event], result.upper[event]);
    report.widest = std::max(report.widest, addUp(result.upper[event], -result.lower[event]));
  }
}

ExitStatus runSegment(Session &session) {
  const Arguments &arguments = session.arguments;
  const Requirement requirement(arguments);
  if (arguments.has("--label"))
    checkLabelHasRival(session.module);
  Inputs inputs(session);
  SegmentReport report;
  readMethod(arguments, report);
  readDistribution(arguments, report.request);
  readSegments(arguments, inputs, report);
  report.specSha256 = readEvent(arguments, inputs, report.queries, report.request);
  report.names = inputs.outputNames();
  report.queries = session.shareOf(report.queries);
  ReportFile page(session, report.names);
  report.request.report = page.request();

  int64_t unmet = 0;
  session.analyse(approx_segment, report.request, [&](const approx_segment_result &result) {
    tally(report, result);
    unmet += !requirement.isMetBy(result);
    (session.json ? printSegmentJson : printSegmentTable)(session, report, result);
  });
  (session.json ? closeSegmentJson : closeSegmentTable)(session, report);
  page.commit();
  return session.requirementStatus(unmet, report.queries, report.leftBox > 0 ? kLeavesBox : "");
}

} // namespace

Command segmentCommand() {
  return {
      "segment", "Bound the probability of an event along line segments of inputs",
      aroundEventOptions(
          {{"--from", "X", "Where each segment starts"},
           {"--to", "X", "Where each segment ends"},
           {"--segments", "S", "Both ends, as [queries, 2, input]"},
           {"--path", "P", "One query that passes through waypoints, as [waypoints, input]"}},
          {{"--distribution", "uniform|arcsine|beta:A,B", "Of t in [0, 1]. Default: uniform"},
           {"--width", "W",
            "Work until upper - lower is at most this. Default: 1e-6; sampled, 0.002"},
           {"--method", "auto|exact|approxline|box|zonotope|sampling", "How to analyse"},
           {"--percentile", "P",
            "approxline: box pieces up to this quantile of length. Default: 0.02"},
           {"--clusters", "K", "approxline: a box spans at most 1/K of a chain. Default: 200"},
           {"--nodes", "N", "approxline: leave chains of up to N nodes alone. Default: 1000"},
           {"--schedule", "A|B", "approxline: B coarsens faster when memory runs out. Default: A"},
           {"--confidence", "C", "sampling: of each interval. Default: 0.9999"},
           {"--seed", "N", "sampling: default 0"},
           ReportFile::option(),
           {"--require", "[P]",
            "Exit with 1 unless each event always holds, or has probability P"}}),
      runSegment};
}

} // namespace approx::verifier
