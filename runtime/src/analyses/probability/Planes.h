// Bounds a batch of boxes, and gives each atom that is open in one the two planes around it.
#pragma once

#include "analyses/bounds/Bounder.h"
#include "analyses/probability/Ledger.h"
#include "search/AffineBound.h"

#include <deque>

namespace approx::runtime::probability {

/// An atom is that some value is positive, or not negative. Each plane is a function of the box's
/// t, scaled to [-1, 1].
struct Planes {
  int64_t atom;
  verify::AffineBound above;         ///< The value. Where it is negative, the atom fails.
  verify::AffineBound aboveOpposite; ///< Minus the value. Where it is negative, the atom holds.
  approx_truth truth;                ///< Of the whole box, by the outputs' intervals alone.

  /// How far apart they are in the middle.
  double gap() const { return above.constant + aboveOpposite.constant; }
};

class PlaneFinder {
public:
  PlaneFinder(const ProbabilityProblem &problem, const Plan &plan, Worker &worker);

  void clear() { queries.clear(); }

  /// `truths` has an approx_truth for each atom, of which those that are unknown get planes.
  void add(const Ledger &ledger, const Box &box, std::span<const int8_t> truths, bool needsF64);

  void run();

  /// Whether a limit kept it from being bounded.
  approx_ending status(size_t slot) const { return items[slot].query.status; }

  /// They last until the next call.
  std::span<const Planes> planesOf(size_t slot);

private:
  struct Item {
    const Ledger *ledger;
    Parallelotope inputs;
    approx_region region;
    Query query;
  };

  void fill(const Item &item, size_t form, double bound, verify::AffineBound &plane) const;
  Number levelOf(const Item &item, int64_t atom) const;
  approx_truth truthByIntervals(const Item &item, int64_t atom) const;

  const ProbabilityProblem &problem;
  const Plan &plan;
  Worker &worker;
  Bounder bounder;
  Parts parts;
  std::vector<double> weights; ///< A spec's, as [atoms][outputs].
  approx_array objective{};
  std::deque<Item> items; ///< Those past the number of queries are kept for their memory.
  Queries queries;
  std::vector<Planes> planes;
};

} // namespace approx::runtime::probability
