// What the emitter notes on its ops about an engine's rounding, until `addErrorsOfSums` reads it.
#pragma once

#include "Tensor.h"

#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Operation.h>

namespace approx::importer {

/// Says which node an op is part of. An engine may fuse all the sums of one node.
void markNode(mlir::Operation *op, int64_t node);

/// Says that an engine computes this linear op or product in `type`. The bias is a sum of so many
/// `constants`, whose sizes add up to the table `sizes`, which may be null.
void markRounded(mlir::Operation *op, ElementType type, int64_t constants = 0,
                 mlir::ElementsAttr sizes = {});

struct Marks {
  explicit Marks(mlir::Operation *op);

  int64_t node; ///< Negative if there is none.
  std::optional<ElementType> type;
  int64_t constants;
  mlir::ElementsAttr sizes;
};

void removeMarks(mlir::Operation *op);

} // namespace approx::importer
