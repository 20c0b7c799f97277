// Functions of variables that jump. A truth value is 0 or 1.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// Whether a > b, and whether a is not b. At least one is a variable.
Tensor isGreater(Emitter &emit, const Tensor &a, const Tensor &b);
Tensor isUnequal(Emitter &emit, const Tensor &a, const Tensor &b);

Tensor isFalse(Emitter &emit, const Tensor &truth);

/// `a` where the variable `truth` holds, and `b` elsewhere.
Tensor chosenBy(Emitter &emit, const Tensor &truth, const Tensor &a, const Tensor &b);

/// A variable as another type. One of the two types is not a float.
Tensor convertedInSteps(Emitter &emit, const Tensor &x, ElementType type);

} // namespace approx::importer
