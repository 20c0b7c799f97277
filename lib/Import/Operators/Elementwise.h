// Maxima and products of tensors, element by element. All broadcast their operands.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// The one exact value that all elements have, if `x` is such a constant.
std::optional<double> uniformValue(const Tensor &x);

/// The tensor that `function` was applied to, if that is how `x` was made.
std::optional<Tensor> argumentOf(const Tensor &x, llvm::StringRef function);

/// Whether two tensors are visibly equal.
bool isSame(const Tensor &a, const Tensor &b);

Tensor scaledBy(Emitter &emit, const Tensor &x, Real factor);
Tensor negated(Emitter &emit, const Tensor &x);

/// A limit may be infinite. Crossed limits give `high`.
Tensor clipped(Emitter &emit, const Tensor &x, double low, double high);

/// An operand may be infinite if it has a `uniformValue`.
Tensor maximum(Emitter &emit, const Tensor &a, const Tensor &b);
Tensor minimum(Emitter &emit, const Tensor &a, const Tensor &b);

Tensor multiplied(Emitter &emit, const Tensor &a, const Tensor &b);

} // namespace approx::importer
