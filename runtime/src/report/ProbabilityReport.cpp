#include "report/ProbabilityReport.h"

#include "report/Findings.h"

#include <cstdio>
#include <utility>

namespace approx::runtime {
namespace {

using html::element;
using html::Markup;
using probability::Map;

constexpr size_t kMostMaps = 4;
constexpr size_t kMostAxesShown = 6;
constexpr int kFrames = 5; ///< Along each axis.

std::string about(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.6g", value);
  return text;
}

} // namespace

ProbabilityReporter::ProbabilityReporter(approx_verifier &verifier,
                                         const ProbabilityProblem &problem,
                                         const approx_options &options)
    : problem(problem), page(*problem.request.report, problem.module, "Probabilities"),
      illustrator(verifier, problem.queries, options) {}

std::string ProbabilityReporter::eventName(const approx_probability_result &result,
                                           int64_t event) const {
  return nameOf(problem, page, result.common.query, result.label, event);
}

std::string ProbabilityReporter::axisName(const RandomInput &input, size_t axis) const {
  return concat(input.hasDirections() ? "z[" : "x[", input.coordinateOf(axis), ']');
}

// A spec may describe what is wanted or a counterexample, so neither side is drawn as good or bad.
const char *ProbabilityReporter::classOf(approx_truth truth) const {
  if (!problem.spec || truth == APPROX_UNKNOWN)
    return stateOf(truth);
  return truth == APPROX_HOLDS ? "matched" : "unmatched";
}

Markup ProbabilityReporter::nameAs(approx_truth truth) const {
  return element("b", classOf(truth), classOf(truth));
}

void ProbabilityReporter::add(const approx_probability_result &result, std::span<const Map> maps) {
  ++queries;
  leftBox += result.leaves_box;
  confidence = result.confidence;
  if (overview.size() < kMostRows)
    overview.push_back({concat(result.common.query),
                        result.events == 1 ? eventName(result, 0) : "mean of all",
                        boundsOf(result.mean_lower, result.mean_upper), endingOf(result.common)});
  if (queries <= probability::kMappedQueries)
    detailed.push_back(detailsOf(result, maps));
}

Markup ProbabilityReporter::drawingOf(const Map &map, const RandomInput &input) const {
  const auto axisOf = [&](size_t axis) {
    return html::Axis{input.zAt(axis, map.tAt(0)), input.zAt(axis, map.tAt(Map::kSide)),
                      axisName(input, axis)};
  };
  html::Plot plot(axisOf(0), axisOf(1), 496, 464);
  plot.cells(Map::kSide, [&](int column, int row) { return classOf(map.at(column, row)); });
  return plot.markup();
}

// A normal input's images stay near enough to its mean to be likely.
Markup ProbabilityReporter::imagesOver(const Map &map, const RandomInput &input) {
  const double span = input.isNormal() ? std::min(2 / map.tAt(Map::kSide), 1.0) : 1;
  const auto cellOf = [&](int64_t frame) {
    const double share = 0.5 + span * (static_cast<double>(frame) / (kFrames - 1) - 0.5);
    return std::min(static_cast<int>(share * Map::kSide), Map::kSide - 1);
  };
  const auto cellsOf = [&](int64_t i) {
    return std::array{cellOf(i % kFrames), cellOf(kFrames - 1 - i / kFrames)};
  };
  const std::vector<Markup> drawn =
      illustrator.images(int64_t{kFrames} * kFrames, [&](int64_t i, std::span<double> point) {
        const auto [column, row] = cellsOf(i);
        input.writeInput(std::array{map.tAt(column + 0.5), map.tAt(row + 0.5)}, point);
      });
  if (drawn.empty())
    return element("p", "A limit left no time for the images.", "undecided");
  Markup sheet;
  for (int64_t i = 0; i < std::ssize(drawn); ++i) {
    const auto [column, row] = cellsOf(i);
    sheet += element("figure", drawn[i], classOf(map.at(column, row)));
  }
  return element("div", sheet, "sheet");
}

Markup ProbabilityReporter::tableOf(std::span<const approx_proved_box> boxes,
                                    std::string_view finding,
                                    const approx_probability_result &result,
                                    const RandomInput &input) const {
  if (boxes.empty())
    return {};
  const size_t shown = std::min(input.axes(), kMostAxesShown);
  html::Cells headings{"event", "mass"};
  for (size_t axis = 0; axis < shown; ++axis)
    headings.emplace_back(axisName(input, axis));
  std::vector<html::Cells> rows;
  for (const approx_proved_box &box : boxes) {
    html::Cells &cells = rows.emplace_back(
        html::Cells{eventName(result, box.event), element("span", about(box.mass), "number")});
    for (size_t axis = 0; axis < shown; ++axis) {
      const size_t k = input.coordinateOf(axis);
      cells.push_back(
          element("span", about(box.lower[k]) + " to " + about(box.upper[k]), "number"));
    }
  }
  return element("h3", concat("The likeliest boxes in which ", finding,
                              ". Their ends are rounded here")) +
         html::table(headings, rows) +
         cutShort(shown, static_cast<int64_t>(input.axes()), "of the axes");
}

Markup ProbabilityReporter::detailsOf(const approx_probability_result &result,
                                      std::span<const Map> maps) {
  const RandomInput input = problem.inputOf(result.common.query);
  Markup all = element("h2", concat("Query ", result.common.query) + endingOf(result.common));
  // A map shows most where an event both holds and fails.
  const auto evenness = [&](int64_t event) {
    return -std::min(result.lower[event], 1 - result.upper[event]);
  };
  bool isFirst = true;
  for (const int64_t event : leastFirst(std::ssize(maps), kMostMaps, evenness)) {
    if (!isFirst && evenness(event) == 0)
      break;
    all += element("h3", eventName(result, event) + ": " +
                             boundsOf(result.lower[event], result.upper[event]));
    const bool hasImages = std::exchange(isFirst, false) && illustrator.hasImages();
    all += element("div",
                   element("div", drawingOf(maps[event], input)) +
                       (hasImages ? imagesOver(maps[event], input) : Markup()),
                   "row");
  }
  if (!maps.empty())
    all += element(
        "p",
        "A cell is " + nameAs(APPROX_HOLDS) + " or " + nameAs(APPROX_FAILS) +
            " only if all of it is, and otherwise " + findingOf(APPROX_UNKNOWN) + "." +
            (illustrator.hasImages()
                 ? concat(" The images lie evenly over the map",
                          input.isNormal() ? "'s middle, up to two standard deviations out." : ".")
                 : "") +
            (input.axes() > 2 ? " The other axes are at their means." : ""),
        "note");
  std::vector<html::Cells> rows;
  for (const int64_t event :
       leastFirst(result.events, kMostRows, [&](int64_t at) { return result.lower[at]; }))
    rows.push_back({eventName(result, event), boundsOf(result.lower[event], result.upper[event])});
  if (maps.empty() || result.events > 1)
    all += html::table({"event", "probability"}, rows) +
           cutShort(rows.size(), result.events, "the least likely");
  return all +
         tableOf({result.matches, static_cast<size_t>(result.match_count)},
                 "the spec is provably met", result, input) +
         tableOf({result.violations, static_cast<size_t>(result.violation_count)},
                 problem.spec ? "it provably is not" : "an event provably fails", result, input);
}

void ProbabilityReporter::deliver() {
  const std::string standing =
      confidence < 1 ? concat("Statistical, not proved: each interval has confidence ", confidence)
                     : "All bounds, maps and boxes are proved; images are evaluated";
  page.paragraph(concat(problem.request.directions.columns != 0
                            ? "The input is the origin plus z times the directions, and z is "
                            : "The input is ",
                        problem.isNormal() ? "Gaussian. " : "uniform in a box. ", standing, '.'));
  if (problem.spec)
    page.paragraph(explainSpec(leftBox, queries, ' ', "Queries"));
  if (queries > 1)
    page.add(html::table({"query", "event", "probability", ""}, overview) +
             cutShort(overview.size(), queries, "in order"));
  for (const Markup &details : detailed)
    page.add(details);
  page.add(cutShort(detailed.size(), queries, "queries in detail"));
  page.deliver();
}

} // namespace approx::runtime
