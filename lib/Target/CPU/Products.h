// The matrix products of a contraction. Each is a function of its own, specialised to its sizes
// and shared by every layer, domain and direction that has those sizes.
#pragma once

#include "Kernel.h"

namespace approx::cpu {

struct Product {
  Grid input;
  Grid output;
  bool isDiagonal;
  /// The type of the weights in memory, where a matrix is [input channel][output stride].
  mlir::Type stored;
  /// Whether to look for input channels that are zero, and skip them.
  bool skipsZeros;
};

/// Adds `count` rows times `matrix` to the rows of `result` that `position` gives for their
/// identities: (entries, identities, masks, count, matrix, result, position).
mlir::LLVM::LLVMFuncOp rowProduct(Code &code, const Product &product);

struct PlaneSums {
  llvm::ArrayRef<bool> absolute;
  int64_t batch;
  bool addsToEarlier;
  bool sumsEdgesApart;
};

/// Sums the planes times the matrices over some edges, into [query][sum][stride]:
/// (edges, first edge, end of edges, matrices, sums, queries, planes...).
mlir::LLVM::LLVMFuncOp planeProduct(Code &code, const Product &product, const PlaneSums &sums);

} // namespace approx::cpu
