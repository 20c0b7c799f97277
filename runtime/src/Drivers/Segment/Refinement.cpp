#include "Drivers/Segment/Refinement.h"

#include "Support/Directed.h"
#include "Support/Error.h"

#include <algorithm>
#include <utility>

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

approx_truth truthOf(const Verdict &proved) {
  if (!proved.fails.empty())
    return APPROX_FAILS;
  return !proved.holds.empty() && contains(proved.holds.front(), kWhole) ? APPROX_HOLDS
                                                                         : APPROX_UNKNOWN;
}

} // namespace

void Refinement::absorb(Span stretch, std::span<const Verdict> verdicts) {
  for (size_t i = 0; i < events.size(); ++i) {
    Event &event = events[i];
    // Most reruns are for other events, and what they prove again would only pile up.
    if (event.isSettled)
      continue;
    event.gaps.update(stretch, verdicts[i]);
    addTo(event.proved.holds, verdicts[i].holds);
    addTo(event.proved.fails, verdicts[i].fails);
  }
}

void Refinement::updateBounds() {
  for (Event &event : events) {
    if (event.isSettled)
      continue;
    normalise(event.proved.holds);
    normalise(event.proved.fails);
    event.lower = measureDown(event.proved.holds);
    event.upper = addUp(1, -measureDown(event.proved.fails));
    if (event.lower > event.upper)
      throw brokenModule("proved that an event both holds and fails");
    event.isNarrow = event.upper - event.lower <= width;
    const bool nearlyHolds = event.lower >= 1 - kSliver && truthOf(event.proved) == APPROX_UNKNOWN;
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
  std::vector<Rerun> reruns;
  std::vector<double> probes;
  for (Event &event : events)
    if (!event.isSettled)
      event.gaps.choose(event.isNarrow ? 0 : width, reruns, probes);
  Spans round = joinNear(reruns, breakpoints);
  std::ranges::sort(probes);
  probes.erase(std::unique(probes.begin(), probes.end()), probes.end());
  for (const double at : probes)
    round.push_back({at, at});
  return isStuck(std::ssize(round)) ? Spans{} : round;
}

Answer Refinement::answer(approx_ending shortfall) {
  updateBounds();
  Answer answer;
  approx_segment_result &result = answer.result;
  result.all.holds = APPROX_HOLDS;
  Mean mean;
  for (const Event &event : events) {
    answer.lower.push_back(event.lower);
    answer.upper.push_back(event.upper);
    answer.each.push_back({truthOf(event.proved), nullptr, std::ssize(event.proved.fails)});
    addTo(answer.violations, event.proved.fails);
    mean.add(event.lower, event.upper);
    result.all.holds = std::min(result.all.holds, answer.each.back().holds);
    if (!event.isNarrow)
      result.common.ending = shortfall;
  }
  Spans anyFails = answer.violations;
  normalise(anyFails);
  addTo(answer.violations, anyFails);

  // Moving the answer keeps these pointers valid.
  const Span *next = answer.violations.data();
  for (approx_claim &claim : answer.each)
    claim.violations = std::exchange(next, next + claim.violation_count);
  result.all.violations = next;
  result.all.violation_count = std::ssize(anyFails);
  result.events = std::ssize(events);
  result.lower = answer.lower.data();
  result.upper = answer.upper.data();
  result.each = answer.each.data();
  result.mean_lower = mean.lower();
  result.mean_upper = mean.upper();
  return answer;
}

} // namespace approx::runtime
