// The CUDA target: kernels to CUDA C++ text, and for each program the launches that run it.
#pragma once

#include "approx/Target/Common/ConstantPool.h"
#include "approx/module.h"

#include <mlir/IR/BuiltinOps.h>

namespace approx::cuda {

/// As `approx_cuda_kernel`.
struct Function {
  std::string name;
  std::string source;
  bool isKernel; ///< Otherwise it is a phase.
};

struct Program {
  std::string name;
  int64_t leastWorkspace;
  std::vector<approx_cuda_step> steps;
  int64_t phasesKernel;
};

struct Code {
  /// What the functions call. It comes before any of them.
  std::string prelude;
  std::vector<Function> functions;
  std::vector<Program> programs;

  /// All of it as one file, with each program's launches in a comment.
  std::string text() const;
};

/// How far apart the constants keep the channels of two sites, or of two rows of a matrix. Targets
/// that agree on this share their constants.
using Stride = llvm::function_ref<int64_t(Grid)>;

/// Fails after a diagnostic.
mlir::FailureOr<Code> lower(mlir::ModuleOp kernels, Stride stride, ConstantPool &constants);

} // namespace approx::cuda
