// Weighs a box: from its planes, how much of its mass each event is proved to hold in, and to fail
// in.
#pragma once

#include "analyses/probability/Planes.h"

namespace approx::runtime::probability {

using verify::Subproblem;

class Scales {
public:
  explicit Scales(const ProbabilityProblem &problem) : problem(problem) {}

  /// Appends the masses of the box's open events to `weighed`, and keeps those that are still open.
  /// It also updates what guides the box's search, and tells the ledger where events fail.
  void weigh(Subproblem &box, std::span<const Planes> planes, Ledger &ledger,
             std::vector<OpenEvent> &weighed);

private:
  /// Not above the share of the box in which all open atoms are so, if that makes the one event so.
  double shareOfAll(bool truth, const Box &box, std::span<const Planes> planes,
                    const Ledger &ledger);
  void guide(Subproblem &box, double undecidedShare, std::span<const Planes> planes,
             const RandomInput &input) const;
  /// Tells the ledger of the box, or of a part, if the event is so in that `share` of it.
  void keepWhere(approx_truth truth, double share, const Box &box, std::span<const Planes> planes,
                 Ledger &ledger, int64_t event);
  approx_truth truthOnPart(const Box &whole, const Box &part, std::span<const Planes> planes,
                           int64_t query, int64_t event);

  const ProbabilityProblem &problem;
  double mass = 0;             ///< Of the box in hand.
  std::vector<Chance> chances; ///< Of each atom, in the box.
  std::vector<Chance> inPart;
  verify::AffineBound joint;
};

} // namespace approx::runtime::probability
