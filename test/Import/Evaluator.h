// Runs an imported network on one point, in plain float64.
#pragma once

#include <mlir/IR/BuiltinOps.h>

#include <vector>

namespace approx::test {

std::vector<double> evaluate(mlir::ModuleOp module, const std::vector<double> &input);

} // namespace approx::test
