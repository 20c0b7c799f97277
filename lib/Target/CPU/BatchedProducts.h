// The matrix products of a batched program, where a vector holds one neuron of all the queries.
#pragma once

#include "Products.h"

namespace approx::cpu {

struct BatchedSum {
  bool isAbsolute;
  int64_t batch;
  bool addsToEarlier;
  kernel::Summing order;
  /// Whether the matrices are a plane, in which each weight is a vector too.
  bool isIndexed;
};

/// Sums a plane times the matrices over some edges, into [channel][query]:
/// (edges, first edge, end of edges, matrices, sums, plane, lists of live channels).
mlir::LLVM::LLVMFuncOp batchedProduct(Code &code, const Product &product, const BatchedSum &sum);

} // namespace approx::cpu
