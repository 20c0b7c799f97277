// A radius that is proved from bounds on derivatives, and what to ask next.
#pragma once

#include "Drivers/Jacobian/JacobianQuestion.h"

#include <optional>

namespace approx::runtime {

/// Its question points into it, so it stays in place.
class SlopeSearch {
public:
  /// `region` holds the centres, the norm and the clip.
  SlopeSearch(const approx_region &region, int64_t query) : region(region) {
    this->region.eps = {&radius, APPROX_FLOAT64, 1, 1, 0};
    question.about.region = &this->region;
    question.about.query = query;
  }
  SlopeSearch(const SlopeSearch &) = delete;
  virtual ~SlopeSearch() = default;

  /// Null when the search is over.
  JacobianQuestion *nextQuestion() {
    const bool isStopped = ending != APPROX_ENDING_DONE && ending != APPROX_ENDING_MEMORY;
    const std::optional<double> next = isStopped ? std::nullopt : nextRadius();
    radius = next.value_or(radius);
    return next ? &question : nullptr;
  }

  /// Call it when that question has been answered.
  void learn() {
    runs += !question.ran.empty();
    provedBy = question.ran.empty() ? provedBy : question.ran;
    ending = question.ending == APPROX_ENDING_DONE ? ending : question.ending;
    absorb();
  }

  /// Negative unless the claim is proved at the centre.
  virtual double proved() const = 0;

  approx_ending ending = APPROX_ENDING_DONE;
  std::string provedBy;
  int64_t runs = 0;

protected:
  /// It may also choose the question's rows.
  virtual std::optional<double> nextRadius() = 0;
  virtual void absorb() = 0;

  approx_region region;
  double radius = 0;
  JacobianQuestion question{{}};
};

} // namespace approx::runtime
