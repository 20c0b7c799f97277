// Elements that a vast constant has been added to, as a mask of -3.4e38 is. A maximum is
// written as a + f(b - a), in which such an a would swallow b.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// A permutation of `x` that moves the masked elements to the end of each line along `axis`. It is
/// empty if there are none.
Indices masksLast(const Tensor &x, int64_t axis);
Tensor withMasksLast(const Tensor &x, int64_t axis);

/// Whether an element of `x` has a vast constant of this sign.
bool hasMask(const Tensor &x, double sign);
void requireNoMask(const Tensor &x, double sign);

} // namespace approx::importer
