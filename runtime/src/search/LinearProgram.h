// Bounds each of a node's constraints and splits by an affine function of the inputs, and asks
// whether they can all be positive at once. Where every neuron is on one straight piece, those
// functions are exact, and so is the answer. Only the dual solution is trusted, as a mixture.
#pragma once

#include "search/BetaCrown.h"
#include "search/Combinations.h"
#include "search/Simplex.h"

namespace approx::runtime::verify {

struct Solution {
  double excess = HUGE_VAL;  ///< The node is refuted if this is negative.
  std::vector<double> point; ///< Where the affine bounds allow it.
  Combination combination{}; ///< The constraints that limit it.
};

class LinearProgram {
public:
  LinearProgram(const Problem &problem, BetaCrown &betaCrown, const Executor &executor)
      : problem(problem), betaCrown(betaCrown), executor(executor), combinations(problem) {}

  /// Nothing if the search was stopped, or there is no room. Without `withSplits`, or if they are
  /// too many, those count only through the node's multipliers.
  std::optional<Solution> solve(const Subproblem &subproblem, bool withSplits);

private:
  bool boundRows(const Subproblem &subproblem, std::span<const Split> splits);

  const Problem &problem;
  BetaCrown &betaCrown;
  const Executor &executor;
  Combinations combinations;
  Simplex simplex;
  std::vector<Combination> rows; ///< Those of splits are empty.
  std::vector<AffineBound> affineBounds;
};

} // namespace approx::runtime::verify
