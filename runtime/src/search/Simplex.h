// Finds where in a box the lowest of a few affine bounds is highest, by the dual simplex method. It
// only suggests a point and weights: nothing here has an error bound.
#pragma once

#include "search/AffineBound.h"

#include <functional>

namespace approx::runtime::verify {

class Simplex {
public:
  /// For finite affine bounds. It takes fewest steps if the first has the lowest top.
  void solve(std::span<const AffineBound *const> affineBounds, const Box &box,
             const std::function<bool()> &isStopped = {});

  /// One for each affine bound. They are not negative and sum to about 1. If the method has
  /// converged, the top of that sum of the affine bounds is the answer.
  std::vector<double> weights;
  std::vector<double> point;

private:
  /// An input, as a share of its width, or how far an affine bound is above the lowest.
  struct Variable {
    size_t index; ///< Of the input, or of the affine bound.
    bool isInput;
    bool isFromTop; ///< Whether it counts from the input's upper end.
  };

  /// Row 0 gives the height, and row r the value of `basic[r]`. The last column is the constant,
  /// and the others multiply the variables in `resting`, which are zero.
  std::span<double> row(size_t r) {
    return std::span(tableau).subspan(r * (resting.size() + 1), resting.size() + 1);
  }

  void begin(std::span<const AffineBound *const> affineBounds, const Box &box);

  void breakTies();

  /// The row that is furthest out of its range, now with a negative value. 0 if there is none.
  size_t leavingRow();

  /// Moves inputs to their other ends for as long as that leaves the row negative.
  std::optional<size_t> enteringColumn(size_t leaving);
  void pivot(size_t leaving, size_t entering);
  void read(const Box &box);

  std::vector<double> tableau;
  double noise = 0; ///< An affine bound may be below the lowest by this much.
  std::vector<Variable> basic;
  std::vector<Variable> resting;
  std::vector<std::pair<double, size_t>> ratios;
};

} // namespace approx::runtime::verify
