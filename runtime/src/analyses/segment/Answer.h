// The answer to one query.
#pragma once

#include "spec/SegmentProblem.h"

#include <functional>

namespace approx::runtime {

/// Owns the memory behind an approx_segment_result.
struct Answer {
  /// Points the result at the bounds and at what is proved, and sums them up. Moving the answer
  /// keeps it valid.
  void finish();

  /// Of all events happening together.
  Verdict together() const;

  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<Verdict> proved; ///< For each event, in t.
  Spans anyFails;
  std::vector<approx_claim> each;
  approx_segment_result result{};
};

using DeliverAnswer = std::function<void(int64_t query, const char *device, Answer &)>;

void prove(approx_verifier &verifier, const SegmentProblem &problem, const approx_options &options,
           const DeliverAnswer &deliver);

} // namespace approx::runtime
