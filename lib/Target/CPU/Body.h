#pragma once

#include "Kernel.h"

namespace approx::cpu {

/// What a body shares with the rest of its kernel.
struct RowState {
  Expr sites;
  Expr channels;
  Expr stride;
  KeyTable keys;
  Variable keyCount;
  /// The kernel's own rows, and those that it peeks at or pokes.
  Rows rows;
  llvm::DenseMap<mlir::Value, Rows> others;
  /// The places of the rows that scans visit.
  Expr firstRow = {};
  Expr endOfRows = {};
};

/// Runs the body of `loop` on the vector of a site's channels that begins at `channel`.
void emitBody(Kernel &k, kernel::Loop loop, const RowState &state, Expr site, Expr query,
              Expr channel);

} // namespace approx::cpu
