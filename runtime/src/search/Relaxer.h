// Runs a batch of boxes through a bound program, and turns its results into affine bounds.
#pragma once

#include "analyses/bounds/Bounder.h"
#include "search/Combinations.h"
#include "search/Subproblem.h"

#include <deque>

namespace approx::runtime::verify {

/// On every layer, over one box.
struct LayerBounds {
  std::shared_ptr<HiddenBounds> hidden; ///< Null if they were not found.
  Box outputs;
  double seconds = 0; ///< That finding them took.
};

class Relaxer {
public:
  Relaxer(const Problem &problem, const Plan &plan, Worker &worker)
      : problem(problem), plan(plan), bounder(plan, worker), combinations(problem) {}

  void clear() { queries.clear(); }

  /// Adds a query. The box must not change until its affine bounds have been read.
  void addBox(const Box &box, bool needsF64);

  /// Adds a row to the last query, and returns its number there.
  int32_t addRow(const Combination &combination);

  void run(approx_method method, int steps = 0);

  /// Runs the only query by CROWN, or by alpha-CROWN if there are steps. It starts from any hidden
  /// bounds that are `known`.
  LayerBounds runKeepingLayers(int steps = 0, HiddenBounds *known = nullptr);

  const Query &query(size_t slot) const { return items[slot].query; }
  const Combination &combination(size_t slot, size_t row) const {
    return items[slot].combinations[row];
  }
  const Box &outputs(size_t slot);

  /// One for each row. They last until the next call.
  std::span<const AffineBound> affineBounds(size_t slot);

private:
  struct Item {
    const Box *box;
    std::vector<Combination> combinations;
    std::vector<double> coefficients;
    Box outputRanges; ///< From a first run, if products need them.
    Box centered;     ///< The centres and radii of a box that is unbounded.
    approx_region region;
    approx_array objective;
    Query query;
  };

  void fillAffineBound(const Item &item, size_t row, AffineBound &affine);
  void runRows(approx_method method, int steps);

  const Problem &problem;
  const Plan &plan;
  Bounder bounder;
  Combinations combinations;
  std::deque<Item> items; ///< Those past the number of queries are kept for their memory.
  Queries queries;
  std::vector<AffineBound> lastAffineBounds;
  Box lastOutputs;
};

} // namespace approx::runtime::verify
