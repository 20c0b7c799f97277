#include "analyses/segment/Tracks.h"

#include "exec/Programs.h"

#include <algorithm>
#include <tuple>

namespace approx::runtime {
namespace {

bool isValid(const approx_event &event, int64_t outputs) {
  const auto among = [&](int32_t track, int64_t count) {
    return (event.track == track || event.track == -track) && event.output < count;
  };
  return event.at >= 0 && event.at <= 1 && event.output >= 0 &&
         (among(APPROX_MARGIN_POSITIVE, outputs) || nodeOf(event) ||
          among(APPROX_SUM_ABOVE, approx_segment_sums(outputs)));
}

bool sameTrack(const approx_event &a, const approx_event &b) {
  return a.output == b.output && a.track == b.track;
}

void readToggles(std::span<approx_event> toggles, std::span<Verdict> above) {
  std::ranges::sort(toggles, [](const approx_event &a, const approx_event &b) {
    return std::tie(a.output, a.track, a.at) < std::tie(b.output, b.track, b.at);
  });
  for (Verdict &verdict : above) {
    verdict.holds.clear();
    verdict.fails.clear();
  }
  for (size_t next = 0; next < toggles.size();) {
    const approx_event &on = toggles[next++];
    const double off =
        next < toggles.size() && sameTrack(on, toggles[next]) ? toggles[next++].at : 1;
    if (on.at == off)
      continue;
    Spans &track = on.track > 0 ? above[on.output].holds : above[on.output].fails;
    if (!track.empty() && track.back().end == on.at)
      track.back().end = off;
    else
      track.push_back({on.at, off});
  }
}

} // namespace

TrackReader::TrackReader(const SegmentProblem &problem)
    : problem(problem), perPass(problem.spec ? approx_segment_sums(problem.module.output_size)
                                             : problem.module.output_size),
      above(problem.spec ? problem.spec->passes() * perPass : perPass) {}

void TrackReader::read(std::span<approx_event> events, int64_t pass) {
  for (const approx_event &event : events)
    if (!isValid(event, problem.module.output_size))
      throw brokenModule("reported an event outside its stretch or its outputs");
  const int32_t wanted = problem.spec ? APPROX_SUM_ABOVE : APPROX_MARGIN_POSITIVE;
  const auto others = std::ranges::partition(
      events, [&](const approx_event &event) { return std::abs(event.track) == wanted; });
  readToggles({events.begin(), others.begin()}, std::span(above).subspan(pass * perPass, perPass));
}

std::span<const Verdict> TrackReader::verdicts(Span stretch, int64_t query, int64_t label) {
  std::span<Verdict> all{&combined, 1};
  if (problem.spec) {
    problem.spec->combine(above, combined);
  } else if (problem.usesLabel()) {
    // A tie is no win, so each other margin must be strictly negative. "Not positive" proves that:
    // it also holds for thresholds half a unit in the last place below the zeros that were passed.
    combined.holds = {kWhole};
    combined.fails.clear();
    for (int64_t other = 0; other < perPass; ++other)
      if (other != label)
        conjoin(combined, above[other].fails, above[other].holds);
  } else {
    all = above;
    for (int64_t output = 0; output < perPass; ++output)
      if (!problem.wantsAbove(query, output))
        above[output].holds.swap(above[output].fails);
  }
  for (Verdict &verdict : all) {
    mapInward(verdict.holds, stretch);
    mapInward(verdict.fails, stretch);
  }
  return all;
}

} // namespace approx::runtime
