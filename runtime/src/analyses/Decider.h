// Runs the search on a problem, within a call's limits.
#pragma once

#include "search/Search.h"

namespace approx::runtime::verify {

/// How far a search has got.
struct Progress {
  int64_t subproblems = 0; ///< That were bounded.
  int64_t open = 1;
  double provedShare = 0;
  /// The largest excess of any open subproblem. At or below 0, everything is proved.
  double worstBound = HUGE_VAL;
};

struct Decision {
  approx_verdict verdict;
  approx_result common;           ///< Its ending says why there is no verdict, if there is none.
  std::optional<Witness> witness; ///< With APPROX_VERDICT_SAT.
  Progress progress;
};

/// The verdict of a search that ended so, with neither a proof nor a witness.
inline approx_verdict verdictAfter(approx_ending stop) {
  return stop == APPROX_ENDING_TIMEOUT ? APPROX_VERDICT_TIMEOUT : APPROX_VERDICT_UNKNOWN;
}

/// Holds what all searches on one model share.
class Decider {
public:
  /// Throws if no witness can be given for the model.
  Decider(approx_verifier &verifier, bool attacks);

  /// `options.memory_held` includes the problem's own bytes.
  Decision decide(const Problem &problem, approx_options options) const;

  approx_verifier &verifier;
  const Description model;
  const InputTypes types;

private:
  const bool attacks;
};

} // namespace approx::runtime::verify
