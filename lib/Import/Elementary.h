// Activations of constants, as in `x * exp(log_scale)`. Folding them keeps such a product linear.
#pragma once

#include "Real.h"

#include <llvm/ADT/StringRef.h>

namespace approx::importer {

using RealFunction = Real (*)(Real);

/// The activation of this name on reals, or null if it is not folded.
RealFunction foldingOf(llvm::StringRef activation);

Real exponential(Real x);
/// Refuses a number that may not be positive.
Real logarithm(Real x);
/// Only a small whole exponent takes a negative base.
Real raised(Real base, Real exponent);

} // namespace approx::importer
