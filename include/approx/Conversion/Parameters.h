// Separates a network's structure from its weights.
#pragma once

#include <mlir/IR/BuiltinOps.h>

#include <vector>

namespace approx {

class Parameters {
public:
  /// Replaces the tables of floats in a laid-out module by `#weights.parameter`s, and drops its
  /// names and locations. Tables that only copy, add and subtract neurons are structure, and stay.
  static Parameters takeFrom(mlir::ModuleOp module);

  /// The numbers that a stored table of that module's programs stands for.
  mlir::ElementsAttr valueOf(mlir::ElementsAttr table) const;

private:
  std::vector<mlir::ElementsAttr> values;
};

} // namespace approx
