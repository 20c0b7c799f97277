// Where a network is too deep for float64. A bound on an error is multiplied by |W| at each layer,
// which is about the root of the layer's fan-in times what the error itself is.
#pragma once

#include "approx/Dialect/Net/Net.h"

namespace approx::net {

/// A network may have a twin whose name ends so. It computes the same function, but its scales are
/// not rounded into the weights beside them.
constexpr llvm::StringLiteral kUnfolded = "_unfolded";

/// The layers whose errors need more precision: all but the last few of each long run of linear ops
/// and of activations that are `isStraight`, and the linear ops before it. It goes by sizes alone,
/// so the weights may be unknown.
llvm::DenseSet<mlir::Operation *>
findDeepLayers(mlir::Block &network, llvm::function_ref<bool(ActivationAttr)> isStraight);

} // namespace approx::net
