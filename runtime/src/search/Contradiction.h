// Exact arithmetic on constraints, for what no bound with a rounding error can show.
#pragma once

#include "search/Subproblem.h"

namespace approx::runtime::verify {

/// Whether some of a case's constraints have a weighted sum in which all terms cancel and that is
/// false, as for a > b and b > a. It tries only where bounds could miss that: if a constraint is
/// strict, or the box is unbounded.
bool contradictsItself(const Problem &problem, const OpenCase &open, const Box &box);

/// As `Problem::isTrueOn`, for a linear constraint whose decimals must not be rounded.
bool isExactlyTrueOn(const Problem &problem, int32_t constraint, const Box &inputs,
                     const Box &outputs);

/// Whether two constraints are known to say that one and the same sum is zero.
bool formEquality(const Problem &problem, int32_t first, int32_t second);

} // namespace approx::runtime::verify
