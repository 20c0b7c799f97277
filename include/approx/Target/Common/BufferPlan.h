// Where a program's buffers lie in a query's workspace. Dead buffers give up their place.
#pragma once

#include "approx/Dialect/Kernel/Kernel.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace approx {

/// Each buffer has a part whose size is known now, at an offset in the *fixed* area. Listed rows
/// also take a range of the *arena*, the memory that is left at run time, and a numbered *slot*
/// records that range. Lists share both with the rows that their kernel gives, and a routine's
/// arguments and results share them with those of its calls.
///
/// A routine does not know its callers' live slots. So rows that outlast a call or a round are
/// *kept*: slot `kKept` records one range around them all, until `kernel.clear` empties it.
class BufferPlan {
public:
  /// `fixedBytes` is asked about each plane and rows value.
  BufferPlan(mlir::func::FuncOp program, llvm::function_ref<int64_t(mlir::Value)> fixedBytes);

  /// A multiple of 64.
  int64_t offset(mlir::Value buffer) const { return offsets.at(ownerOf(buffer)); }
  int64_t slot(mlir::Value buffer) const { return slots.at(ownerOf(buffer)); }

  static constexpr int64_t kKept = 0;

  /// For the kernel that gives `buffer` its range: how many other slots are live, those slots, and
  /// a slot to widen around the new range.
  llvm::ArrayRef<int64_t> liveSlots(mlir::Value buffer) const {
    return neighbours.at(ownerOf(buffer));
  }

  int64_t fixedSize() const { return fixedEnd; }
  int64_t slotCount() const { return slotEnd; }

  /// `buffer` itself, or for lists the rows that they belong to.
  static mlir::Value ownerOf(mlir::Value buffer);

private:
  class Planner;

  llvm::DenseMap<mlir::Value, int64_t> offsets;
  llvm::DenseMap<mlir::Value, int64_t> slots;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<int64_t>> neighbours;
  int64_t fixedEnd = 0;
  int64_t slotEnd = 0;
};

} // namespace approx
