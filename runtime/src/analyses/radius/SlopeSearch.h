// A radius that is proved from bounds on derivatives, and what to ask next.
#pragma once

#include "spec/JacobianQuery.h"

#include <optional>

namespace approx::runtime {

/// Its query points into it, so it stays in place.
class SlopeSearch {
public:
  /// `region` holds the centres, the norm and the clip.
  SlopeSearch(const approx_region &region, int64_t index) : region(region) {
    this->region.eps = {&radius, APPROX_FLOAT64, 1, 1, 0};
    query.about.region = &this->region;
    query.about.index = index;
  }
  SlopeSearch(const SlopeSearch &) = delete;
  virtual ~SlopeSearch() = default;

  /// Null when the search is over.
  JacobianQuery *nextQuery() {
    const bool isStopped = status != APPROX_ENDING_DONE && status != APPROX_ENDING_MEMORY;
    const std::optional<double> next = isStopped ? std::nullopt : nextRadius();
    radius = next.value_or(radius);
    return next ? &query : nullptr;
  }

  /// Call it when that query has been answered.
  void learn() {
    runs += !query.ran.empty();
    provedBy = query.ran.empty() ? provedBy : query.ran;
    status = query.status == APPROX_ENDING_DONE ? status : query.status;
    absorb();
  }

  /// Negative unless the claim is proved at the centre.
  virtual double proved() const = 0;

  approx_ending status = APPROX_ENDING_DONE;
  std::string provedBy;
  int64_t runs = 0;

protected:
  /// It may also choose the query's rows.
  virtual std::optional<double> nextRadius() = 0;
  virtual void absorb() = 0;

  approx_region region;
  double radius = 0;
  JacobianQuery query{{}};
};

} // namespace approx::runtime
