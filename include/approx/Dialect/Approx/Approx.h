// The `approx` dialect. dialects/Approx.td describes its ops.
#pragma once

#include "approx/Dialect/Net/Net.h"

#include "ApproxDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "ApproxTypes.h.inc"
#define GET_OP_CLASSES
#include "ApproxOps.h.inc"

namespace approx::abstract {

/// Attributes of a module: the fields of `approx_module` with the same names.
constexpr llvm::StringLiteral kDescription = "approx.description";
constexpr llvm::StringLiteral kInputSize = "approx.input_size";
constexpr llvm::StringLiteral kOutputSize = "approx.output_size";

/// The grid of a value of any domain.
Grid gridOf(mlir::Value value);

} // namespace approx::abstract
