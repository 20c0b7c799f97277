// The `kernel` dialect. dialects/Kernel.td describes its ops.
#pragma once

#include "approx/Dialect/Net/Net.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Math/IR/Math.h>

#include "KernelDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "KernelTypes.h.inc"
#define GET_OP_CLASSES
#include "KernelOps.h.inc"

namespace approx::kernel {

/// Attributes of a program's function. The dialect's description has an example.
constexpr llvm::StringLiteral kArguments = "kernel.arguments";
constexpr llvm::StringLiteral kResults = "kernel.results";
constexpr llvm::StringLiteral kBatched = "kernel.batched";

/// An argument or a result of a program, as `approx_field` describes it.
struct Field {
  llvm::StringRef name;
  bool isResult = false;
  int64_t index = 0; ///< Among the arguments, or among the results.
  bool isInteger = false;
  int64_t size = 0; ///< 0 if the type is not one that a field may have.
  bool hasRows = false;
};

/// The program that `op` is, or is in.
mlir::Operation *programOf(mlir::Operation *op);
bool isBatched(mlir::Operation *op);

/// `kind` is kArguments or kResults.
llvm::SmallVector<Field> fieldsOf(mlir::Operation *op, llvm::StringRef kind);
/// Its size is 0 if the program has none of that name.
Field findField(mlir::Operation *op, llvm::StringRef kind, llvm::StringRef name);
/// What the attribute `field` of `op` names.
Field fieldOf(mlir::Operation *op);
/// What the attribute `count` of a load or a repeat names.
Field countOf(mlir::Operation *op);

/// A query fails as if out of memory before it has more rows. Up to here, f32 holds an identity.
constexpr int64_t kMostRows = int64_t{1} << 24;
/// Of planes, in one contraction. More would not fit in a tile.
constexpr size_t kMostSums = 6;
constexpr int64_t kMostTallies = 4;
constexpr int64_t kDeepestRepeat = 4;

/// Whether `op` is, or holds, one of `Ops`.
template <typename... Ops>
bool holds(mlir::Operation *op) {
  return op
      ->walk([](mlir::Operation *inner) {
        return llvm::isa<Ops...>(inner) ? mlir::WalkResult::interrupt()
                                        : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether `op` holds kernels: a repeat, a routine or a `kernel.once`.
inline bool holdsKernels(mlir::Operation *op) { return llvm::isa<RepeatOp, RoutineOp, OnceOp>(op); }

/// Calls `visit` on each op of `block` in order, and on one that holds kernels before those.
void forEachKernel(mlir::Block &block, llvm::function_ref<void(mlir::Operation *)> visit);

/// How many repeats hold `op`.
int64_t repeatDepth(mlir::Operation *op);
/// How many repeats hold the one whose rounds this counts.
int64_t depthOfCounter(mlir::Value counter);

/// What a kernel or a repeat made, of which `value` is another name: for a routine's argument, the
/// operand of one of its calls, and for a result, what was given.
mlir::Value sourceOf(mlir::Value value);

/// The grid of a plane or of rows.
Grid gridOf(mlir::Value buffer);
bool isSparse(mlir::Value buffer);
/// That of the plane that holds an indexed term's matrices.
Grid gridOfMatrices(net::TermAttr term, mlir::Type element);

/// A view of what `kernel.map` and `kernel.contract` have in common. Null for any other op.
class Loop {
public:
  explicit Loop(mlir::Operation *op)
      : op(llvm::isa_and_present<MapOp, ContractOp>(op) ? op : nullptr) {}

  explicit operator bool() const { return op != nullptr; }
  mlir::Operation *operation() const { return op; }

  Grid grid() const;
  mlir::Block &body() const { return op->getRegion(0).front(); }
  mlir::ResultRange planes() const { return op->getResults().drop_back(rows() ? 1 : 0); }
  /// The result that holds rows, or null.
  mlir::Value rows() const;
  bool emits() const { return holds<EmitOp>(op); }

private:
  mlir::Operation *op;
};

/// Whether `rows` can hold listed rows, and whether fresh ones.
bool hasListed(mlir::Value rows);
bool hasFresh(mlir::Value rows);
/// Whether a scan of the kernel that gives `rows` visits every listed entry.
bool isScanned(mlir::Value rows);

/// What a contraction sums from zero, before it adds that to a site's total.
enum class Summing {
  Running, ///< Nothing: there is one sum across all of a site's edges.
  ByEdge,
  ByBlock, ///< Each `kSumBlock` input channels of an edge. Only for a contraction without rows.
};
constexpr int64_t kSumBlock = 64;

/// A `depth` that allows this order.
int64_t depthFor(Summing order, mlir::ArrayAttr terms);
/// The first order that its depth allows, which is the quickest.
Summing summingFor(ContractOp contract);

/// As a share of the sizes of the high parts' products, apart from underflow. It also covers the
/// rounding of one more addition to the low sum.
double compensatedError(int64_t depth);

/// In the product of one plane with the terms.
int64_t multiplyAdds(mlir::ArrayAttr terms);

} // namespace approx::kernel
