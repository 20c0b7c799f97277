// The answer to one query.
#pragma once

#include "analyses/probability/Likeliest.h"
#include "analyses/probability/Map.h"
#include "spec/ProbabilityProblem.h"

#include <functional>

namespace approx::runtime::probability {

struct Estimate {
  approx_result common{};
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<ProvedBox> violations;
  std::vector<ProvedBox> matches; ///< Only of a spec.
  std::vector<Map> maps;          ///< For the first events, if a report will draw them.
  int64_t label = -1;
  int64_t runs = 0;
  double confidence = 1;
};

/// The label that the request gives each of these queries, or that is predicted for it, or -1.
std::vector<int64_t> labelsOf(approx_verifier &verifier, const ProbabilityProblem &problem,
                              int64_t first, int64_t end, const approx_options &options);

using DeliverEstimate = std::function<void(Estimate &)>;

/// The ways to prove a problem's answers. The first is for queries with at most one axis.
void followLines(approx_verifier &verifier, const ProbabilityProblem &problem,
                 const approx_options &options, const DeliverEstimate &deliver);
void weighBoxes(approx_verifier &verifier, const ProbabilityProblem &problem,
                const approx_options &options, const DeliverEstimate &deliver);

} // namespace approx::runtime::probability
