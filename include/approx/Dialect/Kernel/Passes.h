#pragma once

#include <mlir/Pass/Pass.h>

namespace approx::kernel {

/// `--kernel-fuse`: moves each map into the kernel that makes its input, and drops what is unused.
std::unique_ptr<mlir::Pass> createFusePass();

/// `--kernel-list-rows`: adds the ranks and merges that contractions of rows need, and turns each
/// remaining map over rows into a contraction. Targets take only what this pass leaves.
std::unique_ptr<mlir::Pass> createListRowsPass();

} // namespace approx::kernel
