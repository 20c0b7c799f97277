// Facts about a program that do not depend on the target.
#pragma once

#include "approx/Dialect/Kernel/Kernel.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace approx {

/// The fields of `approx_program` with the same names, and two more.
struct ProgramFacts {
  std::string name;
  int64_t argumentSize = 0;
  int64_t resultSize = 0;
  int64_t work = 0;
  int64_t kernels = 0;
  /// Rows to allow for in the smallest workspace: the events that say how outputs begin.
  int64_t leastKeys = 0;
  /// For each row.
  int64_t tallies = 0;

  /// Fails, with a diagnostic, unless `program` is as `--kernel-list-rows` leaves it.
  static mlir::FailureOr<ProgramFacts> of(mlir::func::FuncOp program);
};

/// Kernels with equal `words` do the same to their `buffers` with their `tables`, taken in order,
/// so one function serves them all. Of a table whose numbers are not known yet, only the type
/// counts.
struct KernelSignature {
  KernelSignature() = default;
  explicit KernelSignature(mlir::Operation *kernel);

  llvm::SmallVector<uintptr_t, 0> words;
  llvm::SmallVector<mlir::Value> buffers;
  llvm::SmallVector<mlir::ElementsAttr> tables; ///< Terms' matrices, and what bodies look up.

  int64_t placeOf(mlir::Value buffer) const;
  int64_t placeOf(mlir::ElementsAttr table) const;

private:
  void add(const void *identity) { words.push_back(reinterpret_cast<uintptr_t>(identity)); }
  void addBuffer(mlir::Value value);
  void addTable(mlir::ElementsAttr table);
  void addAttributes(mlir::Operation *op);
};

/// A name for a kernel's function that says what it does, such as `contract_256x32`.
std::string kernelName(mlir::Operation *kernel);

} // namespace approx
