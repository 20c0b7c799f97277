#pragma once

#include "Emitter.h"

namespace approx::importer {

/// Along the last axis.
Tensor softmax(Emitter &emit, const Tensor &logits);

/// Keeps the axis, with size 1.
Tensor logSumExp(Emitter &emit, const Tensor &x, int64_t axis);

} // namespace approx::importer
