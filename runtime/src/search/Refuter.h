// Bounds subproblems, drops the cases that cannot hold in them, and shrinks them to what is left.
#pragma once

#include "search/Relaxer.h"
#include "search/Simplex.h"

namespace approx::runtime::verify {

/// What bounding showed about the case of a subproblem that is furthest from refuted.
struct Finding {
  approx_ending status = APPROX_ENDING_DONE;
  double excess = -HUGE_VAL; ///< How high its constraints may all be at once.
  Combination combination{}; ///< Those that limit it.
  AffineBound affine;        ///< Above that combination.
  std::vector<double> point; ///< Where the affine bounds allow that excess.
  size_t place = 0;          ///< Of that case, among the subproblem's.
  /// Of a first box: the least room by which one bound refutes a case, over the outputs' size.
  double leastRoom = HUGE_VAL;
  LayerBounds layers; ///< If they were asked for.
};

class Refuter {
public:
  Refuter(const Problem &problem, Relaxer &relaxer)
      : problem(problem), relaxer(relaxer), combinations(problem),
        rowOf(problem.property.constraints.size(), -1) {}

  /// Gives a finding for each subproblem. A refuted subproblem is left with no cases.
  /// `keepsLayers` is for a single one, and CROWN.
  std::span<const Finding> examine(std::span<Subproblem> subproblems, approx_method method,
                                   bool keepsLayers);

private:
  void pose(Subproblem &subproblem);
  void judge(size_t slot, Subproblem &subproblem, Finding &finding);

  /// Shrinks `part` to where the case may hold, and mixes its affine bounds.
  bool mayHold();
  Combination mixedCombination();

  const Problem &problem;
  Relaxer &relaxer;
  Combinations combinations;
  Simplex simplex;
  std::vector<Finding> findings;
  std::vector<int32_t> rowOf; ///< For each constraint, its row in the query being posed, or -1.
  /// For each case of each subproblem in turn, its rows and then -1.
  std::vector<int32_t> allRows;
  size_t nextRow = 0;

  // Of the case that is being judged.
  struct Row {
    double top;
    const AffineBound *affine;
    const Combination *combination;
  };
  std::vector<Row> rows;
  AffineBound mixture;
  Box part;
  Box hull;
};

} // namespace approx::runtime::verify
