#include "numeric/Norm.h"

#include "approx/approx.h"

#include <algorithm>
#include <cmath>

namespace approx::runtime {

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

} // namespace approx::runtime
