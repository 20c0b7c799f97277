#include "search/AffineBound.h"

#include "numeric/HalfSpace.h"

#include <algorithm>
#include <numeric>

namespace approx::runtime::verify {

void AffineBound::allowForRounding(double size, int64_t steps) {
  constexpr double kHuge = 1e200;
  constexpr double kUnderflow = 1e-180; // Even a slope's, times the largest input.
  const double steepness = steepnessOf(slopes);
  // A mixture rounds once for each affine bound, a top once for each input, and a cut a few times.
  const int64_t roundings = steps + 2 * std::ssize(slopes) + int64_t{kMostMixed} + 16;
  constant += sumError(2 * roundings, size) + kUnderflow;
  const bool isUsable = size <= kHuge && steepness <= kHuge && std::isfinite(constant);
  if (!isUsable) {
    constant = HUGE_VAL;
    std::ranges::fill(slopes, 0);
  }
}

void AffineBound::allowForRounding(const Box &box, int64_t moreMixed) {
  double size = std::abs(constant);
  for (size_t i = 0; i < slopes.size(); ++i)
    size += std::abs(slopes[i]) * box.magnitude(i);
  allowForRounding(size, moreMixed);
}

// With d the other less this, the larger is this plus relu(d), and a chord lies above that. Scaling
// the other to the same steepness first keeps d small where the two are nearly parallel.
void AffineBound::cover(const AffineBound &other) {
  const double steepness = steepnessOf(slopes);
  const double scale = steepness / steepnessOf(other.slopes);
  const double middle = scale * other.constant - constant;
  double reach = 0;
  for (size_t i = 0; i < slopes.size(); ++i)
    reach += std::abs(scale * other.slopes[i] - slopes[i]);
  const double share = middle >= reach ? 1 : middle <= -reach ? 0 : (middle + reach) / (2 * reach);
  const double size = 4 * (std::abs(constant) + std::abs(middle) + steepness);
  constant += share * middle + std::max(share * (reach - middle), (1 - share) * (reach + middle));
  for (size_t i = 0; i < slopes.size(); ++i)
    slopes[i] += share * (scale * other.slopes[i] - slopes[i]);
  allowForRounding(scale > 0 ? size : HUGE_VAL, 0);
}

double AffineBound::top(const Box &box) const {
  if (constant == HUGE_VAL) // The box may be unbounded.
    return constant;
  double sum = constant;
  for (size_t i = 0; i < slopes.size(); ++i)
    sum += std::max(slopes[i] * box.lower[i], slopes[i] * box.upper[i]);
  return sum;
}

double AffineBound::at(std::span<const double> point) const {
  return std::inner_product(slopes.begin(), slopes.end(), point.begin(), constant);
}

bool AffineBound::shrink(Box &box) const {
  const double height = top(box);
  if (height < 0)
    return false;
  for (size_t i = 0; i < slopes.size(); ++i) {
    if (!(std::abs(slopes[i]) * box.width(i) > height))
      continue;
    if (slopes[i] > 0)
      box.lower[i] = std::max(box.lower[i], box.upper[i] - height / slopes[i]);
    else
      box.upper[i] = std::min(box.upper[i], box.lower[i] - height / slopes[i]);
  }
  return true;
}

void AffineBound::mix(std::span<const AffineBound *const> affineBounds,
                      std::span<const double> weights) {
  constant = 0;
  slopes.assign(affineBounds.front()->slopes.size(), 0);
  for (size_t k = 0; k < affineBounds.size(); ++k) {
    constant += weights[k] * affineBounds[k]->constant;
    for (size_t i = 0; i < slopes.size(); ++i)
      slopes[i] += weights[k] * affineBounds[k]->slopes[i];
  }
}

} // namespace approx::runtime::verify
