// Activations that exporters spell as a value times a gate on that value.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// `x * gate` as one scaled activation, where that is exact. Both are variables.
std::optional<Tensor> asGatedActivation(Emitter &emit, const Tensor &x, const Tensor &gate);

/// f(other), if the variable `y` is visibly f(x) for a function f of one number with f(0) = 0.
std::optional<Tensor> reapplied(Emitter &emit, const Tensor &y, const Tensor &x,
                                const Tensor &other);

} // namespace approx::importer
