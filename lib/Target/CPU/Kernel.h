// Building the function of one kernel.
#pragma once

#include "Workspace.h"

namespace approx::cpu {

/// What all functions of a module share while they are built.
struct Code {
  mlir::ModuleOp module;
  mlir::SymbolTable functions;
  const Machine &machine;
  ConstantPool &constants;
  /// By a formula's attributes and the type of its numbers.
  llvm::DenseMap<std::pair<mlir::Attribute, mlir::Type>, mlir::LLVM::LLVMFuncOp> formulas{};

  /// Makes `function` part of the module, under a name that is free.
  mlir::LLVM::LLVMFuncOp keep(mlir::LLVM::LLVMFuncOp function);
};

/// A number in the table that a kernel's function is called with.
struct Binding {
  enum class Kind {
    Constant,    ///< `value` is an offset in the constants.
    Table,       ///< `value` is the place of a table in the kernel's signature.
    FieldOffset, ///< `value` is the place of an offset there.
    // `value` is the place of a buffer in the kernel's signature.
    Offset,
    Slot,
    LiveSlots,
  };

  Kind kind;
  int64_t value;
  mlir::Type element{}; ///< This and `stride` say in what form a table is read.
  int64_t stride = 0;
  bool operator==(const Binding &) const = default;
};

/// One field of the batch's queries.
struct FieldBuffer {
  /// `index` counts the call's arguments, and then its results.
  static FieldBuffer at(Pointer frame, Expr index, mlir::Type element);

  Pointer first; ///< Where the numbers of the batch's first query begin.
  Expr stride;
  Expr rows;
};

/// The function takes the frame, a table and the products that it calls. The table says where its
/// `numbers` are, and then where buffers and constants lie. So layers of any size give equal
/// functions, which are shared.
class Kernel : public Emitter {
public:
  Kernel(Code &code, mlir::Operation *op, const KernelSignature &signature, int64_t batch);

  /// Runs `body` unless the query has failed or been stopped.
  void ifRunning(llvm::function_ref<void()> body);
  Pointer stopFlag() const { return {*field(Field::Stop), i32}; }
  /// Call it after work that a stop may have cut short.
  void failIfStopped();
  void fail(int64_t progress) { field(Field::Progress).store(index(progress)); }

  Pointer field(Field name) const { return fieldOf(frame, name); }
  Pointer constant(int64_t offset, mlir::Type element);
  Pointer weights(mlir::ElementsAttr values, mlir::Type element, int64_t stride);
  Expr number(int64_t value);
  Expr queries() { return batch == 1 ? index(1) : *field(Field::Queries); }
  FieldBuffer buffer(const kernel::Field &field);
  Expr offsetOf(mlir::Operation *access);
  Pointer sums(mlir::Type element) const { return (frame.as(i8) + kFrameBytes).as(element); }
  Pointer plane(mlir::Value buffer);
  Expr real(mlir::FloatAttr value);
  void call(mlir::LLVM::LLVMFuncOp product, llvm::ArrayRef<Expr> arguments);
  KeyTable keys();

  /// Where the tables of `buffer` are. That is known before it has a range of the arena.
  Rows tables(mlir::Value buffer);
  /// The tables and the identities.
  Rows lists(mlir::Value buffer);
  Rows rows(mlir::Value buffer);

  /// Where the free end of the arena begins, at the time when `buffer` needs a range.
  Expr arenaTop(mlir::Value buffer) { return liveRange(buffer).second; }
  /// Gives `buffer` a range for `count` rows and runs `body`. If there is none, the query fails.
  void allocate(mlir::Value buffer, Expr count, llvm::function_ref<void()> body);
  void needArena(Expr bytes) {
    field(Field::ArenaPeak).store(max(bytes, *field(Field::ArenaPeak)));
  }

  /// Calls `body(input site, matrix)` for each of the term's edges into `site`.
  void forEachEdge(net::TermAttr term, int64_t sites, Expr site,
                   llvm::function_ref<void(Expr, Expr)> body);

  Code &code;
  const Machine &machine;
  const int64_t batch;
  const Pointer frame;
  llvm::SmallVector<Binding> bindings;
  /// Sizes and the constants of a body, which layers of one shape have in common.
  llvm::SmallVector<int64_t> numbers;
  llvm::SmallVector<mlir::LLVM::LLVMFuncOp> callees;

private:
  Expr bound(Binding binding);
  Expr bound(Binding::Kind kind, mlir::Value buffer);
  Pointer fixed(mlir::Value buffer, mlir::Type element);
  Pointer slot(Expr number) const { return Pointer(*field(Field::Slots), i64) + 2 * number; }
  std::pair<Expr, Expr> liveRange(mlir::Value buffer);

  const KernelSignature &signature;
  Pointer table;
  Pointer numbersTable;
  Exprs boundValues;
  llvm::SmallDenseMap<int64_t, FieldBuffer> buffers;
};

/// Reads the call's stop flag, which stays set once it is.
Expr isRunning(Pointer stop);

/// As `Emitter::loop`, but a stop ends it early. With a null `stop` it is that loop. A round should
/// take hundreds of instructions, so that polling costs nothing.
void loopWhileRunning(Emitter &emitter, Pointer stop, Expr begin, Expr end, int64_t step,
                      llvm::function_ref<void(Expr)> body);

/// Calls `body` with the identity of each row that `site` holds, listed or fresh.
void forEachRow(Kernel &k, const Rows &rows, Expr site, llvm::function_ref<void(Expr)> body);

/// A formula that was not expanded, on each lane of these inputs.
Exprs callFormula(Kernel &k, kernel::FormulaOp op, llvm::ArrayRef<Expr> vectors);

// One function for each skeleton.
void emitLoop(Kernel &k, kernel::Loop loop);
void emitBatchedLoop(Kernel &k, kernel::Loop loop);
void emitGather(Kernel &k, kernel::GatherOp op);
void emitMerge(Kernel &k, kernel::MergeOp op);
void emitRelist(Kernel &k, kernel::RelistOp op);
void emitLoad(Kernel &k, kernel::LoadOp op);
void emitStore(Kernel &k, kernel::StoreOp op);
void emitPick(Kernel &k, kernel::PickOp op);
void emitRank(Kernel &k);
void emitClear(Kernel &k);
void emitZeroTallies(Kernel &k, int64_t columns);
void emitReport(Kernel &k, kernel::ReportOp op);

} // namespace approx::cpu
