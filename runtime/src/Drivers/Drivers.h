// A driver checks a request, runs programs on a device, and delivers results in query order.
#pragma once

#include "Verifier.h"

#include <functional>

namespace approx::runtime {

template <typename Result>
using Deliver = std::function<void(const Result &)>;

template <typename Request, typename Result>
using Driver = void(approx_verifier &, const Request &, const approx_options &,
                    const Deliver<Result> &);

Driver<approx_array, approx_eval_result> driveEval;
Driver<approx_segment_request, approx_segment_result> driveSegment;

inline const approx_program &evalProgram(const approx_verifier &verifier) {
  return verifier.program("eval", verifier.module.input_size, verifier.module.output_size);
}

} // namespace approx::runtime
