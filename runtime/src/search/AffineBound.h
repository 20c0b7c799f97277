// Linear functions of the inputs that lie above constraints, and what they rule out of a box.
#pragma once

#include "spec/Problem.h"

namespace approx::runtime::verify {

/// How many affine bounds one mixture may add.
constexpr size_t kMostMixed = 16;

/// `constant + slopes . x`. Where it is negative, its constraint is false.
struct AffineBound {
  double constant = HUGE_VAL;
  std::vector<double> slopes;

  /// Raises the affine bound by more than the rounding of all that is done to it below, on this box
  /// or a part of it, and of `steps` operations that made it. `size` bounds the sum of the sizes of
  /// the terms of those. An affine bound that is not finite, or is huge, becomes infinite and flat.
  void allowForRounding(double size, int64_t steps);

  /// The same for an affine bound that is true as it stands. A mixture may then add that many more.
  void allowForRounding(const Box &box, int64_t moreMixed = 0);

  /// Becomes the sum of at most kMostMixed affine bounds, with weights from 0 to 1 of which one is
  /// not tiny. It is negative only where one of them is.
  void mix(std::span<const AffineBound *const> affineBounds, std::span<const double> weights);

  /// For inputs in [-1, 1]: becomes negative only where it and the other both were.
  void cover(const AffineBound &other);

  double top(const Box &box) const;
  double at(std::span<const double> point) const;

  /// Cuts off parts of the box where the affine bound is negative. False if that is all of it.
  bool shrink(Box &box) const;
};

} // namespace approx::runtime::verify
