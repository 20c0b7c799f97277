#include "Drivers/Segment/Tracks.h"

#include "Support/Error.h"
#include "Support/Rows.h"

#include <algorithm>
#include <tuple>

namespace approx::runtime {
namespace {

bool isValid(const approx_event &toggle, int64_t outputs) {
  return toggle.at >= 0 && toggle.at <= 1 && toggle.output >= 0 && toggle.output < outputs &&
         (toggle.track == APPROX_MARGIN_POSITIVE || toggle.track == APPROX_MARGIN_NOT_POSITIVE);
}

bool sameTrack(const approx_event &a, const approx_event &b) {
  return a.output == b.output && a.track == b.track;
}

} // namespace

TrackReader::TrackReader(const approx_segment_request &request, int64_t outputs)
    : request(request), margins(outputs) {}

std::span<const Verdict> TrackReader::read(std::span<approx_event> toggles, Span stretch,
                                           int64_t query, int64_t label) {
  readMargins(toggles);
  std::span<Verdict> verdicts = margins;
  if (usesLabel(request)) {
    combineForLabel(label);
    verdicts = {&labelWins, 1};
  } else if (request.event == APPROX_EVENT_ATTRIBUTES) {
    for (int64_t output = 0; output < std::ssize(margins); ++output)
      if (valueAt(request.attributes, query, output) == 0)
        margins[output].holds.swap(margins[output].fails);
  }
  for (Verdict &verdict : verdicts) {
    mapInward(verdict.holds, stretch);
    mapInward(verdict.fails, stretch);
  }
  return verdicts;
}

void TrackReader::readMargins(std::span<approx_event> toggles) {
  for (const approx_event &toggle : toggles)
    if (!isValid(toggle, std::ssize(margins)))
      throw brokenModule("reported an event outside its stretch or its outputs");
  std::ranges::sort(toggles, [](const approx_event &a, const approx_event &b) {
    return std::tie(a.output, a.track, a.at) < std::tie(b.output, b.track, b.at);
  });
  for (Verdict &margin : margins) {
    margin.holds.clear();
    margin.fails.clear();
  }
  for (size_t next = 0; next < toggles.size();) {
    const approx_event &on = toggles[next++];
    const double off =
        next < toggles.size() && sameTrack(on, toggles[next]) ? toggles[next++].at : 1;
    if (on.at == off)
      continue;
    Verdict &margin = margins[on.output];
    Spans &track = on.track == APPROX_MARGIN_POSITIVE ? margin.holds : margin.fails;
    if (!track.empty() && track.back().end == on.at)
      track.back().end = off;
    else
      track.push_back({on.at, off});
  }
}

// A tie is no win, so each other margin must be strictly negative. "Not positive" proves that: it
// also holds for thresholds half a unit in the last place below the zeros that were passed.
void TrackReader::combineForLabel(int64_t label) {
  labelWins.holds = {kWhole};
  labelWins.fails.clear();
  for (int64_t other = 0; other < std::ssize(margins); ++other) {
    if (other == label)
      continue;
    const auto &[ahead, behind] = margins[other];
    intersect(labelWins.holds, behind, scratch);
    labelWins.holds.swap(scratch);
    labelWins.fails.insert(labelWins.fails.end(), ahead.begin(), ahead.end());
  }
  normalise(labelWins.fails);
}

} // namespace approx::runtime
