// The functions of all kernels so far.
#pragma once

#include "Kernel.h"

#include <llvm/ADT/UniqueVector.h>

#include <map>

namespace approx::cpu {

class Library {
public:
  struct Function {
    int64_t variant;
    int64_t numbers; ///< The offset of `Kernel::numbers` in the constants.
    llvm::SmallVector<Binding> bindings;
  };

  explicit Library(Code &code) : code(code) {}

  const Function &functionFor(mlir::Operation *op, const KernelSignature &signature, int64_t batch,
                              int64_t tallies);

  Code &code;
  /// Each is a kernel's function, and then the products that it is called with.
  llvm::UniqueVector<std::vector<mlir::Operation *>> variants;

private:
  /// Kernels with other weights or other sizes can still come out as the same code.
  mlir::LLVM::LLVMFuncOp share(mlir::LLVM::LLVMFuncOp fresh);

  std::map<std::pair<llvm::SmallVector<uintptr_t, 0>, int64_t>, Function> known;
  std::map<size_t, llvm::SmallVector<mlir::LLVM::LLVMFuncOp>> byShape;
};

} // namespace approx::cpu
