// What a request is about: the outputs, an objective's rows, or a label's margins.
#pragma once

#include "exec/Programs.h"
#include "spec/Query.h"

#include <functional>

namespace approx::runtime {

class Worker;

class Objective {
public:
  /// Throws unless the request's fields suit the model and that many queries.
  template <typename Request>
  Objective(const approx_verifier &verifier, const Request &request, int64_t queries)
      : kind(request.target), objective(request.objective), labels(request.labels),
        outputs(verifier.module.output_size) {
    check(verifier, queries);
  }

  bool usesLabel() const { return kind == APPROX_TARGET_LABEL || kind == APPROX_TARGET_PREDICTED; }

  /// How many rows a query has, or 0 for the outputs.
  int64_t rows() const;

  /// How many values are bounded.
  int64_t count() const { return rows() > 0 ? rows() : outputs; }

  /// Makes `queries` those of a region's queries from `first` on. They keep their memory.
  void pose(std::span<Query> queries, const approx_region &region, int64_t first,
            Worker &worker) const;

  Program eval; ///< None unless labels are predicted.

private:
  void check(const approx_verifier &verifier, int64_t queries);

  int32_t kind;
  const approx_array &objective;
  const approx_array &labels;
  int64_t outputs;
};

/// An output's name, "row 2" of an objective, or a margin such as "y[0] - y[1]".
std::string rowName(int32_t target, const std::function<std::string(int64_t)> &outputName,
                    int64_t label, int64_t row);

} // namespace approx::runtime
