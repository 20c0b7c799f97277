// Reading elements at positions that depend on the model's input.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// What `Gather` gives for such indices.
Tensor gatheredAt(Emitter &emit, const Tensor &x, const Tensor &indices, int64_t axis);

} // namespace approx::importer
