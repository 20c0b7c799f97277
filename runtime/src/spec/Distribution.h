// The distribution of t: a beta distribution, of which uniform and arcsine are cases, or a normal
// one.
#pragma once

#include "numeric/Intervals.h"
#include "numeric/Spans.h"

namespace approx::runtime {

class Distribution {
public:
  static constexpr double kLeastParameter = 0.001;
  static constexpr double kMostParameter = 1000;

  /// Both 0 is uniform. Throws if they are out of range. With a `reach`, [0, 1] is instead
  /// that many standard deviations either side of a normal variable's mean.
  Distribution(double alpha, double beta, double reach = 0);

  /// Within the span, for a t that goes from -`end` to `end` instead.
  static Interval stretched(Span span, double end);

  bool isUniform() const { return alpha == 1 && beta == 1 && reach == 0; }

  /// Not above the probability of a set in normal form, even if the parameters were decimals.
  double massDown(const Spans &spans) const;

  /// With no bound on its error.
  double massOf(Span span) const;

  const double alpha;
  const double beta;
  const double reach;

private:
  double below(double t) const;

  long double total = 1; ///< The beta function.
};

} // namespace approx::runtime
