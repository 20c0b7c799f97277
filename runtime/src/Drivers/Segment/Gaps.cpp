#include "Drivers/Segment/Gaps.h"

#include <algorithm>
#include <array>

namespace approx::runtime {
namespace {

/// Spread over the gap, and away from the round fractions at which hand-made networks cross.
constexpr std::array kProbeShares{0.381966, 0.854102, 0.090170, 0.618034};

} // namespace

Gaps::Gaps() : gaps{{kWhole, 1, State::Running}} {}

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

void Gaps::choose(double width, std::vector<Rerun> &reruns, std::vector<double> &probes) {
  std::vector<Gap *> open;
  double openLength = 0;
  double lost = 0;
  for (Gap &gap : gaps) {
    const bool neverRan = gap.state == State::Running || gap.state == State::Probing;
    if (neverRan || length(gap.span) < kShortestStretch)
      gap.state = State::Abandoned;
    if (gap.state == State::Abandoned) {
      lost += length(gap.span);
    } else {
      openLength += length(gap.span);
      open.push_back(&gap);
    }
  }
  // Once the width is out of reach, work that would change it by under 1% is not worth doing.
  const double allowed = 0.75 * std::max(width - lost, lost / 100);
  std::ranges::sort(open, std::greater{}, [](const Gap *gap) { return length(gap->span); });
  for (Gap *gap : open) {
    if (openLength <= allowed)
      break;
    openLength -= length(gap->span);
    request(*gap, reruns, probes);
  }
}

void Gaps::request(Gap &gap, std::vector<Rerun> &reruns, std::vector<double> &probes) {
  const double longest = gap.tried / 2;
  if (length(gap.span) <= longest) {
    reruns.push_back({gap.span, longest});
    gap.state = State::Running;
  } else if (gap.state == State::Promising) {
    reruns.push_back({partOf(gap.span, 0, 2), longest});
    reruns.push_back({partOf(gap.span, 1, 2), longest});
    gap.state = State::Running;
  } else {
    probes.push_back(probePoint(gap));
    gap.state = State::Probing;
  }
}

} // namespace approx::runtime
