// The `bounds` subcommand: bounds on the outputs, an objective or the margins over regions.
#include "Printing.h"
#include "Region.h"

#include "spec/Region.h"

#include <algorithm>
#include <cmath>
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
  int64_t correct = 0;
  int64_t attacked = 0;
  bool comparesLogits = false;
  bool hasThinMargin = false;

  bool hasLabel() const { return request.target >= APPROX_TARGET_LABEL; }
  bool isComplete() const { return request.effort.method == APPROX_METHOD_COMPLETE; }

  /// For how many queries the label wins at the centre, is proved to win throughout, and has no
  /// known counterexample.
  std::array<std::pair<const char *, int64_t>, 3> accuracies() const {
    return {{{"clean", correct}, {"verified", verified}, {"attacked", queries - attacked}}};
  }
  double shareOf(int64_t count) const {
    return static_cast<double>(count) / static_cast<double>(queries);
  }
};

/// Writes the fields "END_attained" and "END_witness".
void writeAttained(Session &session, std::string_view end, std::span<const double> values,
                   const double *points) {
  Writer &out = session.out;
  const int64_t inputs = session.module.input_size;
  out.write(",\"", end, "_attained\":");
  writeJsonList(out, values);
  out.write(",\"", end, "_witness\":");
  writeJsonList(out, values, [&](const double &value) {
    if (std::isfinite(value))
      writeJsonList(out, std::span(points + (&value - values.data()) * inputs, inputs));
    else
      out.write("null");
  });
}

void writeFindings(Session &session, const BoundsReport &report,
                   const approx_bounds_result &result) {
  const approx_bounds_findings &found = *result.findings;
  if (report.hasLabel()) {
    session.out.write(",\"correct\":", found.correct ? "true" : "false");
    writeWitness(session, found.witness);
  } else {
    writeAttained(session, "lower", std::span(found.lower_attained, result.count),
                  found.lower_witness);
    writeAttained(session, "upper", std::span(found.upper_attained, result.count),
                  found.upper_witness);
  }
  writeSearch(session.out, result.common, found.search);
}

void printJson(Session &session, const BoundsReport &report, const approx_bounds_result &result) {
  Writer &out = session.out;
  beginRecord(out, result.common);
  writeBounds(out, result.lower, result.upper, result.count);
  if (report.hasLabel())
    writeLabel(out, result.label, result.verified);
  if (report.comparesLogits)
    out.write(",\"logits\":true");
  if (result.findings)
    writeFindings(session, report, result);
  writePrecision(out, result.precision);
  endRecord(out, result.common);
}

void closeJson(Session &session, const BoundsReport &report) {
  session.out.write("{\"queries\":", report.queries);
  if (report.hasLabel())
    session.out.write(",\"verified\":", report.verified);
  if (report.hasLabel() && report.isComplete()) {
    session.out.write(",\"correct\":", report.correct, ",\"counterexamples\":", report.attacked);
    for (const auto &[name, count] : report.accuracies())
      session.out.write(",\"", name, "_accuracy\":", report.shareOf(count));
  }
  endTotals(session, report.endings, report.names);
}

const char *outcomeOf(const approx_bounds_result &result) {
  if (result.verified)
    return "verified";
  if (!result.findings || !result.findings->witness)
    return "not verified";
  return result.findings->correct ? "counterexample" : "misclassified";
}

