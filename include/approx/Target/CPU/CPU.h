// The CPU target: kernels to loops over vectors, then to LLVM IR, then to an object file.
#pragma once

#include "approx/Target/CPU/Machine.h"
#include "approx/Target/Common/ConstantPool.h"
#include "approx/Target/Common/Program.h"

#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace approx::cpu {

/// The most forms that a freestanding library bounds at once. Every program allows that many.
constexpr int64_t kFormsPerRun = 32;

struct Program {
  ProgramFacts facts;
  /// The function that is `approx_program::run`.
  std::string entry;
  int64_t leastWorkspace;
  /// Of a freestanding program: the bytes in which every query finishes, in one part.
  int64_t ampleWorkspace;
  /// The offset of each table that it reads.
  llvm::SmallVector<int64_t> constantsRead;
  int64_t batch;
};

/// Appends to `module` the functions, in `scf` and `vector`, that run each program of `kernels`.
mlir::FailureOr<std::vector<Program>> lower(mlir::ModuleOp kernels, const Machine &machine,
                                            ConstantPool &constants, mlir::ModuleOp module);

/// `--kernel-to-cpu`: `lower` in place, to look at. The constants are left out.
std::unique_ptr<mlir::Pass> createKernelToCpuPass();

/// Deals the functions of `code` out to `count` modules that can be compiled apart and linked.
std::vector<mlir::OwningOpRef<mlir::ModuleOp>> split(mlir::ModuleOp code, int64_t count);

/// Uses up what `lower` or `split` made, and gives optimised LLVM IR. Null after a diagnostic.
std::unique_ptr<llvm::Module> toLlvm(mlir::ModuleOp code, const Machine &machine,
                                     llvm::LLVMContext &context);

llvm::SmallVector<char, 0> toObject(llvm::Module &module, const Machine &machine);

/// Adds what `lower` and `toLlvm` need.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace approx::cpu
