// What is known about one query, and which stretches to run next.
#pragma once

#include "analyses/segment/Answer.h"
#include "analyses/segment/Gaps.h"

namespace approx::runtime {

/// Bounds come only from the union of what runs have proved, so they are sound at any moment.
class Refinement {
public:
  /// The caller first runs the whole segment, in any number of parts.
  explicit Refinement(const SegmentProblem &problem)
      : problem(problem), events(problem.events(), Event{{}, Gaps(problem.route.whole())}),
        width(problem.request.width) {}

  void absorb(Span stretch, std::span<const Verdict> verdicts);

  /// The stretches to run once all earlier ones are back. None when the width is met or has
  /// stopped shrinking. `breakpoints` is how many the whole segment has.
  Spans nextRound(int64_t breakpoints);

  /// The same, with the gaps that were given up, for when runs have become more precise.
  Spans tryAgain(int64_t breakpoints);

  /// Its status is `shortfall` if some event is wider than was asked. Call it last.
  Answer answer(approx_ending shortfall);

private:
  struct Event {
    Verdict proved; ///< In places.
    Gaps gaps;
    double lower = 0;
    double upper = 1;
    bool isNarrow = false;
    bool isSettled = false; ///< It needs no more runs.
  };

  double massDown(const Spans &places) const;
  void updateBounds();
  bool isStuck(int64_t newRuns);

  const SegmentProblem &problem;
  std::vector<Event> events;
  double width;
  double widthToBeat = 0;
  int64_t runsWithoutGain = 0;
};

} // namespace approx::runtime
