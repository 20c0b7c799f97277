#include "analyses/complete/Optimum.h"

namespace approx::runtime::verify {

bool Optimum::settle() {
  if (bound <= floor() || (std::isfinite(attained) && addUp(bound, -attained) <= tolerance()))
    ending = APPROX_ENDING_DONE;
  return ending.has_value();
}

void Optimum::offer(std::vector<double> found, double value) {
  if (value > attained) {
    attained = value;
    point = std::move(found);
  }
}

/// The threshold whose refutation ends the inquiry. While witnesses keep coming the maximum is
/// further off, and the steps grow.
double Optimum::aim() const {
  // No round share, since a threshold that equals the maximum cannot be decided.
  constexpr double kShareOfTolerance = 0.93;
  constexpr double kGrowth = 4;
  if (!std::isfinite(attained))
    return blindThreshold();
  const double stride =
      witnessesInRow < 2 ? 0 : std::min(kGrowth * lastGain, (bound - attained) / 2);
  return std::max(attained + std::max(kShareOfTolerance * tolerance(), stride), stepUp(attained));
}

/// An easier threshold, which leaves at least that share of the gap. NaN if little would be gained.
double Optimum::retreat(double tooHard, double share) const {
  constexpr double kWorthwhile = 1.25;
  const double base = std::isfinite(attained) ? attained : tooHard - std::abs(tooHard) / 4;
  const double gap = bound - base;
  const double failed = tooHard - base;
  return gap > kWorthwhile * failed ? base + std::max(share * gap, std::sqrt(failed * gap)) : NAN;
}

// The end of a turn goes to easier thresholds, so that a call that is cut short has a better bound.
void Optimum::search(Turn &turn) {
  constexpr double kShareOfTurn = 0.75;
  double tooHard = hopeless;
  double shareOfGap = 0.5;
  while (!settle() && !turn.isOver()) {
    const bool retreats = tooHard > attained;
    const double threshold = retreats ? retreat(tooHard, shareOfGap) : aim();
    const bool isWorthAsking =
        threshold < bound && threshold > tooHard && std::abs(threshold) <= vnnlib::kLargestNumber;
    if (!isWorthAsking) {
      if (!retreats || tooHard == hopeless)
        ending = whyHopeless;
      return;
    }
    const Decision decision = turn.decide(problemAt(threshold), kShareOfTurn);
    if (decision.verdict == APPROX_VERDICT_UNSAT) {
      bound = threshold;
      witnessesInRow = std::min(witnessesInRow, 1);
      shareOfGap *= retreats ? shareOfGap : 1;
      continue;
    }
    if (const double before = attained; decision.witness) {
      improve(turn.ascent, *decision.witness, threshold);
      if (attained > before) {
        ++witnessesInRow;
        lastGain = std::isfinite(before) ? attained - before : 0;
        continue;
      }
    }
    if (wasCutShort(decision) && !decision.nearest.empty())
      learnFrom(turn.ascent, decision.nearest);
    tooHard = threshold;
    if (!wasCutShort(decision)) {
      hopeless = threshold;
      whyHopeless = std::max(decision.common.ending, APPROX_ENDING_STALLED);
    }
  }
}

} // namespace approx::runtime::verify
