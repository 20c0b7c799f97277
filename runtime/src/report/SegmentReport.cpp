#include "report/SegmentReport.h"

#include "report/Findings.h"

namespace approx::runtime {
namespace {

constexpr size_t kMostDetailed = 6;
constexpr size_t kMostCurves = 10;
constexpr int kBarWidth = 320;

} // namespace

SegmentReporter::SegmentReporter(approx_verifier &verifier, const SegmentProblem &problem,
                                 const approx_options &options)
    : problem(problem), page(*problem.request.report, problem.module, "Segments"),
      illustrator(verifier, problem.route.queries(), options), means(problem.events()) {}

void SegmentReporter::add(Answer answer) {
  const approx_segment_result &result = answer.result;
  ++queries;
  held += result.all.holds == APPROX_HOLDS;
  failed += result.all.holds == APPROX_FAILS;
  leftBox += result.leaves_box;
  confidence = result.confidence;
  for (int64_t event = 0; event < result.events; ++event)
    means[event].add(result.lower[event], result.upper[event]);
  if (overview.size() < kMostRows)
    overview.push_back(
        {concat(result.common.query), result.events == 1 ? eventName(result, 0) : "mean of all",
         boundsOf(result.mean_lower, result.mean_upper), barOf(answer.together(), kBarWidth),
         findingOf(result.all.holds) + endingOf(result.common)});
  const auto place = std::ranges::upper_bound(
      detailed, result.all.holds, {}, [](const Answer &other) { return other.result.all.holds; });
  detailed.insert(place, std::move(answer));
  if (detailed.size() > kMostDetailed)
    detailed.pop_back();
}

std::string SegmentReporter::eventName(const approx_segment_result &result, int64_t event) const {
  return nameOf(problem, page, result.common.query, result.label, event);
}

void SegmentReporter::addOverview() {
  const Distribution &distribution = problem.distribution;
  const std::string law = distribution.isUniform() ? "is uniform in [0, 1]"
                                                   : concat("follows Beta(", distribution.alpha,
                                                            ", ", distribution.beta, ')');
  const std::string standing =
      confidence < 1 ? concat("Statistical, not proved: each interval has confidence ", confidence)
                     : "All bounds and stretches are proved; curves and images are evaluated";
  page.paragraph(
      concat("Of ", counted(queries, "query", "queries"), ": ", held, " ") +
      findingOf(APPROX_HOLDS) + concat(" for all t, ", failed, " ") + findingOf(APPROX_FAILS) +
      concat(" somewhere, ", queries - held - failed, " ") + findingOf(APPROX_UNKNOWN) +
      concat(". The method is ", problem.methodName(), ", and t ", law, ". ", standing, '.'));
  if (problem.spec)
    page.paragraph(explainSpec(leftBox, queries, ' '));
  if (queries == 1)
    return;
  page.add(html::table({"query", "event", "probability", "t from 0 to 1", ""}, overview));
  page.add(cutShort(overview.size(), queries, "in order"));
}

void SegmentReporter::addMeans() {
  const auto lowerOf = [&](int64_t event) { return means[event].lower(); };
  std::vector<html::Cells> rows;
  for (const int64_t event : leastFirst(std::ssize(means), kMostRows, lowerOf))
    rows.push_back({page.outputName(event), boundsOf(lowerOf(event), means[event].upper())});
  page.heading("Each output, over all queries");
  page.add(html::table({"output", "mean probability"}, rows));
  page.add(cutShort(rows.size(), std::ssize(means), "the least likely"));
}

void SegmentReporter::addDetails(const Answer &answer) {
  const approx_segment_result &result = answer.result;
  const std::vector<int64_t> events =
      leastFirst(result.events, kMostRows, [&](int64_t event) { return result.lower[event]; });
  const std::vector<int64_t> curves =
      leastFirst(problem.module.output_size, kMostCurves, [&](int64_t output) {
        return problem.usesThresholds() ? result.lower[output] : output != result.label;
      });
  std::vector<html::Cells> rows;
  rows.reserve(events.size());
  for (const int64_t event : events)
    rows.push_back({eventName(result, event), boundsOf(result.lower[event], result.upper[event]),
                    barOf(answer.proved[event], kBarWidth), findingOf(result.each[event].holds)});

  page.heading(concat("Query ", result.common.query, ": ") + findingOf(result.all.holds) +
               endingOf(result.common));
  page.add(illustrator.strip(problem, answer));
  page.add(illustrator.plot(problem, answer, curves, page));
  page.add(cutShort(curves.size(), problem.module.output_size, "of the outputs' curves"));
  page.add(html::table({"event", "probability", "t from 0 to 1", ""}, rows));
  page.add(cutShort(rows.size(), result.events, "the least likely"));
}

void SegmentReporter::deliver() {
  addOverview();
  if (queries > 1 && problem.events() > 1)
    addMeans();
  for (const Answer &answer : detailed)
    addDetails(answer);
  page.add(cutShort(detailed.size(), queries, "queries in detail, those with violations first"));
  page.deliver();
}

} // namespace approx::runtime
