// Chooses the radii to try, until one that is proved and one that is not lie close together.
// It only chooses work: a radius counts as proved when a run says so.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

namespace approx::runtime {

/// A margin's lower bound falls about as a power of the radius. So the search is the secant method
/// on their logarithms, with bisection where that makes no headway.
class Bracket {
public:
  /// Nothing is to be gained from `ceiling` on, and nothing can be proved from `failed` on.
  Bracket(double proved, double failed, double ceiling, double tolerance)
      : proved(proved), failed(failed), ceiling(ceiling), tolerance(tolerance) {}

  /// Nothing when the search is over.
  std::optional<double> next() const;

  /// `loss` is the largest share of its value at the centre that a margin's bound lost.
  void learn(double radius, bool isProved, double loss);

private:
  struct Sample {
    double radius;
    double loss;
    double width; ///< The logarithm of failed / proved after it.
  };

  double interpolated() const;
  double bisected() const;

  double proved;
  double failed;
  double ceiling;
  double tolerance;
  std::vector<Sample> samples;
};

} // namespace approx::runtime
