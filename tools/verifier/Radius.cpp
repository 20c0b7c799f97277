// The `radius` subcommand: how far an input can move before its label stops winning.
#include "Printing.h"
#include "Region.h"

#include "numeric/Directed.h"
#include "numeric/Norm.h"
#include "spec/Region.h"

namespace approx::verifier {
namespace {

/// The question, and a summary of the answers so far.
struct RadiusReport {
  approx_radius_request request{};
  std::vector<std::string> names;
  Endings endings;
  int64_t answered = 0;
  int64_t verified = 0;
  int64_t attacked = 0;
  Mean proved;

  bool isComplete() const { return request.effort.method == APPROX_METHOD_COMPLETE; }
};

void readRival(const Arguments &arguments, approx_radius_request &request) {
  const bool isNumber = arguments.has("--target") && parseNumber(arguments.text("--target"));
  request.rival = isNumber ? APPROX_RIVAL_GIVEN : arguments.choice("--target", kRivalNames);
  if (request.stationary && arguments.has("--target") && request.rival == APPROX_RIVAL_ALL)
    throw badInput("--target all has no meaning with --stationary. Name one output, or leave it "
                   "out for the gradient of y[label]");
  if (arguments.has("--seed") && request.rival != APPROX_RIVAL_RANDOM)
    throw badInput("--seed has no meaning without --target random");
  request.choice =
      arguments.wholeNumber(isNumber ? "--target" : "--seed", 0, INT32_MAX).value_or(0);
}

void printJson(Session &session, const RadiusReport &report, const approx_radius_result &result) {
  Writer &out = session.out;
  beginRecord(out, result.common);
  out.write(",\"lower\":", result.lower, ",\"upper\":");
  writeJson(out, result.upper);
  writeLabel(out, result.label, result.verified);
  if (report.request.rival != APPROX_RIVAL_ALL)
    writeIndex(out, "target", result.rival);
  out.write(",\"runs\":", result.runs);
  writeWitness(session, result.witness);
  if (report.isComplete())
    writeSearch(out, result.common, result.search);
  writePrecision(out, result.precision);
  endRecord(out, result.common);
}

void closeJson(Session &session, const RadiusReport &report) {
  session.out.write("{\"queries\":", report.answered, ",\"verified\":", report.verified,
                    ",\"mean_lower\":", report.proved.lower());
  endTotals(session, report.endings, report.names);
}

void printTable(Session &session, const RadiusReport &report, const approx_radius_result &result) {
  constexpr size_t kRadiusWidth = 14;
  const size_t width = std::max<size_t>(columnWidth(report.names), 7);
  const bool isStationary = report.request.stationary != 0;
  const auto line = [&](std::string_view query, std::string_view label, std::string_view rival,
                        std::string_view lower, std::string_view upper, std::string_view note) {
    session.out.write(padded(query, 5), padded(label, width), padded(rival, width),
                      padded(lower, kRadiusWidth), isStationary ? "" : padded(upper, kRadiusWidth),
                      note, '\n');
  };
  if (report.answered == 0)
    line("query", "label", "against", "proved radius", "counterexample", "method");
  const auto name = [&](int64_t output) { return output < 0 ? "?" : report.names[output]; };
  line(concat(result.common.query), name(result.label),
       report.request.rival == APPROX_RIVAL_ALL ? (isStationary ? "none" : "all")
                                                : name(result.rival),
       result.verified ? decimal(result.lower, 6, Rounding::Down, true) : "none",
       result.witness ? decimal(result.upper, 6, Rounding::Up, true) : "none found",
       methodNote(result.common));
}

void closeTable(Session &session, const RadiusReport &report) {
  Writer &out = session.out;
  const bool isAgainstAll = report.request.rival == APPROX_RIVAL_ALL;
  const char *norm = normName(report.request.norm);
  const char *clip = isClipped(report.request) ? " and the clip" : "";
  if (report.request.stationary)
    out.write("\nProved: each gradient is non-zero at every real input within its ", norm,
              " radius", clip, '.');
  else
    out.write("\nProved: each label ",
              isAgainstAll ? "wins" : "beats the output that it is against",
              " at every real input within its ", norm, " radius", clip,
              report.isComplete() ? ", and does not" : ", and loses",
              " at a point within the counterexample's distance.",
              isAgainstAll ? "" : " Other outputs may still win.");
  out.write("\nOf ", counted(report.answered, "query", "queries"), ": ", report.verified,
            " with a radius");
  if (!report.request.stationary)
    out.write(", ", report.attacked, " with a counterexample");
  out.write(". The mean radius is at least ",
            decimal(report.proved.lower(), 6, Rounding::Down, true), ".\n",
            report.endings.explain(report.isComplete()));
  session.noteArithmetic();
}

ExitStatus runRadius(Session &session) {
  const Arguments &arguments = session.arguments;
  Inputs inputs(session);
  RegionReader reader(arguments, inputs);
  RadiusReport report;
  approx_radius_request &request = report.request;
  request.effort = reader.effort(Bounding::Either);
  request.stationary = arguments.has("--stationary");
  request.norm = reader.norm();
  request.tolerance = arguments.number("--tolerance", 1e-9, 1).value_or(0);
  readRival(arguments, request);
  const std::optional<double> least = arguments.number("--require", 0, 1e30);
  const double required = least ? parsedUp(arguments.text("--require"), *least) : 0;
  request.center = inputs.perInput("--center");
  reader.readClips(request, request.center.rows);
  if (!predictsLabel(arguments))
    request.labels = inputs.labels("--label", request.center.rows);
  report.names = inputs.outputNames();

  int64_t unmet = 0;
  session.analyse(approx_radius, request, [&](const approx_radius_result &result) {
    report.endings.add(result.common);
    report.verified += result.verified;
    report.attacked += result.witness != nullptr;
    report.proved.add(result.lower, result.lower);
    unmet += !result.verified || result.lower < required;
    (session.json ? printJson : printTable)(session, report, result);
    ++report.answered;
  });
  (session.json ? closeJson : closeTable)(session, report);
  return session.requirementStatus(unmet, report.answered);
}

} // namespace

Command radiusCommand() {
  return {
      "radius", "Find how far an input can move before its label stops winning",
      withEffortOptions(
          {{"--center", "X", "The inputs, one for each query"},
           {"--label", "L", "A number, a file or, by default, 'predicted'"},
           {"--target", "T",
            "What it must beat: all (default), runner-up, least-likely, random or an output"},
           {"--seed", "N", "For --target random. Default: 0"},
           {"--tolerance", "T",
            "Search until a radius larger by this share fails or, with complete, has a "
            "counterexample. Default: 1e-3"},
           {"--stationary", "",
            "Instead, find how far the gradient of y[label], or of its margin over the target, is "
            "nowhere zero"},
           {"--require", "R", "Exit with 1 unless every proved radius is at least R"}},
          Bounding::Either),
      runRadius};
}

} // namespace approx::verifier
