// Branching on the disjunctions that a case holds.
#pragma once

#include "search/Falsifier.h"

namespace approx::runtime::verify {

/// A case that has taken no alternative yet.
OpenCase openCase(const Problem &problem, int32_t id);

/// The place of the pending disjunction that is furthest from true at a point. Nothing if they all
/// hold there, or if a constraint that bounds already see is further from true.
std::optional<size_t> mostViolated(const Problem &problem, const OpenCase &open, Values input,
                                   Values output);

/// Takes a case out of a subproblem, and gives a subproblem for each half of the alternatives of
/// one of its pending disjunctions. It leaves out one whose box is empty.
std::vector<Subproblem> branchOn(const Problem &problem, Subproblem &subproblem, size_t place,
                                 size_t disjunction);

} // namespace approx::runtime::verify
