// Turns the toggles of one run into the places where each event is proved to hold or to fail.
#pragma once

#include "Drivers/Segment/Spans.h"

#include <span>

namespace approx::runtime {

/// Two sets of t in normal form.
struct Verdict {
  Spans holds;
  Spans fails;
};

inline bool usesLabel(const approx_segment_request &request) {
  return request.event == APPROX_EVENT_LABEL || request.event == APPROX_EVENT_PREDICTED;
}

/// Keeps its buffers from run to run.
class TrackReader {
public:
  TrackReader(const approx_segment_request &request, int64_t outputs);

  /// One verdict for each event, valid until the next call. Reorders the toggles.
  std::span<const Verdict> read(std::span<approx_event> toggles, Span stretch, int64_t query,
                                int64_t label);

private:
  void readMargins(std::span<approx_event> toggles);
  void combineForLabel(int64_t label);

  const approx_segment_request &request;
  std::vector<Verdict> margins; ///< Of the event that a margin is positive.
  Verdict labelWins;
  Spans scratch;
};

} // namespace approx::runtime
