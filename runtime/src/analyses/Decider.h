// Runs the search on a problem, within a call's limits.
#pragma once

#include "search/Search.h"

namespace approx::runtime::verify {

/// Of a search that has not begun.
constexpr approx_search_progress kNoProgress{0, 0, 1, 0, HUGE_VAL};

/// The time between two calls of `search_progress`.
constexpr double kProgressSeconds = 0.1;

struct Decision {
  approx_verdict verdict;
  approx_result common;           ///< Its ending says why there is no verdict, if there is none.
  std::optional<Witness> witness; ///< With APPROX_VERDICT_SAT.
  approx_search_progress progress;
  bool hasRealWitness = false;   ///< With no verdict: as approx_verify_result's `real_witness`.
  std::vector<double> nearest{}; ///< With no verdict: as `Search::nearest`.
  double leastRoom = HUGE_VAL;   ///< As approx_verify_result's `least_room`.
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

  /// `options.memory_held` includes the problem's own bytes. A search that `isBrief` and has one
  /// worker uses this thread.
  Decision decide(const Problem &problem, const approx_options &options,
                  bool isBrief = false) const;

  /// What `decide` needs for one worker, beyond what its caller holds.
  int64_t leastMemoryFor(const Problem &problem) const;

  approx_verifier &verifier;
  const Plan pointPlan; ///< For the outputs at a point.
  const Description model;
  const InputTypes types;

private:
  /// With the programs for two networks at near inputs. Nothing if those cannot decide it.
  std::optional<Decision> decideTied(const Problem &problem, approx_options options,
                                     bool isBrief) const;
  Decision search(const Problem &problem, approx_options options, bool isBrief) const;

  const bool attacks;
};

} // namespace approx::runtime::verify
