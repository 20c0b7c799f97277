#pragma once

#include "Emitter.h"

namespace approx::importer {

/// The sum or the mean over `axes`, each of which is left with size 1.
Tensor reduceAxes(Emitter &emit, const Tensor &x, llvm::ArrayRef<int64_t> axes, bool averages);

} // namespace approx::importer
