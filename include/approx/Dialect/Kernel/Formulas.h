// The rules of Relaxation.h, for use in a body. For a curved activation each builds one
// `kernel.formula`, so that another layer adds few ops.
#pragma once

#include "approx/Activations/Relaxation.h"

namespace approx::formula {

Interval imageOf(const Activation &f, Interval x);
Interval slopesOf(const Activation &f, Interval x);
Band bandAround(const Activation &f, Interval x);
Relaxation linesAround(const Activation &f, Interval x);
Expr evaluate(const Activation &f, Expr x);
/// About a derivative at `x`.
Expr slopeAt(const Activation &f, Expr x);

/// Replaces each formula in a kernel by its code.
void expandAllIn(mlir::Operation *kernel);

} // namespace approx::formula
