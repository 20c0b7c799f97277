#pragma once

#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>

#include <string>

namespace approx {

/// The names that `createInterpretPass` takes.
llvm::SmallVector<std::string> analysisNames();

/// `--net-differentiate`: adds the networks that multiply by a laid-out `@network`'s Jacobian.
std::unique_ptr<mlir::Pass> createDifferentiatePass();

/// `--net-interpret`: replaces a laid-out `@network` by one function in the `approx` dialect for
/// each program of the given analyses (by default, all).
std::unique_ptr<mlir::Pass> createInterpretPass(llvm::ArrayRef<std::string> analyses = {});

/// Gives a module with a laid-out `@network` its description and sizes, as that pass does.
mlir::LogicalResult describeNetwork(mlir::ModuleOp module, llvm::ArrayRef<std::string> analyses);

/// `--approx-to-kernel`: replaces each `approx` op by its domain's kernels.
std::unique_ptr<mlir::Pass> createApproxToKernelPass();

} // namespace approx
