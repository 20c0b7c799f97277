#pragma once

#include "Emitter.h"

namespace approx::importer {

/// `x` as another type, rounded if that cannot hold all that its own can. `feedsArithmetic` says
/// that something other than a cast reads the result.
Tensor converted(Emitter &emit, const Tensor &x, ElementType type, bool feedsArithmetic);

} // namespace approx::importer
