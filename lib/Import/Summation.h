// The errors of an engine's sums. How many roundings a term can meet depends on the nodes that
// follow it, so the emitter only marks its ops, and the errors are added once the graph is whole.
#pragma once

#include "Tensor.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace approx::importer {

/// Says which node an op is part of. An engine may fuse all the sums of one node.
void markNode(mlir::Operation *op, int64_t node);

/// Says that an engine computes this linear op or product in `type`. The bias is a sum of so many
/// `constants`, whose sizes add up to the table `sizes`, which may be null.
void markRounded(mlir::Operation *op, ElementType type, int64_t constants = 0,
                 mlir::ElementsAttr sizes = {});

/// Replaces the marks by slack and bias radii. Returns the size up to which the values that linear
/// ops read make no sum overflow.
double addErrorsOfSums(mlir::func::FuncOp network);

} // namespace approx::importer
