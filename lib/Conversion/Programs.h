// The programs of each analysis, with records as runtime/include/approx/module.h lays them out.
#pragma once

#include "Network.h"

namespace approx {

/// Adds an empty program before the network, and returns a builder inside it.
mlir::ImplicitLocOpBuilder addProgram(const Network &network, const llvm::Twine &name,
                                      int64_t arguments, int64_t results);

/// The type that stands for a network's `value` in a domain.
template <typename Domain>
Domain abstractType(mlir::Value value, mlir::Type element = {}) {
  mlir::MLIRContext *context = value.getContext();
  return Domain::get(
      context, Grid{net::shapeOf(value), element ? element : mlir::Float64Type::get(context)});
}

/// The abstract twin of a network's layer.
mlir::Value applyLayer(mlir::OpBuilder &builder, mlir::Operation *layer, mlir::Type result,
                       mlir::ValueRange inputs);

void addEval(const Network &network);
void addGradient(const Network &network);
void addSegment(const Network &network);
void addBounds(const Network &network);
/// Needs `--net-differentiate` to have run.
void addJacobian(const Network &network);

} // namespace approx
