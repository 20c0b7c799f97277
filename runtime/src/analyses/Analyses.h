// An analysis checks a request, runs programs on a device, and delivers results in query order.
#pragma once

#include "exec/Programs.h"

#include <functional>

namespace approx::runtime {

/// For a request whose `tolerance` is 0.
constexpr double kDefaultTolerance = 1e-3;

template <typename Result>
using Deliver = std::function<void(const Result &)>;

template <typename Request, typename Result>
using Analysis = void(approx_verifier &, const Request &, const approx_options &,
                      const Deliver<Result> &);

Analysis<approx_array, approx_eval_batch> driveEval;
Analysis<approx_segment_request, approx_segment_result> driveSegment;
Analysis<approx_probability_request, approx_probability_result> driveProbability;
Analysis<approx_bounds_request, approx_bounds_batch> driveBounds;
Analysis<approx_jacobian_request, approx_jacobian_result> driveJacobian;
Analysis<approx_lipschitz_request, approx_lipschitz_result> driveLipschitz;
Analysis<approx_radius_request, approx_radius_result> driveRadius;
Analysis<approx_verify_request, approx_verify_result> driveVerify;

/// As `driveEval`, with any program that takes a PointRecord.
void evaluateWith(const Program &program, approx_verifier &verifier, const approx_array &inputs,
                  const approx_options &options, const Deliver<approx_eval_batch> &deliver);

/// These two are for regions that have been checked, and draw no report. The second reads the
/// region even if the request is global.
void boundJacobians(approx_verifier &verifier, const approx_jacobian_request &request,
                    int64_t queries, const approx_options &options,
                    const Deliver<approx_jacobian_result> &deliver);
void boundConstants(approx_verifier &verifier, const approx_lipschitz_request &request,
                    int64_t queries, const approx_options &options,
                    const Deliver<approx_lipschitz_result> &deliver);

} // namespace approx::runtime
