// The `bounds` subcommand: bounds on the outputs, an objective or the margins over regions.
#include "Printing.h"
#include "Region.h"

#include "spec/Region.h"

#include <algorithm>
#include <utility>

namespace approx::verifier {
namespace {

/// The question, and a summary of the answers so far.
struct BoundsReport {
  approx_bounds_request request{};
  int64_t queries = 0;
  std::vector<std::string> names;
  Endings endings;
  int64_t verified = 0;
  bool comparesLogits = false;

  bool hasLabel() const { return request.target >= APPROX_TARGET_LABEL; }
};

void printJson(Writer &out, const BoundsReport &report, const approx_bounds_result &result) {
  beginRecord(out, result.common);
  writeBounds(out, result.lower, result.upper, result.count);
  if (report.hasLabel())
    writeLabel(out, result.label, result.verified);
  if (report.comparesLogits)
    out.write(",\"logits\":true");
  writePrecision(out, result.precision);
  endRecord(out, result.common);
}

void closeJson(Session &session, const BoundsReport &report) {
  session.out.write("{\"queries\":", report.queries);
  if (report.hasLabel())
    session.out.write(",\"verified\":", report.verified);
  endTotals(session, report.endings, report.names);
}

void printTable(Writer &out, const BoundsReport &report, const approx_bounds_result &result) {
  const size_t width =
      std::max<size_t>(columnWidth(report.names), 6) * (report.hasLabel() ? 2 : 1) + 3;
  const auto line = [&](std::string_view query, std::string_view name, std::string_view lower,
                        std::string_view upper, std::string_view note) {
    const std::string text = concat(padded(query, 5), padded(name, width),
                                    padded(lower, kNumberWidth), padded(upper, kNumberWidth), note);
    out.write(trimmed(text), '\n');
  };
  const approx_result &common = result.common;
  if (report.endings.total() == 1)
    line("query", report.hasLabel() ? "margin" : "value", "lower", "upper", "method");
  std::string note = methodNote(common);
  if (report.hasLabel())
    note += result.verified ? ": verified" : ": not verified";
  // Many queries with a label get one line each: the margin that decides it.
  const bool showsLeast = report.hasLabel() && report.queries > 1;
  const int64_t least = std::min_element(result.lower, result.lower + result.count) - result.lower;
  for (int64_t row = 0; row < result.count; ++row)
    if (!showsLeast || row == least)
      line(concat(common.query), rowName(report.request.target, report.names, result.label, row),
           decimal(result.lower[row], 7, Rounding::Down, true),
           decimal(result.upper[row], 7, Rounding::Up, true), std::exchange(note, ""));
}

void closeTable(Writer &out, const BoundsReport &report) {
  out.write("\nProved: for every real input in a query's region, each value lies between its "
            "bounds.\n");
  if (report.comparesLogits)
    out.write("The margins are between logits, before the model's final softmax.\n");
  if (report.hasLabel())
    out.write(report.queries > 1 ? "Each query shows its least margin. " : "",
              "The label is proved to win throughout for ", report.verified, " of ",
              counted(report.queries, "query", "queries"), ".\n");
  out.write(report.endings.explain());
}

ExitStatus runBounds(Session &session) {
  Inputs inputs(session);
  RegionReader reader(session.arguments, inputs);
  BoundsReport report;
  report.request.effort = reader.effort();
  report.request.region = reader.region();
  report.queries = regionQueries(report.request.region);
  reader.readObjective(report.request, report.queries);
  if (session.arguments.has("--require") && !report.hasLabel())
    throw badInput("--require needs a claim to prove. Give --label");
  report.names = inputs.outputNames();
  report.queries = session.shareOf(report.queries);

  session.analyse(approx_bounds, report.request, [&](const approx_bounds_result &result) {
    report.endings.add(result.common);
    report.verified += result.verified;
    report.comparesLogits = result.logits != 0;
    (session.json ? printJson : printTable)(session.out, report, result);
  });
  if (session.json)
    closeJson(session, report);
  else
    closeTable(session.out, report);
  return session.requirementStatus(report.queries - report.verified, report.queries);
}

} // namespace

Command boundsCommand() {
  return {
      "bounds", "Bound the outputs over boxes or balls of inputs",
      withEffortOptions(withRegionAndObjectiveOptions(
          {{"--require", "", "Exit with 1 unless the label is proved to win in every region"}})),
      runBounds};
}

} // namespace approx::verifier
