// The domains that go forward through `approx.linear` and `approx.activate`.
#pragma once

#include "approx/Domains/Domains.h"

namespace approx {

struct ActivationLayer {
  net::ActivationAttr function;
  bool isAlwaysDefined; ///< As `Neuronwise::activation` takes it.
};

/// Each rule gets what the op's operands were lowered to.
struct ForwardDomain {
  /// The domain whose values have this type, which must be an `Approx_Forward`.
  static const ForwardDomain &of(mlir::Type type);

  mlir::TypeID type;
  Buffers (*linear)(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs);
  Buffers (*activate)(Builder &builder, ActivationLayer layer, llvm::ArrayRef<Buffers> inputs);
};

} // namespace approx
