// The distribution of t: a beta distribution, of which uniform and arcsine are cases.
#pragma once

#include "numeric/Spans.h"

namespace approx::runtime {

class Distribution {
public:
  static constexpr double kLeastParameter = 0.001;
  static constexpr double kMostParameter = 1000;

  /// Both 0 is uniform. Throws if they are out of range.
  Distribution(double alpha, double beta);

  bool isUniform() const { return alpha == 1 && beta == 1; }

  /// Not above the probability of a set in normal form, even if the parameters were decimals.
  double massDown(const Spans &spans) const;

  /// With no bound on its error.
  double massOf(Span span) const;

  const double alpha;
  const double beta;

private:
  double below(double t) const;

  long double total = 1; ///< The beta function.
};

} // namespace approx::runtime
