// Functions of variables that jump. A truth value is 0 or 1.
#pragma once

#include "Emitter.h"

namespace approx::importer {

void requireTruth(const Tensor &x);

/// Whether a > b, and whether a is not b. At least one is a variable.
Tensor isGreater(Emitter &emit, const Tensor &a, const Tensor &b);
Tensor isUnequal(Emitter &emit, const Tensor &a, const Tensor &b);

Tensor isFalse(Emitter &emit, const Tensor &truth);

/// `a` where the variable `truth` holds, and `b` elsewhere.
Tensor chosenBy(Emitter &emit, const Tensor &truth, const Tensor &a, const Tensor &b);

/// The same for constants.
Tensor steppedBetween(Emitter &emit, const Tensor &truth, const Tensor &a, const Tensor &b);

/// A variable as another type, of which one is not a float. An integer may become a float that is
/// still to be rounded, and then has the type float64.
Tensor convertedInSteps(Emitter &emit, const Tensor &x, ElementType type);

} // namespace approx::importer
