// Linear functions of the inputs that lie above constraints, and what they rule out of a box.
#pragma once

#include "Drivers/Verify/Problem.h"

namespace approx::runtime::verify {

/// How many planes one mixture may add.
constexpr size_t kMostMixed = 16;

/// `constant + slopes . x`. Where it is negative, its constraint is false.
struct Plane {
  double constant = HUGE_VAL;
  std::vector<double> slopes;

  /// Raises the plane by more than the rounding of all that is done to it below, on this box or a
  /// part of it, and of `steps` operations that made it. `size` bounds the sum of the sizes of the
  /// terms of those. A plane that is not finite, or is huge, becomes infinite and flat.
  void allowForRounding(double size, int64_t steps);

  /// The same for a plane that is true as it stands.
  void allowForRounding(const Box &box);

  /// Becomes the sum of at most kMostMixed planes, with weights from 0 to 1 of which one is not
  /// tiny. It is negative only where one of them is.
  void mix(std::span<const Plane *const> planes, std::span<const double> weights);

  double top(const Box &box) const;
  double at(std::span<const double> point) const;

  /// Cuts off parts of the box where the plane is negative. False if that is all of it.
  bool shrink(Box &box) const;
};

} // namespace approx::runtime::verify
