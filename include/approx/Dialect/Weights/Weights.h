// The `weights` dialect. dialects/Weights.td describes its attributes.
#pragma once

#include <mlir/IR/BuiltinAttributeInterfaces.h>
#include <mlir/IR/Dialect.h>

#include "WeightsDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "WeightsAttrs.h.inc"

namespace approx::weights {

/// A table, taken apart. `source` is neither scaled nor transposed, and the factors may be null.
struct Parts {
  explicit Parts(mlir::ElementsAttr table);

  mlir::ElementsAttr source;
  mlir::ElementsAttr rowScales;
  mlir::ElementsAttr columnScales;
  bool isTransposed = false;
};

/// The source itself if both tables of factors are null.
mlir::ElementsAttr scaled(mlir::ElementsAttr source, mlir::ElementsAttr rows,
                          mlir::ElementsAttr columns);

/// Whether its numbers can be read, since no parameter has a part in them.
bool isKnown(mlir::ElementsAttr table);

} // namespace approx::weights
