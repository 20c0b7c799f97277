// The method `complete`. Each analysis first bounds all queries in batches, and then puts what is
// left open to the search.
#pragma once

#include "analyses/Analyses.h"

namespace approx::runtime {

/// These take requests that have been checked, of that many queries.
template <typename Request, typename Result>
using Completion = void(approx_verifier &, const Request &, int64_t queries, const approx_options &,
                        const Deliver<Result> &);

/// `bounds` with no label: the least and the most of each output or row.
Completion<approx_bounds_request, approx_bounds_batch> findExtrema;

/// `bounds` with a label: a proof that it wins, or a counterexample.
Completion<approx_bounds_request, approx_bounds_batch> decideLabels;

Completion<approx_radius_request, approx_radius_result> findTrueRadii;

} // namespace approx::runtime
