// Copies a body, with a vector in place of each scalar. A schedule says what the lanes are.
#pragma once

#include "Kernel.h"

#include <mlir/IR/IRMapping.h>

namespace approx::cpu {

class VectorBody {
public:
  VectorBody(Kernel &k, kernel::Loop loop, int64_t lanes)
      : k(k), loop(loop), grid(loop.grid()), lanes(lanes) {}
  virtual ~VectorBody() = default;

  /// Runs the body on these sums, and stores what it yields.
  void run(llvm::ArrayRef<Expr> sums);

protected:
  /// Of the vector in a plane.
  virtual Pointer placeIn(mlir::Value plane) = 0;
  virtual Expr lookUp(kernel::LookupOp op) = 0;
  /// The ops that touch rows or tallies.
  virtual Exprs copyOwn(mlir::Operation &op) = 0;

  /// How many of the first lanes are not padding.
  virtual Expr realLanes() = 0;
  /// Of a lane in a field, from where the batch's first query begins. `order` may be null.
  virtual Expr placeOf(Expr lane, const FieldBuffer &buffer, Pointer order) = 0;
  /// Each lane's number from `start` on. A lane that is padding may get any lane's.
  virtual Expr gather(Pointer start, const FieldBuffer &buffer, Pointer order) = 0;
  /// Of the first lane in an order.
  virtual Expr neuron() = 0;

  /// Returns what the block yields.
  Exprs copy(mlir::Block &block, llvm::ArrayRef<Expr> arguments);
  Expr mapped(mlir::Value scalar) { return {k.builder, values.lookup(scalar)}; }
  Exprs mapped(mlir::ValueRange scalars);
  Expr isReal();
  /// A stack slot from which single lanes can be read.
  Pointer spill(Expr value);
  /// `placeOf` for every lane in turn.
  Expr gatherEach(Pointer start, const FieldBuffer &buffer, Pointer order);

  Kernel &k;
  kernel::Loop loop;
  const Grid grid;
  const int64_t lanes;

private:
  Exprs copy(mlir::Operation &op);
  Expr constant(mlir::arith::ConstantOp op);
  Exprs set(kernel::SetOp op);
  Exprs where(kernel::WhereOp op);
  Expr read(kernel::ReadOp op);
  Exprs write(kernel::WriteOp op);
  Pointer orderOf(mlir::ElementsAttr order);

  /// Calls `visit(lane, place)` for each lane that is in effect and whose row exists.
  template <typename Op>
  void forEachPlace(Op op, llvm::function_ref<void(Expr, Pointer)> visit);

  mlir::IRMapping values;
  std::optional<Expr> condition; ///< Of the `kernel.where` that is being copied.
};

} // namespace approx::cpu
