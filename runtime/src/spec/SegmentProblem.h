// A segment request that has been checked.
#pragma once

#include "spec/Distribution.h"
#include "spec/Events.h"
#include "spec/Route.h"

namespace approx::runtime {

/// On the command line and in Python.
inline double defaultWidth(int32_t method) {
  return method == APPROX_SEGMENT_SAMPLING ? 0.002 : 1e-6;
}

struct SegmentProblem : Events {
  /// Throws unless the request is sensible and suits the module. A `reach` is as for Distribution.
  SegmentProblem(const approx_segment_request &request, const approx_module &module,
                 double reach = 0);

  /// Whether some input of the query breaks the spec's constraints on inputs.
  bool leavesBox(int64_t query) const;

  /// Whether stretches are run again until the width is met.
  bool refines() const { return request.method <= APPROX_SEGMENT_EXACT; }
  const char *methodName() const;

  const approx_segment_request &request;
  const Route route;
  const Distribution distribution;
  approx_relaxation relaxation = APPROX_DEFAULT_RELAXATION;
  /// If there are any, how far each query's true ends may be from the request's.
  std::span<const double> spreads;
  double labelledAt = 0; ///< The t at which a label is predicted.
};

} // namespace approx::runtime
