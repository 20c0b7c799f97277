// A request for probabilities that has been checked.
#pragma once

#include "spec/Events.h"
#include "spec/RandomInput.h"

namespace approx::runtime {

/// On the command line and in Python. A requirement needs more digits than a table does.
inline double defaultWidth(const approx_probability_request &request) {
  const double nearer = std::min(request.required, 1 - request.required);
  return request.sampling != 0   ? 0.002
         : request.required == 0 ? 1e-3
                                 : std::min(1e-6, nearer > 0 ? nearer / 100 : 1);
}

/// How many queries its arrays make.
int64_t queriesOf(const approx_probability_request &request);

struct ProbabilityProblem : Events {
  /// Throws unless the request is sensible and suits the module.
  ProbabilityProblem(const approx_probability_request &request, const approx_module &module);

  bool isNormal() const { return request.sigma.columns != 0; }
  RandomInput inputOf(int64_t query) const;

  /// Whether some input may break the spec's constraints on inputs.
  bool leavesBox(const RandomInput &input) const;

  /// What these bounds say of the request's requirement. Nothing if it has none.
  approx_truth verdictOn(std::span<const double> lower, std::span<const double> upper) const;

  const approx_probability_request &request;
  const int64_t queries;
  const int64_t coordinates;
  int64_t mostAxes = 0; ///< Of any query.
  /// How far a normal t is followed, or 0. What lies beyond is a small part of the width.
  double reach = 0;

private:
  void checkArrays() const;
  Coordinate coordinateOf(int64_t query, int64_t k) const;

  std::vector<double> directions;
  std::vector<Coordinate> ofSpec; ///< If the request gives no box.
};

} // namespace approx::runtime
