// Looks for a point of a region at which the Jacobian's norm is large. It has no error bound, so a
// caller confirms the norm. The point is in the region, or is the nearest float64 to one that is.
#pragma once

#include "search/Attack.h"
#include "spec/JacobianQuery.h"

namespace approx::runtime {

/// The query's bounds say which rows to try first.
std::vector<double> findSteepest(Attack &attack, const JacobianQuery &query, int32_t norm);

} // namespace approx::runtime
