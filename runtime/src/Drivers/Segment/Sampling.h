// The statistical baseline: evaluates the network at random points. It proves nothing.
#pragma once

#include "Drivers/Segment/Answer.h"
#include "Drivers/Segment/Question.h"

namespace approx::runtime {

void sample(approx_verifier &verifier, const SegmentQuestion &question,
            const approx_options &options, const DeliverAnswer &deliver);

} // namespace approx::runtime
