#pragma once

#include "Emitter.h"

namespace approx::importer {

/// Along the last axis.
Tensor softmax(Emitter &emit, const Tensor &logits);

} // namespace approx::importer
