// One query's random input. Each coordinate of z that varies is an *axis*: an offset plus a scale
// times t, where t is uniform in [-1, 1] or standard normal. Boxes are in t.
#pragma once

#include "spec/Problem.h"

namespace approx::runtime {

using verify::Box;

struct Coordinate {
  double offset = 0;
  double scale = 0;
  double error = 0; ///< Of either end, beyond the rounding of decimals.
};

/// The inputs that a box of t reaches are the `center`, plus each generator times a number in
/// [-1, 1], plus at most `RandomInput::residual`. All lie within `radius` of the centre.
struct Parallelotope {
  std::vector<double> center;
  std::vector<double> radius;
  /// [axes][inputs] or, without directions, one number for each axis.
  std::vector<double> generators;
};

class RandomInput {
public:
  /// Without `directions` [coordinates][inputs] there is no origin. A normal t is followed up to
  /// `reach`, which is whole, and 0 makes t uniform.
  RandomInput(std::vector<Coordinate> coordinates, std::vector<double> origin,
              std::span<const double> directions, double reach);

  bool isNormal() const { return reach > 0; }
  bool hasDirections() const { return !directions.empty(); }
  size_t axes() const { return varying.size(); }
  size_t coordinateOf(size_t axis) const { return varying[axis]; }
  Box whole() const;

  /// Not above its probability, and for a uniform t equal to it if it comes from halvings.
  double massDown(const Box &box) const;

  /// Not above the share of that probability where `constant + slopes . e` is negative, and e is t
  /// scaled to [-1, 1].
  double shareBelow(const Box &box, double constant, std::span<const double> slopes) const;

  /// For a box whose middle and width are exact.
  void cover(const Box &box, Parallelotope &into) const;

  /// Rounds as it may.
  void writeInput(std::span<const double> t, std::span<double> input) const;
  double zAt(size_t axis, double t) const;

  /// A box of z within the image of this one. Nothing if rounding leaves none.
  std::optional<Box> inZ(const Box &box) const;

  std::span<const double> directionOf(size_t axis) const {
    return directions.subspan(varying[axis] * residual.size(), residual.size());
  }

  /// For each input, all that decimals and the rounding of `cover` can add.
  std::vector<double> residual;

private:
  double errorOf(const Coordinate &coordinate) const;

  std::vector<Coordinate> coordinates;
  std::span<const double> directions;
  double reach;
  std::vector<size_t> varying;
  std::vector<double> mean; ///< The input at t = 0.
};

} // namespace approx::runtime
