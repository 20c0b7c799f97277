// Finds norms, and divisions by them, in the ops that have been emitted. Their ranges are known
// whatever the input, and no relaxation would find them.
#pragma once

#include "Tensor.h"

#include <optional>

namespace approx::importer {

/// If `value` adds up squares or absolute values with weights and biases that are not negative: a
/// number that it is never below.
std::optional<double> floorOfSizes(mlir::Value value);

/// If each element of `factor` divides by a norm that includes the element of `x` that it is
/// broadcast with: a number that the size of their product never exceeds.
std::optional<double> limitOfQuotient(const Tensor &x, const Tensor &factor);

} // namespace approx::importer
