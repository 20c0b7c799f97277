// A program's kernels as a table of steps, which one generated function walks. So the machine code
// holds each kind of kernel once, and does not grow with the network's depth.
#pragma once

#include "Library.h"

#include <set>

namespace approx::cpu {

/// Writes a program's table. Each step begins with its kind and its size in words. A kind that is
/// not negative is one of the library's variants, and the rest of the step is that kernel's table.
class StepWriter {
public:
  StepWriter(Library &library, const ProgramFacts &facts, const Layout &layout)
      : library(library), facts(facts), layout(layout) {}

  /// Returns the offset in the constants of one step that holds all of these.
  int64_t write(mlir::Block &kernels);

  /// The offsets of the constants that the steps read, their own among them.
  std::set<int64_t> constantsRead;

private:
  void add(mlir::Operation *op);
  void addHolder(llvm::ArrayRef<int64_t> head, mlir::Block &kernels);
  void addHolder(llvm::ArrayRef<int64_t> head, llvm::function_ref<void()> addHeld);
  llvm::SmallVector<int64_t> spreadHead(mlir::Operation *op) const;
  void addRepeat(kernel::RepeatOp op);
  void addKernel(mlir::Operation *op);
  int64_t resolve(Binding binding, const KernelSignature &signature);
  int64_t use(int64_t constant) { return *constantsRead.insert(constant).first; }

  Library &library;
  const ProgramFacts &facts;
  const Layout &layout;
  std::vector<int64_t> words;
  llvm::DenseMap<mlir::Operation *, int64_t> routines; ///< Where each begins.
};

/// The function `walk(frame, step)`, which runs the steps that one holds.
class Walker : public Emitter {
public:
  explicit Walker(Library &library);

  /// Builds its body. Call it once every program's steps have been written.
  void finish();

private:
  Pointer field(Field name) const { return fieldOf(frame, name); }
  void walk(Pointer holder);
  void runKernel(Pointer step);
  void runControl(Pointer step);
  void repeat(Pointer step);
  void offerRounds(Pointer step, Expr count);
  void offerSites(Pointer step);
  mlir::LLVM::LLVMFuncOp partRunner();

  Library &library;
  const Pointer frame;
  const Pointer holder;
};

} // namespace approx::cpu
