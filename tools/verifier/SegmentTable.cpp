// Segment results for people. Bounds are rounded outward, and violations inward.
#include "Segment.h"

#include "Events.h"
#include "spec/Spec.h"

#include <algorithm>
#include <cmath>

namespace approx::verifier {
namespace {

/// Lists are cut short after this many items.
constexpr size_t kMostListed = 3;

std::string bounds(const SegmentReport &report, double lower, double upper) {
  const int digits = digitsFor(report.request.width);
  return concat(decimal(lower, digits, Rounding::Down), "  ", decimal(upper, digits, Rounding::Up));
}

std::string boundsHeading(const SegmentReport &report) {
  return padded("lower", digitsFor(report.request.width) + 2) +
         padded("upper", digitsFor(report.request.width) + 2);
}

std::string shortList(const std::vector<std::string> &items) {
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), kMostListed); ++i)
    text += concat(i > 0 ? ", " : "", printable(items[i]));
  return items.size() > kMostListed ? concat(text, " and ", items.size() - kMostListed, " more")
                                    : text;
}

std::string spellInward(approx_span span) {
  for (int digits = 4; digits < 17; ++digits) {
    const std::string begin = decimal(span.begin, digits, Rounding::Up, true);
    const std::string end = decimal(span.end, digits, Rounding::Down, true);
    if (std::stod(begin) < std::stod(end))
      return concat('[', begin, ", ", end, ']');
  }
  return concat('[', span.begin, ", ", span.end, ']');
}

std::string finding(const approx_claim &claim) {
  if (claim.holds != APPROX_FAILS)
    return claim.holds == APPROX_HOLDS ? "holds for all t" : "undecided";
  std::vector<std::string> spans;
  for (const approx_span span : violationsOf(claim))
    spans.push_back(spellInward(span));
  return "fails for t in " + shortList(spans);
}

std::string failingAttributes(const SegmentReport &report, const approx_segment_result &result) {
  std::vector<std::string> names;
  for (int64_t event = 0; event < result.events; ++event)
    if (result.each[event].holds == APPROX_FAILS)
      names.push_back(report.names[event]);
  return names.empty() ? finding(result.all) : "fails for " + shortList(names);
}

/// Many queries of many attributes get one row each.
bool showsOnlyMeans(const SegmentReport &report) {
  return report.hasAttributes() && report.queries > 1 && report.names.size() > 1;
}

void printAttributeMeans(Writer &out, const SegmentReport &report) {
  const size_t width = std::max<size_t>(columnWidth(report.names), 9);
  out.write('\n', padded("attribute", width), boundsHeading(report), "(mean over queries)\n");
  for (size_t event = 0; event < report.names.size(); ++event) {
    const Mean &mean = report.eventMean[event];
    out.write(padded(report.names[event], width), bounds(report, mean.lower(), mean.upper()), '\n');
  }
}

std::string standingOf(const SegmentReport &report) {
  const approx_segment_request &request = report.request;
  const bool isUniform =
      request.alpha == request.beta && (request.alpha == 0 || request.alpha == 1);
  const std::string law = isUniform ? "uniform in [0, 1]"
                                    : concat("from Beta(", request.alpha, ", ", request.beta, ')');
  if (report.isSampled())
    return concat("Statistical, not proved: for t ", law, ", with confidence ", report.confidence);
  return "Proved: for t " + law;
}

} // namespace

void printSegmentTable(Session &session, const SegmentReport &report,
                       const approx_segment_result &result) {
  const approx_result &common = result.common;
  const size_t width = showsOnlyMeans(report) ? 5 : columnWidth(report.names) + 8;
  if (report.endings.total() == 1)
    session.out.write(padded("query", 5), padded("event", width), boundsHeading(report),
                      "proved\n");
  const std::string note =
      common.ending == APPROX_ENDING_DONE ? "" : concat(" (", nameOf(common.ending), ')');
  const auto row = [&](const std::string &event, double lower, double upper,
                       const std::string &proved) {
    session.out.write(padded(concat(common.query), 5), padded(event, width),
                      bounds(report, lower, upper), "  ", report.isSampled() ? "nothing" : proved,
                      upper - lower > report.request.width ? note : "",
                      result.leaves_box ? " (leaves the file's box)" : "", '\n');
  };
  if (showsOnlyMeans(report)) {
    row("mean", result.mean_lower, result.mean_upper, failingAttributes(report, result));
    return;
  }
  for (int64_t event = 0; event < result.events; ++event)
    row(eventName(report.request, report.names, result, event), result.lower[event],
        result.upper[event], finding(result.each[event]));
}

void closeSegmentTable(Session &session, const SegmentReport &report) {
  Writer &out = session.out;
  if (showsOnlyMeans(report))
    printAttributeMeans(out, report);
  out.write('\n', standingOf(report),
            ", each probability lies between its bounds, which are at most ",
            decimal(report.widest, 2, Rounding::Up, true), " apart.\n");
  if (report.hasSpec())
    out.write(explainSpec(report.leftBox, report.queries, '\n'), '\n');
  if (report.hasAttributes())
    out.write("The mean over all attributes and queries lies in [",
              decimal(report.mean.lower(), digitsFor(report.request.width), Rounding::Down), ", ",
              decimal(report.mean.upper(), digitsFor(report.request.width), Rounding::Up),
              report.isSampled() ? "], if every interval is right.\n" : "].\n");
  if (!report.isSampled())
    out.write("Of ", counted(report.queries, "segment", "segments"), ": ", report.held,
              " with every event true throughout, ", report.failed, " with a violation, ",
              report.queries - report.held - report.failed, " undecided.\n");
  out.write(report.endings.explain());
  session.noteArithmetic();
}

} // namespace approx::verifier
