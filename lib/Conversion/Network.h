// A laid-out network, as the analyses read it.
#pragma once

#include "approx/Dialect/Approx/Approx.h"
#include "approx/Dialect/Net/Maximum.h"
#include "approx/Dialect/Net/Partials.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace approx {

using Uses = llvm::ArrayRef<mlir::OpOperand *>;

inline bool isNeuronwise(mlir::Operation *layer) {
  return llvm::isa<net::ActivationOp, net::ScaleOp>(layer);
}

/// The term by which a layer reads this operand. An activation's or a scale's is the identity.
mlir::Attribute termOf(mlir::OpOperand *use);

/// Whether some activation inside has levels, whose jumps a search can split.
bool hasLevels(mlir::Operation *root);

struct Network {
  mlir::func::FuncOp function;
  /// The values that the layers read and make, inside any reorders.
  mlir::Value input;
  mlir::Value output;
  /// For each neuron of those, its index among the user's flat inputs or outputs.
  mlir::ElementsAttr inputOrder;
  mlir::ElementsAttr outputOrder;
  llvm::SmallVector<mlir::Operation *> layers;
  /// The layers that are the greater of two values.
  llvm::DenseMap<mlir::Operation *, std::array<net::Copies, 2>> maxima;
  /// A derivative may return a second value, which its last layers make from `output`.
  mlir::Value summary;

  static mlir::FailureOr<Network> of(mlir::func::FuncOp function);

  /// The network of this name in the same module, if there is one.
  std::optional<Network> beside(llvm::StringRef name) const;

  /// How something that flows against the layers, such as a gradient, is carried along.
  struct Flow {
    /// Sums what reaches `value` from its `uses`, each through the transpose of its `termOf`.
    llvm::function_ref<mlir::Value(mlir::Value value, mlir::ValueRange, Uses uses)> sum;
    /// Takes it from a layer's result into the layer. Null ends that path.
    llvm::function_ref<mlir::Value(mlir::Operation *layer, mlir::Value)> enter;
  };

  /// Carries `seed` from the value `from` back, and returns what reaches the input, if anything.
  mlir::Value walkBack(mlir::Value from, mlir::Value seed, const Flow &flow) const;

  /// The terms by which layers read `value`. None if an activation or a scale is its only reader,
  /// since then nothing is summed.
  llvm::SmallVector<mlir::Attribute> readersOf(mlir::Value value) const;

  /// The first activation that has steps, and so no derivative to bound; or null.
  net::ActivationOp firstSteps() const;

  int64_t inputSize() const { return inputOrder.getNumElements(); }
  int64_t outputSize() const { return outputOrder.getNumElements(); }

  /// The JSON that `approx_module::description` holds. `pictures` may be null.
  std::string describe(mlir::ArrayAttr pictures) const;
};

} // namespace approx
