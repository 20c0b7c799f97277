// The two analyses of derivatives, for requests whose regions have been checked.
#pragma once

#include "analyses/Analyses.h"

namespace approx::runtime {

/// Whether it has an infinite radius, as only that of a global constant does.
bool isUnbounded(const approx_region &region);

/// These two draw no report. The second reads the region even if the request is global.
void boundJacobians(approx_verifier &verifier, const approx_jacobian_request &request,
                    int64_t queries, const approx_options &options,
                    const Deliver<approx_jacobian_result> &deliver);
void boundConstants(approx_verifier &verifier, const approx_lipschitz_request &request,
                    int64_t queries, const approx_options &options,
                    const Deliver<approx_lipschitz_result> &deliver);

} // namespace approx::runtime
