// Activations that exporters spell as a value times a gate on that value.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// `x * gate` as one scaled activation, where that is exact. Both are variables.
std::optional<Tensor> asGatedActivation(Emitter &emit, const Tensor &x, const Tensor &gate);

} // namespace approx::importer