void printTable(Session &session, const BoundsReport &report, const approx_bounds_result &result) {
  Writer &out = session.out;
  const bool showsAttained = report.isComplete() && !report.hasLabel();
  const size_t width =
      std::max<size_t>(columnWidth(report.names), 6) * (report.hasLabel() ? 2 : 1) + 3;
  const auto line = [&](std::string_view query, std::string_view name, std::string_view lower,
                        std::string_view least, std::string_view most, std::string_view upper,
                        std::string_view note) {
    const std::string attained =
        showsAttained ? padded(least, kNumberWidth) + padded(most, kNumberWidth) : "";
    const std::string text =
        concat(padded(query, 5), padded(name, width), padded(lower, kNumberWidth), attained,
               padded(upper, kNumberWidth), note);
    out.write(trimmed(text), '\n');
  };
  const approx_result &common = result.common;
  if (report.endings.total() == 1)
    line("query", report.hasLabel() ? "margin" : "value", "lower", "least found", "most found",
         "upper", "method");
  std::string note = methodNote(common);
  if (report.hasLabel())
    note += concat(": ", outcomeOf(result));
  // Many queries with a label get one line each: the margin that decides it.
  const bool showsLeast = report.hasLabel() && report.queries > 1;
  const int64_t least = std::min_element(result.lower, result.lower + result.count) - result.lower;
  for (int64_t row = 0; row < result.count; ++row)
    if (!showsLeast || row == least)
      line(concat(common.query), rowName(report.request.target, report.names, result.label, row),
           decimal(result.lower[row], 7, Rounding::Down, true),
           showsAttained ? decimal(result.findings->lower_attained[row], 7, Rounding::Up, true)
                         : "",
           showsAttained ? decimal(result.findings->upper_attained[row], 7, Rounding::Down, true)
                         : "",
           decimal(result.upper[row], 7, Rounding::Up, true), std::exchange(note, ""));
}

/// Whether a label is proved to win, but by little beside its largest margin.
bool isThin(const approx_bounds_result &result) {
  const std::span lower(result.lower, result.count);
  const std::span upper(result.upper, result.count);
  return result.verified && !lower.empty() &&
         std::ranges::min(lower) < kThinMargin * std::ranges::max(upper);
}

void closeTable(Session &session, const BoundsReport &report) {
  Writer &out = session.out;
  out.write("\nProved: for every real input in a query's region, each value lies between its "
            "bounds.\n");
  if (report.comparesLogits)
    out.write("The margins are between logits, before the model's final softmax.\n");
  if (report.hasLabel())
    out.write(report.queries > 1 ? "Each query shows its least margin. " : "",
              "The label is proved to win throughout for ", report.verified, " of ",
              counted(report.queries, "query", "queries"), ".\n");
  if (report.isComplete() && report.hasLabel())
    for (const auto &[name, count] : report.accuracies())
      out.write(padded(concat(name, " accuracy"), 17),
                decimal(100 * report.shareOf(count), 2, Rounding::Nearest), "% (", count, ")\n");
  else if (report.isComplete())
    out.write("Each minimum lies from lower to the least found, and each maximum from the most "
              "found to upper. --json gives the inputs.\n");
  out.write(report.endings.explain(report.isComplete()));
  session.noteArithmetic(report.hasThinMargin);
}

ExitStatus runBounds(Session &session) {
  Inputs inputs(session);
  RegionReader reader(session.arguments, inputs);
  BoundsReport report;
  report.request.effort = reader.effort();
  report.request.tolerance = session.arguments.number("--tolerance", 1e-15, 1e30).value_or(0);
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
    report.correct += result.findings && result.findings->correct;
    report.attacked += result.findings && result.findings->witness;
    report.hasThinMargin |= isThin(result);
    report.comparesLogits = result.logits != 0;
    (session.json ? printJson : printTable)(session, report, result);
  });
  if (session.json)
    closeJson(session, report);
  else
    closeTable(session, report);
  return session.requirementStatus(report.queries - report.verified, report.queries);
}

} // namespace

Command boundsCommand() {
  return {
      "bounds", "Bound the outputs over boxes or balls of inputs",
      withEffortOptions(withRegionAndObjectiveOptions(
          {{"--tolerance", "T",
            "With --method complete: how far a bound may be from a value that is attained. "
            "Default: 1e-3"},
           {"--require", "", "Exit with 1 unless the label is proved to win in every region"}})),
      runBounds};
}

} // namespace approx::verifier
