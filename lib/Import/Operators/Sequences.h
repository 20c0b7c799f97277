// Takes a tensor apart along an axis, and puts one together, for operators that repeat.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// The elements at one position along an axis, without that axis.
Tensor itemOf(Emitter &emit, const Tensor &x, int64_t index, int64_t axis = 0);

/// The items along a new axis. Refuses none, or items of different shapes.
Tensor stacked(Emitter &emit, llvm::ArrayRef<Tensor> items, int64_t axis = 0);

/// The elements at `count` positions along an axis, from `first` on.
Tensor partOf(Emitter &emit, const Tensor &x, int64_t axis, int64_t first, int64_t count,
              int64_t step = 1);

/// The parts one after another along an axis. Refuses parts whose other sizes differ.
Tensor concatenated(Emitter &emit, llvm::ArrayRef<Tensor> parts, int64_t axis);

} // namespace approx::importer
