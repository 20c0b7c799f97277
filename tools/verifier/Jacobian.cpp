// The `jacobian` subcommand: bounds on derivatives over regions.
#include "Printing.h"
#include "Region.h"
#include "ReportFile.h"

#include "spec/Region.h"

#include <algorithm>
#include <array>
#include <utility>

namespace approx::verifier {
namespace {

/// The question, and a summary of the answers so far.
struct JacobianReport {
  approx_jacobian_request request{};
  std::vector<std::string> names;
  Endings endings;
  int64_t answered = 0;
  int64_t rising = 0; ///< Queries in which every row is proved to rise along the direction.
  bool mayJump = false;

  bool hasDirection() const { return request.direction.columns != 0; }
};

/// A jump can undo what the derivatives do, so across one their signs prove no trend.
int signOf(const approx_jacobian_result &result, int64_t entry) {
  if (result.allowance != 0)
    return 0;
  return result.lower[entry] > 0 ? 1 : result.upper[entry] < 0 ? -1 : 0;
}

int64_t countOfSign(const approx_jacobian_result &result, int64_t first, int64_t count, int sign) {
  int64_t found = 0;
  for (int64_t entry = first; entry < first + count; ++entry)
    found += signOf(result, entry) == sign;
  return found;
}

const char *trendOf(const approx_jacobian_result &result, int64_t entry) {
  return std::array{"falls", "undecided", "rises"}[signOf(result, entry) + 1];
}

void printJson(Writer &out, const JacobianReport &report, const approx_jacobian_result &result) {
  beginRecord(out, result.common);
  if (report.hasDirection()) {
    writeBounds(out, result.lower, result.upper, result.rows);
    out.write(",\"trend\":");
    writeJsonList(out, std::span(result.lower, result.rows), [&](const double &lower) {
      out.write('"', trendOf(result, &lower - result.lower), '"');
    });
  } else {
    for (const auto &[field, ends] : {std::pair("lower", result.lower), {"upper", result.upper}}) {
      out.write(",\"", field, "\":[");
      for (int64_t row = 0; row < result.rows; ++row) {
        out.write(row > 0 ? "," : "");
        writeJsonList(out, std::span(ends + row * result.columns, result.columns));
      }
      out.write(']');
    }
  }
  out.write(",\"allowance\":");
  writeJson(out, result.allowance);
  if (report.request.target >= APPROX_TARGET_LABEL)
    writeIndex(out, "label", result.label);
  endRecord(out, result.common);
}

/// A row with many entries gets one line: their range, and how many have each sign.
void printTable(Writer &out, const JacobianReport &report, const approx_jacobian_result &result) {
  constexpr int64_t kMostEntries = 16;
  const bool sumsUp = result.columns > kMostEntries;
  const bool hasLabel = report.request.target >= APPROX_TARGET_LABEL;
  const size_t width = std::max<size_t>(columnWidth(report.names), 6) * (hasLabel ? 2 : 1) + 3;
  const auto line = [&](std::string_view query, std::string_view name, std::string_view along,
                        std::string_view lower, std::string_view upper, std::string_view trend,
                        std::string_view note) {
    const std::string text = concat(padded(query, 5), padded(name, width), padded(along, 10),
                                    padded(lower, kNumberWidth), padded(upper, kNumberWidth),
                                    padded(trend, sumsUp ? 22 : 9), note);
    out.write(trimmed(text), '\n');
  };
  if (report.answered == 0)
    line("query", hasLabel ? "margin" : "value", "along", "lower", "upper", "trend", "method");
  std::string note = methodNote(result.common);
  const int64_t step = sumsUp ? result.columns : 1;
  for (int64_t first = 0; first < result.rows * result.columns; first += step) {
    const std::span lower(result.lower + first, step);
    const std::span upper(result.upper + first, step);
    const std::string tally = concat(countOfSign(result, first, step, 1), " rise, ",
                                     countOfSign(result, first, step, -1), " fall");
    const std::string input =
        sumsUp ? concat(step, " inputs") : concat("x[", first % result.columns, ']');
    line(concat(result.common.query),
         rowName(report.request.target, report.names, result.label, first / result.columns),
         report.hasDirection() ? "direction" : input,
         decimal(std::ranges::min(lower), 7, Rounding::Down, true),
         decimal(std::ranges::max(upper), 7, Rounding::Up, true),
         sumsUp ? tally : trendOf(result, first), std::exchange(note, ""));
  }
}

void closeTable(Writer &out, const JacobianReport &report) {
  out.write("\nProved: at every real input in a query's region, each derivative lies between its "
            "bounds.\n");
  if (report.mayJump)
    out.write("The model may jump within a region, and there no trend is proved.\n");
  if (report.hasDirection())
    out.write("Every value is proved to rise along the direction for ", report.rising, " of ",
              counted(report.answered, "query", "queries"), ".\n");
  else
    out.write("With --json, each entry has its own bounds.\n");
  out.write(report.endings.explain());
}

ExitStatus runJacobian(Session &session) {
  const Arguments &arguments = session.arguments;
  Inputs inputs(session);
  RegionReader reader(arguments, inputs);
  JacobianReport report;
  approx_jacobian_request &request = report.request;
  request.method = reader.derivativeMethod();
  request.region = reader.region();
  int64_t queries = regionQueries(request.region);
  if (arguments.has("--direction")) {
    request.direction = inputs.points("--direction");
    queries = queries == 1 ? request.direction.rows : queries;
  } else if (arguments.has("--require")) {
    throw badInput("--require needs a claim to prove. Give --direction");
  }
  reader.readObjective(request, queries);
  report.names = inputs.outputNames();
  ReportFile page(session, report.names);
  request.report = page.request();

  session.analyse(approx_jacobian, request, [&](const approx_jacobian_result &result) {
    (session.json ? printJson : printTable)(session.out, report, result);
    report.endings.add(result.common);
    report.rising += countOfSign(result, 0, result.rows, 1) == result.rows;
    report.mayJump |= result.allowance != 0;
    ++report.answered;
  });
  if (session.json) {
    session.out.write("{\"queries\":", report.answered);
    if (report.hasDirection())
      session.out.write(",\"rising\":", report.rising);
    endTotals(session, report.endings, report.names);
  } else {
    closeTable(session.out, report);
  }
  session.out.flush();
  page.commit();
  return session.requirementStatus(report.answered - report.rising, report.answered);
}

} // namespace

Command jacobianCommand() {
  return {"jacobian", "Bound the outputs' derivatives over boxes or balls of inputs",
          withDerivativeOptions(
              {{"--direction", "C", "Bound each derivative along C, which is shaped as an input"},
               {"--require", "", "Exit with 1 unless every value is proved to rise along C"}}),
          runJacobian};
}

} // namespace approx::verifier
