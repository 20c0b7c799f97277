// How a chain goes through a network's layers, which takes more care if the network is deep.
#pragma once

#include "Programs.h"

namespace approx {

/// It is the network's unfolded twin, if there is one.
class ChainedNetwork : public Network {
public:
  explicit ChainedNetwork(const Network &folded);

  bool isDeep() const { return !deep.empty(); }

  /// One layer, in the precision that it needs.
  mlir::Value apply(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *layer,
                    mlir::ValueRange inputs) const;

  /// `layer` may be null, and adds nothing unless it is an activation.
  mlir::Value coarsened(mlir::ImplicitLocOpBuilder &builder, mlir::Value chain,
                        mlir::Operation *layer, int64_t stage) const;

  /// All layers, through every breakpoint. In a deep network, errors may become symbols.
  mlir::IRMapping follow(mlir::ImplicitLocOpBuilder &builder, mlir::Value input) const;

private:
  /// Whether it pays to find the layer's dead neurons first, and to give them no rows.
  bool skipsDeadNeurons(mlir::Operation *layer) const;
  bool needsBox(mlir::Value value) const;

  llvm::DenseSet<mlir::Operation *> deep;
  llvm::DenseSet<mlir::Operation *> meetings;
};

} // namespace approx
