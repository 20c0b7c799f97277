// The statistical baseline: evaluates the network at random points. It proves nothing.
#pragma once

#include "analyses/segment/Answer.h"
#include "spec/SegmentProblem.h"

namespace approx::runtime {

void sample(approx_verifier &verifier, const SegmentProblem &problem, const approx_options &options,
            const DeliverAnswer &deliver);

} // namespace approx::runtime
