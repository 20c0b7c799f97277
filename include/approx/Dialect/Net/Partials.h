// Every layer that mixes neurons, as linear terms. For a product or a log-sum-exp those are its
// partial derivatives: indexed terms, whose weights depend on the query.
#pragma once

#include "approx/Dialect/Net/Net.h"

namespace approx::net {

/// Whether its terms index its partial derivatives. A product's term for one factor indexes the
/// other factor, and that of a log-sum-exp indexes the softmax of its scores.
inline bool hasPartials(mlir::Operation *layer) { return llvm::isa<ProductOp, LogSumExpOp>(layer); }

/// Whether each query has weights of its own for it. Each term of a difference indexes one weight
/// for each neuron.
inline bool isLinearised(mlir::Operation *layer) {
  return hasPartials(layer) || llvm::isa<DifferenceOp>(layer);
}

inline bool hasTerms(mlir::Operation *layer) {
  return llvm::isa<LinearOp, LogSoftmaxOp>(layer) || isLinearised(layer);
}

/// One for each operand of a layer that `hasTerms`.
mlir::ArrayAttr termsOf(mlir::Operation *layer);

/// Which neurons of this operand each neuron of a layer that `hasPartials` reads.
mlir::ElementsAttr tableOf(mlir::OpOperand &use);

/// Whether it is a product with one pair for each neuron.
bool isElementwiseProduct(mlir::Operation *layer);

/// The term that gives each neuron of such a product its factor from this operand.
TermAttr factorsFrom(mlir::OpOperand &use);

/// The tables of a `net.product` that multiplies by an indexed term: the inputs, then the weights.
std::array<mlir::ElementsAttr, 2> pairsOf(TermAttr term, Shape input, Shape output);

/// For each score, its row in `groups`.
std::vector<int32_t> groupOfEach(mlir::ElementsAttr groups);

} // namespace approx::net
