#include "numeric/Norm.h"

#include "approx/approx.h"
#include "numeric/Directed.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace approx::runtime {
namespace {

/// The share by which `lengthIn` can be off. A largest element is found exactly.
double doubtOf(int32_t norm, std::span<const double> vector) {
  return sumError(8 + (norm == APPROX_NORM_INF ? 0 : std::ssize(vector)), 1);
}

} // namespace

const char *normName(int32_t norm) {
  constexpr const char *kNames[] = {"l-infinity", "l1", "l2"};
  return kNames[norm];
}

int32_t dualOf(int32_t norm) {
  constexpr int32_t kDuals[] = {APPROX_NORM_1, APPROX_NORM_INF, APPROX_NORM_2};
  return kDuals[norm];
}

double lengthIn(int32_t norm, std::span<const double> vector) {
  double largest = 0;
  for (const double element : vector)
    largest = std::max(largest, std::abs(element));
  if (norm == APPROX_NORM_INF || largest == 0)
    return largest;
  double sum = 0;
  for (const double element : vector) {
    const double share = std::abs(element) / largest; // Its square cannot overflow.
    sum += norm == APPROX_NORM_1 ? share : share * share;
  }
  return largest * (norm == APPROX_NORM_1 ? sum : std::sqrt(sum));
}

double lengthUp(int32_t norm, std::span<const double> vector) {
  const double length = lengthIn(norm, vector);
  return std::isfinite(length) ? stepUp(length * (1 + doubtOf(norm, vector))) : HUGE_VAL;
}

double lengthDown(int32_t norm, std::span<const double> vector) {
  const double length = std::min(lengthIn(norm, vector), DBL_MAX);
  return std::max(0.0, stepDown(length * (1 - doubtOf(norm, vector))));
}

double distanceUp(int32_t norm, std::span<const double> point, std::span<const double> center) {
  if (std::ranges::equal(point, center))
    return 0;
  std::vector<double> offset(point.size());
  for (size_t i = 0; i < point.size(); ++i)
    if (point[i] != center[i])
      offset[i] = std::abs(point[i] - center[i]) + sumError(1, std::abs(center[i])) + DBL_MIN;
  return lengthUp(norm, offset);
}

} // namespace approx::runtime
