// A segment request that has been checked.
#pragma once

#include "spec/Distribution.h"
#include "spec/Route.h"
#include "spec/Spec.h"

#include <optional>

namespace approx::runtime {

/// On the command line and in Python.
inline double defaultWidth(int32_t method) {
  return method == APPROX_SEGMENT_SAMPLING ? 0.002 : 1e-6;
}

/// Throws if the model has one output, which would win whatever it is.
void checkLabelHasRival(const approx_module &module);

struct SegmentProblem {
  /// Throws unless the request is sensible and suits the module.
  SegmentProblem(const approx_segment_request &request, const approx_module &module);

  bool usesLabel() const {
    return request.event == APPROX_EVENT_LABEL || request.event == APPROX_EVENT_PREDICTED;
  }
  bool usesThresholds() const { return !usesLabel() && !spec; }
  int64_t events() const { return usesThresholds() ? module.output_size : 1; }

  /// The label that the request gives, or -1.
  int64_t givenLabel(int64_t query) const;

  /// Whether some input of the query breaks the spec's constraints on inputs.
  bool leavesBox(int64_t query) const;

  /// Whether an event with a threshold is that its output exceeds it.
  bool wantsAbove(int64_t query, int64_t output) const;

  /// Whether stretches are run again until the width is met.
  bool refines() const { return request.method <= APPROX_SEGMENT_EXACT; }
  const char *methodName() const;

  const approx_segment_request &request;
  const approx_module &module;
  const Route route;
  const Distribution distribution;
  std::optional<Spec> spec;
  approx_relaxation relaxation = APPROX_DEFAULT_RELAXATION;
};

} // namespace approx::runtime
