// Chooses the input to split: the one whose width does most to loosen the bound.
#pragma once

#include "search/Refuter.h"

namespace approx::runtime::verify {

/// A subproblem that bounding has left open.
struct Survivor {
  Subproblem *subproblem;
  const Finding *finding;
  double atMiddle;       ///< The true value there of the finding's combination.
  Combination weakest{}; ///< The constraint that is furthest from true at the finding's point.
};

class Splitter {
public:
  explicit Splitter(Relaxer &relaxer) : relaxer(relaxer) {}

  /// Measures the effects and the rounding of those subproblems for which that is likely to pay, by
  /// bounding narrower boxes around their middles. Returns how many boxes that took.
  int64_t measure(std::span<const Survivor> survivors, approx_method method);

  /// Nothing if the box is a point.
  static std::optional<size_t> choose(const Survivor &survivor);

private:
  void addProbes(const Survivor &survivor);
  void readProbes(const Survivor &survivor, size_t &slot);

  Relaxer &relaxer;
  std::deque<Box> probes;
};

} // namespace approx::runtime::verify
