// Bounds cells, drops the cases that cannot hold in them, and shrinks them to what is left.
#pragma once

#include "Drivers/Verify/Relaxer.h"
#include "Drivers/Verify/Simplex.h"

namespace approx::runtime::verify {

/// What bounding showed about the case of a cell that is furthest from refuted.
struct Finding {
  approx_ending ending = APPROX_ENDING_DONE;
  double excess = -HUGE_VAL; ///< How high its constraints may all be at once.
  Blend blend{};             ///< Those that limit it.
  Plane plane;               ///< Above that blend.
  std::vector<double> point; ///< Where the planes allow that excess.
};

class Refuter {
public:
  Refuter(const Problem &problem, Relaxer &relaxer)
      : problem(problem), relaxer(relaxer), rowOf(problem.property.constraints.size(), -1) {}

  /// Gives a finding for each cell. A refuted cell is left with no cases.
  std::span<const Finding> examine(std::span<Cell> cells, approx_method method, int steps = 0);

private:
  void pose(const Cell &cell);
  void judge(size_t query, Cell &cell, Finding &finding);

  /// Shrinks `part` to where the case may hold, and mixes its planes.
  bool mayHold();
  bool isRefutedByRanges(int32_t id, const Box &outputs) const;
  Blend mixedBlend();

  const Problem &problem;
  Relaxer &relaxer;
  Simplex simplex;
  std::vector<Finding> findings;
  std::vector<int32_t> rowOf; ///< For each constraint, its row in the query being posed, or -1.
  /// For each case of each cell in turn, its rows and then -1.
  std::vector<int32_t> allRows;
  size_t nextRow = 0;

  // Of the case that is being judged.
  struct Row {
    double top;
    const Plane *plane;
    const Blend *blend;
  };
  std::vector<Row> rows;
  std::vector<Share> shares;
  Plane mixture;
  Box part;
  Box hull;
};

} // namespace approx::runtime::verify
