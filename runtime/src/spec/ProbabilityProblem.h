// A request for probabilities that has been checked.
#pragma once

#include "spec/Events.h"
#include "spec/RandomInput.h"

namespace approx::runtime {

/// On the command line and in Python. A requirement is worth more digits than a table is.
inline double defaultWidth(const approx_probability_request &request) {
  return request.sampling != 0 ? 0.002 : request.required > 0 ? 1e-6 : 1e-3;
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

  /// Whether these bounds settle what the request requires.
  bool decides(std::span<const double> lower, std::span<const double> upper) const;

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
