// The `radius` subcommand: how far an input can move before its label stops winning.
#include "Printing.h"
#include "Region.h"

#include "Support/Directed.h"

namespace approx::verifier {
namespace {

/// The question, and a summary of the answers so far.
struct RadiusReport {
  approx_radius_request request{};
  std::vector<std::string> names;
  Endings endings;
  int64_t verified = 0;
  int64_t attacked = 0;
  Mean proved;
};

void readTarget(const Arguments &arguments, approx_radius_request &request) {
  const bool isNumber = arguments.has("--target") && parseNumber(arguments.text("--target"));
  request.rival =
      isNumber ? APPROX_RIVAL_GIVEN
               : arguments.choice("--target", {"all", "runner-up", "least-likely", "random"});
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
  out.write(",\"runs\":", result.runs, ",\"witness\":");
  if (result.witness)
    writeJsonList(out, std::span(result.witness, session.module.input_size));
  else
    out.write("null");
  writePrecision(out, result.precision);
  endRecord(out, result.common);
}

void closeJson(Session &session, const RadiusReport &report) {
  session.out.write("{\"queries\":", report.request.center.rows, ",\"verified\":", report.verified,
                    ",\"mean_lower\":", report.proved.lower());
  endTotals(session, report.endings, report.names);
}

void printTable(Session &session, const RadiusReport &report, const approx_radius_result &result) {
  constexpr size_t kNumberWidth = 14;
  const size_t width = std::max<size_t>(columnWidth(report.names), 7);
  const auto line = [&](std::string_view query, std::string_view label, std::string_view rival,
                        std::string_view lower, std::string_view upper, std::string_view note) {
    session.out.write(padded(query, 5), padded(label, width), padded(rival, width),
                      padded(lower, kNumberWidth), padded(upper, kNumberWidth), note, '\n');
  };
  if (result.common.query == 0)
    line("query", "label", "against", "proved radius", "counterexample", "method");
  const auto name = [&](int64_t output) { return output < 0 ? "?" : report.names[output]; };
  line(concat(result.common.query), name(result.label),
       report.request.rival == APPROX_RIVAL_ALL ? "all" : name(result.rival),
       result.verified ? decimal(result.lower, 6, Rounding::Down, true) : "none",
       result.witness ? decimal(result.upper, 6, Rounding::Up, true) : "none found",
       methodNote(result.common));
}

void closeTable(Session &session, const RadiusReport &report) {
  session.out.write(
      "\nProved: each label wins at every real input within its ", normName(report.request.norm),
      " radius, and loses at a point within the "
      "counterexample's distance.\nOf ",
      counted(report.request.center.rows, "query", "queries"), ": ", report.verified,
      " with a radius, ", report.attacked, " with a counterexample. The mean radius is at least ",
      decimal(report.proved.lower(), 6, Rounding::Down, true), ".\n", report.endings.explain());
}

ExitStatus runRadius(Session &session) {
  const Arguments &arguments = session.arguments;
  Inputs inputs(session);
  RegionReader reader(arguments, inputs);
  RadiusReport report;
  approx_radius_request &request = report.request;
  request.effort = reader.effort();
  request.norm = reader.norm();
  request.clip = reader.clip();
  request.tolerance = arguments.number("--tolerance", 1e-9, 1).value_or(0);
  readTarget(arguments, request);
  const std::optional<double> least = arguments.number("--require", 0, 1e30);
  const double required = least ? parsedUp(arguments.text("--require"), *least) : 0;
  request.center = inputs.perInput("--center", false);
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
  });
  (session.json ? closeJson : closeTable)(session, report);
  return session.requirementStatus(unmet, request.center.rows);
}

} // namespace

Command radiusCommand() {
  return {
      "radius", "Find how far an input can move before its label stops winning",
      withRegionOptions(
          {{"--center", "X", "The inputs, one for each query"},
           {"--label", "L", "A number, a file or, by default, 'predicted'"},
           {"--target", "T",
            "What it must beat: all (default), runner-up, least-likely, random or an output"},
           {"--seed", "N", "For --target random. Default: 0"},
           {"--tolerance", "T", "Search until a radius larger by this share fails. Default: 1e-3"},
           {"--require", "R", "Exit with 1 unless every proved radius is at least R"}}),
      runRadius};
}

} // namespace approx::verifier
