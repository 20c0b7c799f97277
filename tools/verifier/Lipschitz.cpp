// The `lipschitz` subcommand: how fast the outputs can change, in a region or anywhere.
#include "Printing.h"
#include "Region.h"
#include "ReportFile.h"

#include "numeric/Norm.h"
#include "spec/Region.h"

#include <cmath>

namespace approx::verifier {
namespace {

/// The question, and a summary of the answers so far.
struct LipschitzReport {
  approx_lipschitz_request request{};
  Endings endings;
  int64_t answered = 0;
  double largest = 0;
  double largestAllowance = 0;
};

void readRegion(const Arguments &arguments, RegionReader &reader,
                approx_lipschitz_request &request) {
  request.norm = reader.norm();
  request.global = arguments.oneOf({"--center", "--lower", "--global"}) == "--global";
  if (request.global) {
    arguments.oneOf({"--eps", "--upper", "--global"});
    reader.readClips(request.region, 1);
    return;
  }
  request.region = reader.region();
  if (isExplicitBox(request.region))
    request.region.norm = APPROX_NORM_INF;
}

void printJson(Session &session, const LipschitzReport &report,
               const approx_lipschitz_result &result) {
  Writer &out = session.out;
  beginRecord(out, result.common);
  out.write(",\"lower\":", result.lower, ",\"upper\":");
  writeJson(out, result.upper);
  out.write(",\"allowance\":");
  writeJson(out, result.allowance);
  if (report.request.target >= APPROX_TARGET_LABEL)
    writeIndex(out, "label", result.label);
  writeWitness(session, result.witness);
  endRecord(out, result.common);
}

void printTable(Session &session, const LipschitzReport &report,
                const approx_lipschitz_result &result) {
  const auto line = [&](std::string_view query, std::string_view lower, std::string_view upper,
                        std::string_view note) {
    session.out.write(padded(query, 5), padded(lower, kNumberWidth), padded(upper, kNumberWidth),
                      note, '\n');
  };
  if (report.answered == 0)
    line("query", "attained", "proved", "method");
  line(concat(result.common.query), decimal(result.lower, 7, Rounding::Down, true),
       decimal(result.upper, 7, Rounding::Up, true), methodNote(result.common));
}

void closeTable(Writer &out, const LipschitzReport &report) {
  constexpr const char *kValues[] = {"outputs", "objective's rows", "margins", "margins"};
  out.write("\nProved: in the ", normName(report.request.norm), " norm, the ",
            kValues[report.request.target], " change by at most `proved` times the distance\n",
            "between any two real inputs", report.request.global ? "" : " in a query's region",
            report.request.global && isClipped(report.request.region) ? " within the clip" : "",
            report.largestAllowance == 0
                ? ""
                : concat(",\nplus an allowance of ",
                         decimal(report.largestAllowance, 3, Rounding::Up, true),
                         " for the model's jumps"),
            ". The Jacobian's norm reaches `attained` at a point.\n", report.endings.explain());
}

ExitStatus runLipschitz(Session &session) {
  const Arguments &arguments = session.arguments;
  if (arguments.has("--names") && !session.json && !arguments.has("--report") &&
      !arguments.has("--objective"))
    throw badInput("--names has a meaning here only with --json, --report or --objective");
  Inputs inputs(session);
  RegionReader reader(arguments, inputs);
  LipschitzReport report;
  approx_lipschitz_request &request = report.request;
  request.method = reader.derivativeMethod();
  readRegion(arguments, reader, request);
  reader.readObjective(request, request.global ? 1 : regionQueries(request.region));
  const std::optional<double> most = arguments.number("--require", 0, 1e300);
  const double allowed = most ? parsedDown(arguments.text("--require"), *most) : HUGE_VAL;
  const std::vector<std::string> &names = inputs.outputNames();
  ReportFile page(session, names);
  request.report = page.request();

  int64_t unmet = 0;
  session.analyse(approx_lipschitz, request, [&](const approx_lipschitz_result &result) {
    (session.json ? printJson : printTable)(session, report, result);
    report.endings.add(result.common);
    report.largest = std::max(report.largest, result.upper);
    report.largestAllowance = std::max(report.largestAllowance, result.allowance);
    ++report.answered;
    unmet += result.upper > allowed;
  });
  if (session.json) {
    session.out.write("{\"queries\":", report.answered, ",\"largest_upper\":");
    writeJson(session.out, report.largest);
    session.out.write(",\"largest_allowance\":");
    writeJson(session.out, report.largestAllowance);
    endTotals(session, report.endings, names);
  } else {
    closeTable(session.out, report);
  }
  session.out.flush();
  page.commit();
  return session.requirementStatus(unmet, report.answered);
}

} // namespace

Command lipschitzCommand() {
  return {"lipschitz", "Bound how fast the outputs can change, in a region or anywhere",
          withDerivativeOptions(
              {{"--global", "", "Instead of a region: all inputs, or all within --clip"},
               {"--require", "K", "Exit with 1 unless every constant is proved to be at most K"}}),
          runLipschitz};
}

} // namespace approx::verifier
