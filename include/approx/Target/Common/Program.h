// Facts about a program that do not depend on the target.
#pragma once

#include "approx/Dialect/Kernel/Kernel.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace approx {

/// The fields of `approx_program` with the same names, and two more.
struct ProgramFacts {
  std::string name;
  llvm::SmallVector<kernel::Field, 0> arguments;
  llvm::SmallVector<kernel::Field, 0> results;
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
  llvm::SmallVector<int64_t>
      offsets; ///< Of its reads and writes, which differ from layer to layer.

  /// For a buffer that a target's code uses, although the kernel does not name it.
  void addBuffer(mlir::Value value);

  int64_t placeOfOffset(mlir::Operation *access) const { return accesses.at(access); }
  int64_t placeOf(mlir::Value buffer) const;
  int64_t placeOf(mlir::ElementsAttr table) const;

private:
  void add(const void *identity) { words.push_back(reinterpret_cast<uintptr_t>(identity)); }
  void addTable(mlir::ElementsAttr table);
  void addField(const kernel::Field &field);
  void addAttributes(mlir::Operation *op);

  llvm::DenseMap<mlir::Operation *, int64_t> accesses;
};

/// A name for a kernel's function that says what it does, such as `contract_256x32`.
std::string kernelName(mlir::Operation *kernel);

} // namespace approx
