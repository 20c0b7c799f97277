#pragma once

#include "Emitter.h"

namespace approx::importer {

/// The one value that a monotone function has over all that `x` may be. Refuses any other case.
Real agreed(Real x, llvm::function_ref<double(double)> function);

/// `x` as another type, rounded if that cannot hold all that its own can. `feedsArithmetic` says
/// that something other than a cast reads the result.
Tensor converted(Emitter &emit, const Tensor &x, ElementType type, bool feedsArithmetic);

} // namespace approx::importer
