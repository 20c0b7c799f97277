// A thread's memory while it runs one program:
//
//   frame | sums of one site | fixed area | table of rows | slot 0 | slot 1 | ...
//
// A plane is [query][site][stride] in the fixed area. Rows have two i32 tables there, each with
// an entry for every site and one more: where the site's listed rows start, and the identity of
// its first fresh row. Their slot holds the identities, the entries, and the masks.
#pragma once

#include "approx/Target/CPU/CPU.h"
#include "approx/Target/Common/BufferPlan.h"
#include "approx/Target/Common/Emitter.h"

namespace approx::cpu {

/// What the kernels of one query share. Each field takes 8 bytes at the workspace's start.
enum class Field {
  Arguments,
  Results,
  Events,
  EventCapacity,
  EventCount,
  Queries, ///< How many of the batch are real.
  Progress,
  KeyTable,
  KeyCapacity,
  KeyCount,
  SlotSize,
  SlotNeed, ///< The most that any slot has had to hold.
};

constexpr int64_t kFrameBytes = 128;

/// For each row that the query has emitted, by identity. Each column has `capacity` entries and
/// some to spare, so a kernel may write one past the end before it reports the overflow.
struct KeyTable {
  static constexpr int64_t kBytesPerKey = 48;
  static constexpr int64_t kSpare = 64;

  Expr capacity;
  Pointer key;      ///< f64
  Pointer entry;    ///< f64: the row's one entry at the site that emitted it
  Pointer channel;  ///< i32: where that entry is
  Pointer rank;     ///< i32
  Pointer byRank;   ///< i32: the inverse of `rank`
  Pointer position; ///< i32 scratch
  Pointer sorted;   ///< f64 scratch
  Pointer flags;    ///< i8 by rank, and zero between kernels
};

/// What is fixed for a whole program.
struct Layout {
  Layout(mlir::func::FuncOp program, const ProgramFacts &facts, const Machine &machine);

  int64_t lanes(Grid grid) const { return machine.lanes(grid.channels, grid.element); }
  int64_t stride(Grid grid) const { return machine.stride(grid.channels, grid.element); }
  int64_t planeSize(Grid grid) const { return grid.sites * stride(grid); }

  const Machine &machine;
  const ProgramFacts &facts;
  /// Queries that go through each kernel together. Only a program without rows has more than one.
  int64_t batch;
  BufferPlan plan;
  int64_t fixedStart;
  int64_t fixedEnd;
};

/// Whether each listed row comes with a bit for each channel that is set where it is not zero.
bool hasMasks(mlir::Value rows);

/// Where one rows value is.
struct Rows {
  Pointer starts;
  Pointer freshStarts;
  Pointer identities;
  Pointer entries;
  Pointer masks;
  int64_t stride = 0;
  int64_t maskBytes = 0;
  /// How much of the slot this takes.
  Expr bytes;
};

/// Builds the function of one kernel. Whatever depends on where buffers and constants lie is a
/// parameter, so that layers of one shape give equal functions, which are then shared.
class Kernel : public Emitter {
public:
  struct Binding {
    enum class Area { Workspace, Constants, Slot, Number } area;
    int64_t offset;
  };

  Kernel(mlir::ModuleOp code, mlir::Operation *op, const Layout &layout, ConstantPool &constants);

  Pointer field(Field name) const;
  Pointer constant(int64_t offset, mlir::Type element);
  Expr number(int64_t value);
  Pointer plane(mlir::Value buffer);
  Pointer sums(mlir::Type element) const { return (frame.as(i8) + kFrameBytes).as(element); }
  KeyTable keys();
  /// The part that `kernel.merge` fills.
  Rows lists(mlir::Value buffer);
  Rows rows(mlir::Value buffer);
  Expr queries() { return layout.batch == 1 ? index(1) : *field(Field::Queries); }

  /// Runs `body` if a slot holds `bytes`. If not, the query fails.
  void ifSlotHolds(Expr bytes, llvm::function_ref<void()> body);
  void fail(int64_t progress) { field(Field::Progress).store(index(progress)); }

  /// Calls `body(input site, matrix)` for each of the term's edges into `site`.
  void forEachEdge(net::TermAttr term, int64_t sites, Expr site,
                   llvm::function_ref<void(Expr, Expr)> body);

  const Layout &layout;
  ConstantPool &constants;
  /// For each parameter after the frame.
  llvm::SmallVector<Binding> bindings;

private:
  Expr bind(Binding binding);
  Pointer fixed(mlir::Value buffer, mlir::Type element);

  Pointer frame;
};

Pointer fieldOf(Pointer frame, Field name);

// One function for each skeleton.
void emitLoop(Kernel &kernel, kernel::Loop loop);
void emitMerge(Kernel &kernel, kernel::MergeOp op);
void emitRank(Kernel &kernel);
void emitPick(Kernel &kernel, kernel::PickOp op);
void emitReport(Kernel &kernel, kernel::ReportOp op);

} // namespace approx::cpu
