// The errors of an engine's sums. How many roundings a term can meet depends on the nodes that
// follow it, so the emitter only marks its ops, and the errors are added once the graph is whole.
#pragma once

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace approx::importer {

/// Replaces the `Marks` by slack and bias radii. Returns the size up to which the values that
/// linear ops read make no sum overflow.
double addErrorsOfSums(mlir::func::FuncOp network);

} // namespace approx::importer
