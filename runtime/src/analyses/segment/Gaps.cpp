#include "analyses/segment/Gaps.h"

#include <algorithm>
#include <array>

namespace approx::runtime {
namespace {

/// Spread over the gap, and away from the round fractions at which hand-made networks cross.
constexpr std::array kProbeShares{0.381966, 0.854102, 0.090170, 0.618034};

/// In a convolutional network, this many cost somewhat more than a run that has none.
constexpr double kBreakpointsPerPart = 700;

} // namespace

double Gaps::probePoint(const Gap &gap) {
  return gap.span.begin + kProbeShares[gap.failedProbes] * length(gap.span);
}

void Gaps::update(Span stretch, const Verdict &verdict) {
  if (length(stretch) == 0) {
    noteProbe(stretch.begin, !verdict.holds.empty() || !verdict.fails.empty());
    return;
  }
  const auto first = std::ranges::partition_point(
      gaps, [&](const Gap &gap) { return gap.span.end <= stretch.begin; });
  const auto last = std::partition_point(
      first, gaps.end(), [&](const Gap &gap) { return gap.span.begin < stretch.end; });
  if (first == last)
    return;

  Spans decided(verdict.holds.size() + verdict.fails.size());
  std::ranges::merge(verdict.holds, verdict.fails, decided.begin(), {}, &Span::begin, &Span::begin);
  std::vector<Gap> left;
  for (auto gap = first; gap != last; ++gap) {
    // Another event's short stretch would only cut a long gap into more pieces to try.
    if (gap->state == State::Running || contains(stretch, gap->span))
      narrow(*gap, stretch, decided, left);
    else
      left.push_back(*gap);
  }
  gaps.insert(gaps.erase(first, last), left.begin(), left.end());
}

void Gaps::narrow(const Gap &gap, Span stretch, const Spans &decided, std::vector<Gap> &into) {
  const auto keep = [&](Span span, double tried, State state) {
    if (span.begin < span.end)
      into.push_back({span, tried, state});
  };
  const double tried = std::min(gap.tried, length(stretch));
  const State state = gap.state == State::Abandoned ? State::Abandoned : State::Idle;
  const double end = std::min(gap.span.end, stretch.end);
  double at = std::max(gap.span.begin, stretch.begin);

  keep({gap.span.begin, at}, gap.tried, gap.state);
  auto known = std::ranges::partition_point(decided, [&](Span span) { return span.end <= at; });
  for (; known != decided.end() && known->begin < end; ++known) {
    keep({at, known->begin}, tried, state);
    at = std::max(at, known->end);
  }
  keep({at, end}, tried, state);
  keep({end, gap.span.end}, gap.tried, gap.state);
}

void Gaps::noteProbe(double at, bool decided) {
  const auto gap =
      std::ranges::partition_point(gaps, [&](const Gap &gap) { return gap.span.end < at; });
  if (gap == gaps.end() || gap->state != State::Probing || probePoint(*gap) != at)
    return;
  if (decided)
    gap->state = State::Promising;
  else
    gap->state = ++gap->failedProbes == kProbeShares.size() ? State::Abandoned : State::Idle;
}

void Gaps::reopen(double breakpoints) {
  for (Gap &gap : gaps) {
    // One with few breakpoints costs little more than a probe, so it is run whole at once.
    const bool isCheap = breakpoints * length(gap.span) < kBreakpointsPerPart;
    gap = {gap.span, (isCheap ? 2 : 1) * length(gap.span), State::Idle};
  }
}

void Gaps::choose(double width, Round &round) {
  std::vector<std::pair<double, Gap *>> open;
  double openMass = 0;
  double lost = 0;
  for (Gap &gap : gaps) {
    const bool neverRan = gap.state == State::Running || gap.state == State::Probing;
    if (neverRan || length(gap.span) < kShortestStretch)
      gap.state = State::Abandoned;
    const double mass = round.problem.distribution.massOf(round.problem.route.aboutT(gap.span));
    if (gap.state == State::Abandoned) {
      lost += mass;
    } else {
      openMass += mass;
      open.emplace_back(mass, &gap);
    }
  }
  // Once the width is out of reach, work that would change it by under 1% is not worth doing.
  const double allowed = 0.75 * std::max(width - lost, lost / 100);
  std::ranges::sort(open, std::greater{});
  for (const auto &[mass, gap] : open) {
    if (allowed > 0 && openMass <= allowed)
      break;
    openMass -= mass;
    request(*gap, round);
  }
}

void Gaps::request(Gap &gap, Round &round) {
  const double longest = gap.tried / 2;
  if (length(gap.span) <= longest) {
    round.reruns.push_back({gap.span, longest});
    gap.state = State::Running;
  } else if (gap.state == State::Promising) {
    // Each round finds all the gap's breakpoints again, so one with many is cut finely at once.
    const double affordable = round.breakpoints * length(gap.span) / kBreakpointsPerPart;
    const auto parts = static_cast<int64_t>(std::clamp(affordable, 2.0, 64.0));
    const double apart = parts == 2 ? longest : 1.5 * length(gap.span) / static_cast<double>(parts);
    for (int64_t part = 0; part < parts; ++part)
      round.reruns.push_back({partOf(gap.span, part, parts), apart});
    gap.state = State::Running;
  } else {
    round.probes.push_back(probePoint(gap));
    gap.state = State::Probing;
  }
}

} // namespace approx::runtime
