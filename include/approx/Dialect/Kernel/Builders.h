// How a domain writes kernels: C++ callbacks that build the scalar code of one neuron.
#pragma once

#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Support/Expr.h"

namespace approx::kernel {

/// What a kernel gives, and so what an abstract value lowers to.
struct Buffers {
  llvm::SmallVector<mlir::Value> planes;
  mlir::Value rows;

  static Buffers of(mlir::ValueRange values);
  llvm::SmallVector<mlir::Value> all() const;
};

/// The ops of a body. Each method is the op of the same name in dialects/Kernel.td.
class Body {
public:
  struct Row {
    Expr key;
    Expr entry;
  };

  struct Tally {
    int64_t column;
    bool largest = false;
  };

  Body(mlir::ImplicitLocOpBuilder &builder, Grid grid) : builder(builder), element(grid.element) {}

  Expr constant(double number) const { return Expr::constant(builder, element, number); }
  Expr get(mlir::Value plane) const;
  Exprs get(llvm::ArrayRef<mlir::Value> planes) const;
  /// A null table is all zeros.
  Expr lookup(mlir::ElementsAttr table) const;
  Expr read(llvm::StringRef field, mlir::ElementsAttr order = {}, int64_t offset = 0) const;
  Expr readRow(llvm::StringRef field, Expr row) const;
  void write(Expr value, llvm::StringRef field, mlir::ElementsAttr order = {},
             int64_t offset = 0) const;
  void writeRow(Expr value, llvm::StringRef field, Expr row) const;
  Exprs where(Expr condition, llvm::ArrayRef<Expr> otherwise,
              llvm::function_ref<Exprs()> then) const;
  Expr emit(Expr condition, llvm::function_ref<Row()> row) const;
  void set(mlir::Value plane, Expr value) const;
  Expr round(mlir::Value counter) const;
  Expr peek(mlir::Value rows) const;
  void poke(mlir::Value rows, Expr value) const;
  void tally(Tally column, Expr value, Expr condition = {}) const;
  Expr total(Tally column, Expr identity = {}) const;

  /// Inside `step` and after the scan, each of `state` holds its value at that point. `step`
  /// updates them by assignment, and returns the entry's new value.
  void scan(llvm::ArrayRef<Expr *> state, llvm::function_ref<Expr(Row)> step) const;

private:
  mlir::ImplicitLocOpBuilder &builder;
  mlir::Type element;
};

struct MapSpec {
  Grid grid;
  mlir::Value over = {};
  bool sparse = false;
  /// In place of `over`: start from zeros, listed as these rows are.
  mlir::Value like = {};

  /// For planes as large and as sparse as this one.
  static MapSpec as(mlir::Value plane) { return {gridOf(plane), {}, isSparse(plane)}; }
};

/// `body` returns this neuron's number in each plane of the result.
Buffers map(mlir::ImplicitLocOpBuilder &builder, const MapSpec &spec,
            llvm::function_ref<Exprs(Body &)> body);

/// Rows that hold no row.
mlir::Value noRows(mlir::ImplicitLocOpBuilder &builder, Grid grid);

/// Gives `source` itself if that is what the table asks for.
mlir::Value gather(mlir::ImplicitLocOpBuilder &builder, mlir::Value source,
                   mlir::ElementsAttr table, Shape shape, bool largest = false);

struct ContractSpec {
  Grid grid;
  mlir::ArrayAttr terms;
  llvm::SmallVector<Buffers> inputs;
  llvm::SmallVector<bool> absolute;
  int64_t depth;
  /// Keep only the rows that these list.
  mlir::Value like = {};
  /// For each indexed term, the plane whose neurons it names. Nothing may change those.
  llvm::SmallVector<mlir::Value> weights = {};
  bool compensated = false;
  bool sparse = false;
  llvm::SmallVector<mlir::Value> wanted = {};
};

/// `body` takes the sums. If only some inputs have rows, the others count as having none.
Buffers contract(mlir::ImplicitLocOpBuilder &builder, const ContractSpec &spec,
                 llvm::function_ref<Exprs(Body &, Exprs)> body);

/// `kernels` builds what is repeated, given the counter.
void repeat(mlir::ImplicitLocOpBuilder &builder, llvm::StringRef count,
            llvm::function_ref<void(mlir::Value)> kernels, bool isShared = false);

using RowsList = llvm::SmallVector<mlir::Value>;

/// `kernels` builds a routine from its arguments, and returns what it gives.
RoutineOp routine(mlir::ImplicitLocOpBuilder &builder, mlir::TypeRange arguments,
                  llvm::function_ref<RowsList(mlir::ValueRange)> kernels);
RowsList call(mlir::ImplicitLocOpBuilder &builder, RoutineOp routine, mlir::ValueRange inputs);
RowsList once(mlir::ImplicitLocOpBuilder &builder, mlir::Value counter,
              llvm::function_ref<RowsList()> kernels);

/// A kernel like `loop` with other results. It takes over the body, whose yield must match.
Loop withResults(mlir::OpBuilder &builder, Loop loop, mlir::TypeRange results);

} // namespace approx::kernel
