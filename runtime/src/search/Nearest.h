// Looks for the nearest point at which a label loses, and confirms it.
#pragma once

#include "analyses/bounds/Bounder.h"
#include "search/Attack.h"
#include "spec/Witness.h"

#include <cmath>

namespace approx::runtime {

struct Counterexample {
  std::vector<double> point;  ///< Of the model's input types. Empty if none was found.
  double distance = HUGE_VAL; ///< Rounded up.
};

/// An output that the label must beat.
struct Rival {
  int64_t output;
  double margin; ///< By how much the label does at the centre, with no error bound.
};

/// The nearest that loses by a comfortable margin or, failing that, the one that loses by most.
/// `outputs` are those at the centre. The bounder must be able to run IBP in float64.
Counterexample findNearest(Attack &attack, Bounder &bounder, const WitnessRules &rules,
                           const Arena &arena, int64_t label, std::vector<Rival> rivals,
                           std::span<const double> outputs);

} // namespace approx::runtime
