// Matrix products, for the operators that contain one.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// a b + bias, where `bias` is constant. Axes before the last two are broadcast.
Tensor product(Emitter &emit, const Tensor &a, const Tensor &b,
               const Tensor &bias = Tensor::scalar({}));

} // namespace approx::importer
