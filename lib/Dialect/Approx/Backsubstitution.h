#pragma once

#include "approx/Dialect/Approx/Approx.h"

namespace approx::abstract {

/// Checks that the steps of a tighten, a bound or an `approx.steps` keep the invariant of forms:
/// none is dropped, and each step's rounding is charged to an offset or to lines.
mlir::LogicalResult verifyBacksubstitution(mlir::Operation *op);

} // namespace approx::abstract
