// Bounds on the norms of all matrices within some intervals, rounding included.
#pragma once

#include "numeric/Intervals.h"
#include "numeric/Norm.h"

namespace approx::runtime {

/// At least a row's length in an approx_norm. `sum` is a known bound on its l1 length.
double rowNormUp(const Intervals &matrix, int64_t row, int32_t norm, double sum);

// The next two give up once the call is overdue.

/// At least the operator norm, with that approx_norm on both sides. `sums` has one for each row.
double normUp(const Intervals &matrix, int32_t norm, std::span<const double> sums);

/// At most that norm, and finite.
double normDown(const Intervals &matrix, int32_t norm);

} // namespace approx::runtime
