// A laid-out network, as the analyses read it.
#pragma once

#include "approx/Dialect/Approx/Approx.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace approx {

struct Network {
  mlir::func::FuncOp function;
  /// The values that the layers read and make, inside any reorders.
  mlir::Value input;
  mlir::Value output;
  /// For each neuron of those, its index among the user's flat inputs or outputs.
  mlir::ElementsAttr inputOrder;
  mlir::ElementsAttr outputOrder;
  llvm::SmallVector<mlir::Operation *> layers;

  static mlir::FailureOr<Network> of(mlir::func::FuncOp function);

  int64_t inputSize() const { return inputOrder.getNumElements(); }
  int64_t outputSize() const { return outputOrder.getNumElements(); }

  /// The JSON that `approx_module::description` holds.
  std::string describe() const;
};

} // namespace approx
