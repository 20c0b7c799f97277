// The regions that a request for radii is about.
#pragma once

#include "numeric/Norm.h"
#include "spec/Region.h"
#include "support/Rows.h"

namespace approx::runtime {

/// Of that radius around each centre. The radius must outlive it.
inline approx_region ballsOf(const approx_radius_request &request, const double &eps) {
  return {request.center,     arrayOf({&eps, 1}), {}, {}, request.norm, request.clip,
          request.clip_lower, request.clip_upper};
}

/// A radius that covers the whole clip or, without one, any input that means anything.
inline double largestRadius(const approx_radius_request &request, int64_t query) {
  constexpr double kLargestRadius = 1e30;
  const approx_region region = ballsOf(request, kLargestRadius);
  std::vector<double> reach(request.center.columns);
  for (int64_t i = 0; i < request.center.columns; ++i) {
    const Clip clip = clipOf(region, query, i);
    const double center = valueAt(request.center, query, i);
    reach[i] = std::min(kLargestRadius, std::max(clip.high - center, center - clip.low));
  }
  return std::min(kLargestRadius, lengthIn(request.norm, reach));
}

} // namespace approx::runtime
