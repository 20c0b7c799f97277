// The bounds that `bounds` gives by itself, kept until the search has improved them.
#pragma once

#include "analyses/complete/Rounds.h"

namespace approx::runtime::verify {

struct FirstBounds {
  std::vector<double> lower;
  std::vector<double> upper;
  int64_t label;
  uint8_t verified;
  approx_bounds_batch batch; ///< As it was delivered. Its arrays are gone.

  /// The result of this query alone. It points into this and the findings.
  approx_bounds_batch result(int64_t query, approx_ending ending,
                             const approx_bounds_findings &findings) const;
};

/// One for each query of the shard.
std::vector<FirstBounds> boundFirst(approx_verifier &verifier, approx_bounds_request request,
                                    Rounds &rounds);

} // namespace approx::runtime::verify
