#include "spec/RandomInput.h"

#include "numeric/HalfSpace.h"

namespace approx::runtime {

RandomInput::RandomInput(std::vector<Coordinate> given, std::vector<double> origin,
                         std::span<const double> directions, double reach)
    : coordinates(std::move(given)), directions(directions), reach(reach), mean(std::move(origin)) {
  for (size_t k = 0; k < coordinates.size(); ++k)
    if (coordinates[k].scale != 0)
      varying.push_back(k);
  if (!hasDirections()) {
    // Programs allow for the rounding of a fixed input's decimal, and it then needs no symbol.
    for (const Coordinate &coordinate : coordinates) {
      mean.push_back(coordinate.offset);
      residual.push_back(coordinate.scale != 0 ? errorOf(coordinate) : coordinate.error);
    }
    return;
  }
  // A term of an input passes through a sum here and another in `cover`.
  const int64_t roundings = 2 * std::ssize(coordinates) + 4;
  for (size_t i = 0; i < mean.size(); ++i) {
    double size = std::abs(mean[i]);
    double carried = 0;
    for (size_t k = 0; k < coordinates.size(); ++k) {
      const Coordinate &z = coordinates[k];
      const double entry = directions[k * mean.size() + i];
      const double weight = std::max(std::abs(entry), DBL_MIN);
      mean[i] += z.offset * entry;
      size += weight * (std::abs(z.offset) + std::max(reach, 1.0) * z.scale);
      carried += weight * errorOf(z) + DBL_MIN;
    }
    residual.push_back(sumError(roundings, size) + 2 * carried);
  }
}

// Two decimals, the offset and the scale that are made of them, and the roundings of `cover`.
double RandomInput::errorOf(const Coordinate &z) const {
  return sumError(6, std::abs(z.offset) + std::max(reach, 1.0) * z.scale) + 2 * z.error + DBL_MIN;
}

Box RandomInput::whole() const {
  const double end = std::max(reach, 1.0);
  return {std::vector(axes(), -end), std::vector(axes(), end)};
}

double RandomInput::massDown(const Box &box) const {
  double mass = 1;
  for (size_t axis = 0; axis < axes(); ++axis)
    mass = multiplyDown(mass, isNormal() ? normalMassDown(box.at(axis)) : box.width(axis) / 2);
  return std::max(mass, 0.0);
}

double RandomInput::shareBelow(const Box &box, double constant,
                               std::span<const double> slopes) const {
  return isNormal() ? normalShareBelow(constant, slopes, box.lower, box.upper)
                    : uniformShareBelow(constant, slopes);
}

void RandomInput::cover(const Box &box, Parallelotope &into) const {
  into.center = mean;
  into.radius = residual;
  into.generators.clear();
  for (size_t axis = 0; axis < axes(); ++axis) {
    const double scale = coordinates[varying[axis]].scale;
    const double shift = scale * box.middle(axis);
    const double half = scale * (box.width(axis) / 2);
    const auto add = [&](size_t i, double entry) {
      into.center[i] += shift * entry;
      into.radius[i] = addUp(into.radius[i], std::abs(into.generators.emplace_back(half * entry)));
    };
    if (!hasDirections())
      add(varying[axis], 1);
    else
      for (size_t i = 0; i < mean.size(); ++i)
        add(i, directionOf(axis)[i]);
  }
}

void RandomInput::writeInput(std::span<const double> t, std::span<double> input) const {
  std::ranges::copy(mean, input.begin());
  for (size_t axis = 0; axis < t.size(); ++axis) {
    const double shift = coordinates[varying[axis]].scale * t[axis];
    if (!hasDirections())
      input[varying[axis]] += shift;
    else
      std::ranges::transform(input, directionOf(axis), input.begin(),
                             [&](double x, double entry) { return x + shift * entry; });
  }
}

double RandomInput::zAt(size_t axis, double t) const {
  return coordinates[varying[axis]].offset + coordinates[varying[axis]].scale * t;
}

std::optional<Box> RandomInput::inZ(const Box &box) const {
  Box z;
  for (const Coordinate &coordinate : coordinates)
    z.lower.push_back(coordinate.offset);
  z.upper = z.lower;
  for (size_t axis = 0; axis < axes(); ++axis) {
    const size_t k = varying[axis];
    z.lower[k] = zAt(axis, box.lower[axis]) + errorOf(coordinates[k]);
    z.upper[k] = zAt(axis, box.upper[axis]) - errorOf(coordinates[k]);
    if (z.lower[k] > z.upper[k])
      return std::nullopt;
  }
  return z;
}

} // namespace approx::runtime
