// Decides into how many parts a stretch is cut, to fit a workspace and to keep every worker busy.
#pragma once

#include "numeric/Spans.h"

#include <atomic>

namespace approx::runtime {

/// Shared by all workers. It holds estimates, so an update that is lost in a race does no harm.
class Splitter {
public:
  /// If each run `isSpread` over the idle threads, stretches are cut only to fit.
  Splitter(const approx_program &program, int workers, bool isSpread);

  /// For a new query, when `queriesLeft` have yet to begin, this one included.
  int64_t firstParts(int64_t queriesLeft, int64_t workspace) const;

  /// For a stretch that overflowed. At least 2.
  int64_t partsAfterOverflow(const approx_outcome &outcome, int64_t workspace) const;

  /// The longest stretch of a query that is expected to fit, once one more has run. It stays
  /// infinite unless runs are spread, since only then is an overflow dear.
  double longestAfter(double before, Span stretch, const approx_outcome &outcome,
                      int64_t workspace) const;

  /// From a stretch that `firstParts` made.
  void learnSize(Span stretch, const approx_outcome &outcome, int64_t workspace);

  /// From a batch that covered this much of its segments.
  void learnTime(double covered, double seconds);

private:
  double room(int64_t workspace) const;
  double rowBytes(const approx_outcome &outcome, int64_t workspace) const;

  int64_t leastWorkspace;
  bool isSpread;
  int64_t workers;
  std::atomic<double> bytesPerSegment = 0;
  std::atomic<double> secondsPerSegment;
};

} // namespace approx::runtime
