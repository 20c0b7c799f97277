#include "analyses/segment/Refinement.h"

#include "numeric/Directed.h"
#include "support/Error.h"

#include <algorithm>

namespace approx::runtime {
namespace {

/// When no more than this stands in the way of "holds for all t", it is run even if the width is
/// met.
constexpr double kSliver = 1e-6;

void addTo(Spans &known, const Spans &found) {
  known.insert(known.end(), found.begin(), found.end());
}

/// A run costs a forward pass however short it is, so stretches are joined where hardly any
/// breakpoint lies between them.
Spans joinNear(std::vector<Rerun> &reruns, int64_t breakpoints) {
  std::ranges::sort(reruns, {}, [](const Rerun &rerun) { return rerun.span.begin; });
  const double spacing = 1 / static_cast<double>(std::max<int64_t>(breakpoints, 1));
  Spans joined;
  double longest = 0;
  for (const Rerun &next : reruns) {
    longest = std::min(longest, next.longest);
    if (!joined.empty()) {
      Span &last = joined.back();
      const Span both{last.begin, std::max(last.end, next.span.end)};
      const bool near = next.span.begin - last.end <= std::min(spacing, longest / 32);
      if (near && (length(both) <= longest || contains(next.span, both))) {
        last = both;
        continue;
      }
    }
    joined.push_back(next.span);
    longest = next.longest;
  }
  return joined;
}

} // namespace

void Refinement::absorb(Span stretch, std::span<const Verdict> verdicts) {
  for (size_t i = 0; i < events.size(); ++i) {
    Event &event = events[i];
    // Most reruns are for other events, and what they prove again would only pile up.
    if (event.isSettled)
      continue;
    if (problem.refines())
      event.gaps.update(stretch, verdicts[i]);
    addTo(event.proved.holds, verdicts[i].holds);
    addTo(event.proved.fails, verdicts[i].fails);
  }
}

double Refinement::massDown(const Spans &places) const {
  if (problem.route.legs() == 1)
    return problem.distribution.massDown(places);
  Spans spans = places;
  problem.route.toT(spans);
  return problem.distribution.massDown(spans);
}

void Refinement::updateBounds() {
  for (Event &event : events) {
    if (event.isSettled)
      continue;
    normalise(event.proved.holds);
    normalise(event.proved.fails);
    event.lower = massDown(event.proved.holds);
    event.upper = addUp(1, -massDown(event.proved.fails));
    if (event.lower > event.upper)
      throw brokenModule("proved that an event both holds and fails");
    event.isNarrow = event.upper - event.lower <= width;
    const bool nearlyHolds = event.lower >= 1 - kSliver &&
                             truthOf(event.proved, problem.route.whole()) == APPROX_UNKNOWN;
    event.isSettled = event.isNarrow && !nearlyHolds;
  }
}

// An output that stays very near the threshold is decided at every point, and yet by no stretch
// that bisection could reach in a lifetime.
bool Refinement::isStuck(int64_t newRuns) {
  constexpr int64_t kPatience = 20000;
  double total = 0;
  for (const Event &event : events)
    total += event.isSettled ? 0 : event.upper - event.lower;
  if (widthToBeat == 0 || total < widthToBeat) {
    widthToBeat = 0.99 * total;
    runsWithoutGain = 0;
  }
  runsWithoutGain += newRuns;
  return runsWithoutGain > kPatience && runsWithoutGain > newRuns;
}

Spans Refinement::nextRound(int64_t breakpoints) {
  updateBounds();
  Round asked{problem, static_cast<double>(breakpoints) / length(problem.route.whole())};
  for (Event &event : events)
    if (!event.isSettled)
      event.gaps.choose(event.isNarrow ? 0 : width, asked);
  Spans round = joinNear(asked.reruns, breakpoints);
  std::vector<double> &probes = asked.probes;
  std::ranges::sort(probes);
  probes.erase(std::unique(probes.begin(), probes.end()), probes.end());
  for (const double at : probes)
    round.push_back({at, at});
  return isStuck(std::ssize(round)) ? Spans{} : round;
}

Spans Refinement::tryAgain(int64_t breakpoints) {
  if (std::ranges::all_of(events, &Event::isNarrow))
    return {};
  for (Event &event : events)
    event.gaps.reopen(static_cast<double>(breakpoints) / length(problem.route.whole()));
  widthToBeat = 0;
  return nextRound(breakpoints);
}

Answer Refinement::answer(approx_ending shortfall) {
  updateBounds();
  Answer answer;
  answer.proved.reserve(events.size());
  for (Event &event : events) {
    answer.lower.push_back(event.lower);
    answer.upper.push_back(event.upper);
    Verdict &proved = answer.proved.emplace_back(std::move(event.proved));
    problem.route.toT(proved.holds);
    problem.route.toT(proved.fails);
    if (!event.isNarrow)
      answer.result.common.ending = shortfall;
  }
  answer.finish();
  answer.result.confidence = 1;
  return answer;
}

} // namespace approx::runtime
