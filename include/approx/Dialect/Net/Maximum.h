// Finds the sums a + relu(b - a), which is how the importer writes max(a, b). As a sum, its box
// would count the width of a twice and add that of b.
#pragma once

#include "approx/Dialect/Net/Net.h"

#include <optional>

namespace approx::net {

/// A sum of terms that only copy neurons.
struct Copies {
  llvm::SmallVector<mlir::Value> inputs;
  mlir::ArrayAttr terms;
};

/// The a and b of which each neuron of `op` is exactly the greater, if there are such.
std::optional<std::array<Copies, 2>> asMaximum(LinearOp op);

} // namespace approx::net
