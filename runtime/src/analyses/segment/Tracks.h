// Turns the toggles of a stretch's runs into where each event is proved to hold or to fail.
#pragma once

#include "spec/SegmentProblem.h"

namespace approx::runtime {

/// Keeps its buffers from run to run.
class TrackReader {
public:
  explicit TrackReader(const SegmentProblem &problem);

  /// Takes each of a stretch's passes in turn. Reorders the events.
  void read(std::span<approx_event> events, int64_t pass);

  /// One for each event, valid until the next `read`.
  std::span<const Verdict> verdicts(Span stretch, int64_t query, int64_t label);

private:
  const SegmentProblem &problem;
  int64_t perPass;
  std::vector<Verdict> above; ///< Of the event that a margin, or a spec's sum, is above its level.
  Verdict combined;
};

} // namespace approx::runtime
