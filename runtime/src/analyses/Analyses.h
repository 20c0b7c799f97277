// A driver checks a request, runs programs on a device, and delivers results in query order.
#pragma once

#include "Verifier.h"
#include "exec/Batch.h"

#include <functional>

namespace approx::runtime {

template <typename Result>
using Deliver = std::function<void(const Result &)>;

template <typename Request, typename Result>
using Driver = void(approx_verifier &, const Request &, const approx_options &,
                    const Deliver<Result> &);

Driver<approx_array, approx_eval_result> driveEval;
Driver<approx_segment_request, approx_segment_result> driveSegment;
Driver<approx_bounds_request, approx_bounds_result> driveBounds;
Driver<approx_jacobian_request, approx_jacobian_result> driveJacobian;
Driver<approx_lipschitz_request, approx_lipschitz_result> driveLipschitz;
Driver<approx_radius_request, approx_radius_result> driveRadius;
Driver<approx_verify_request, approx_verify_result> driveVerify;

inline const approx_program &evalProgram(const approx_verifier &verifier) {
  return verifier.program("eval", verifier.module.input_size, verifier.module.output_size);
}

inline const approx_program &gradientProgram(const approx_verifier &verifier) {
  const int64_t size = verifier.module.input_size + verifier.module.output_size;
  return verifier.program("gradient", size, size);
}

/// As `driveEval`, with any program that takes a point and makes no rows.
void evaluateWith(const approx_program &program, approx_verifier &verifier,
                  const approx_array &inputs, const approx_options &options,
                  const Deliver<approx_eval_result> &deliver);

/// The largest output of a point that "eval" was run on. It is -1 if the call was stopped first,
/// and then nothing more runs, so no label is needed.
int64_t predictedLabel(const Batch &points, int64_t index);

} // namespace approx::runtime
