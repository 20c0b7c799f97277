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
  /// The one to branch on, among those pending in the finding's case.
  std::optional<size_t> disjunction{};
};

/// 0 if it is negative, or not finite.
double positivePart(double value);

/// From what halving each input takes off the gap between a bound and the truth.
void setEffects(Subproblem &subproblem, std::span<const double> gains, double gap);

class Splitter {
public:
  Splitter(const Problem &problem, Relaxer &relaxer) : problem(problem), relaxer(relaxer) {}

  /// Measures the effects and the rounding of those subproblems for which that is likely to pay, by
  /// bounding narrower boxes around their middles. Returns how many boxes that took.
  int64_t measure(std::span<const Survivor> survivors, approx_method method);

  /// About what share of the bound's gap halving that input closes.
  static double gainOf(const Survivor &survivor, size_t input);

  /// Nothing if the box is a point.
  std::optional<size_t> choose(const Survivor &survivor) const;

private:
  void addProbes(const Survivor &survivor);
  void readProbes(const Survivor &survivor, size_t &slot);

  const Problem &problem;
  Relaxer &relaxer;
  std::deque<Box> probes;
};

} // namespace approx::runtime::verify
