// Confidence intervals for a probability, from counts.
#pragma once

#include <cstdint>

namespace approx::runtime {

struct Confidence {
  double lower;
  double upper;
};

/// Clopper and Pearson's interval, which misses the probability with a chance of at most `risk`.
Confidence clopperPearson(int64_t successes, int64_t trials, double risk);

} // namespace approx::runtime
