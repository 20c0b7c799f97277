// The programs of each analysis, with records as runtime/include/approx/module.h lays them out.
#pragma once

#include "Network.h"

#include <mlir/IR/IRMapping.h>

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

/// Sends `input` through the layers, and returns what stands for each of the network's values.
template <typename Domain>
mlir::IRMapping runForward(mlir::OpBuilder &builder, const Network &network, mlir::Value input) {
  mlir::IRMapping values;
  values.map(network.input, input);
  for (mlir::Operation *layer : network.layers) {
    const llvm::SmallVector<mlir::Value> inputs = llvm::map_to_vector(
        layer->getOperands(), [&](mlir::Value operand) { return values.lookup(operand); });
    values.map(layer->getResult(0),
               applyLayer(builder, layer, abstractType<Domain>(layer->getResult(0)), inputs));
  }
  return values;
}

void addEvaluation(const Network &network, const llvm::Twine &name);
void addEval(const Network &network);
void addGradient(const Network &network);
void addSegment(const Network &network);
void addBounds(const Network &network);
/// Needs `--net-differentiate` to have run.
void addJacobian(const Network &network);

} // namespace approx
