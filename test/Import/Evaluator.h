// Runs an imported network on one point, in plain float64.
#pragma once

#include <mlir/IR/BuiltinOps.h>

#include <vector>

namespace approx::test {

std::vector<double> evaluate(mlir::ModuleOp module, const std::vector<double> &input);

/// Nearly as far as its slack and bias radii let each output be from that. It ignores rounding, and
/// is NaN where a value is beyond the module's limit.
std::vector<double> errorsAt(mlir::ModuleOp module, const std::vector<double> &input);

} // namespace approx::test
