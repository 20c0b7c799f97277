// The abstract transformers: for each `approx` op, the kernels that compute it in a domain.
#pragma once

#include "approx/Activations/Activation.h"
#include "approx/Dialect/Approx/Approx.h"
#include "approx/Dialect/Kernel/Builders.h"

namespace approx {

using kernel::Body;
using kernel::Buffers;
using Builder = mlir::ImplicitLocOpBuilder;

/// One plane: the value.
namespace point {
Buffers seed(Builder &builder, abstract::PointOp op);
Buffers linear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs);
Buffers activate(Builder &builder, const Activation &activation, const Buffers &input);
void output(Builder &builder, abstract::OutputOp op, const Buffers &input);
} // namespace point

/// Four planes (see lib/Domains/Chain.h), and a row of slope changes for each breakpoint.
namespace chain {
Buffers seed(Builder &builder, abstract::SegmentOp op);
Buffers linear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs);
Buffers activate(Builder &builder, const Activation &activation, const Buffers &input);
Buffers margins(Builder &builder, abstract::MarginsOp op, const Buffers &input);
void decide(Builder &builder, abstract::DecideOp op, const Buffers &input);
} // namespace chain

} // namespace approx
