// The inputs of each query: one segment, or the legs of a path.
#pragma once

#include "numeric/Spans.h"

#include <span>

namespace approx::runtime {

/// Work is planned in *places*, which are t times a constant. That makes each leg's length a power
/// of two, so that waypoints have exact places. On a single segment a place is t itself.
class Route {
public:
  /// Throws unless the request's points suit a model with this many inputs.
  Route(const approx_segment_request &request, int64_t inputs);

  int64_t queries() const;
  int64_t legs() const { return legCount; }
  Span whole() const { return {0, static_cast<double>(legCount) * legLength}; }

  /// Whether none of its points can be a rounded decimal.
  bool isExact() const;

  /// Appends the parts of a stretch that lie on one leg each.
  void cut(Span stretch, Spans &parts) const;

  /// Writes the two ends of the stretch's leg, and returns the stretch as shares of that leg.
  Span writeLeg(int64_t query, Span stretch, std::span<double> from, std::span<double> to) const;

  /// Rounds as it may.
  void writePoint(int64_t query, double t, std::span<double> point) const;
  Span aboutT(Span places) const { return {places.begin / whole().end, places.end / whole().end}; }

  /// The set only shrinks, and its normal form and the route's two ends are kept.
  void toT(Spans &places) const;

private:
  int64_t legAt(double place) const;
  void writeEnd(int64_t query, int64_t waypoint, std::span<double> into) const;

  const approx_segment_request &request;
  int64_t legCount = 1;
  double legLength = 1;
};

} // namespace approx::runtime
