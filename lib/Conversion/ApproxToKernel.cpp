// Hands each `approx` op to the domain that its type names.
#include "approx/Conversion/Passes.h"
#include "approx/Domains/Domains.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx {
namespace {

/// The rules that every forward domain has.
struct ForwardRules {
  decltype(point::linear) *linear;
  decltype(point::activate) *activate;
};

ForwardRules rulesFor(Type domain) {
  if (isa<abstract::PointType>(domain))
    return {point::linear, point::activate};
  return {chain::linear, chain::activate};
}

Buffers lower(Operation *op, ArrayRef<Buffers> inputs) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  return TypeSwitch<Operation *, Buffers>(op)
      .Case([&](abstract::PointOp seed) { return point::seed(builder, seed); })
      .Case([&](abstract::SegmentOp seed) { return chain::seed(builder, seed); })
      .Case([&](abstract::LinearOp linear) {
        return rulesFor(linear.getType()).linear(builder, linear, inputs);
      })
      .Case([&](abstract::ActivateOp activate) {
        return rulesFor(activate.getType())
            .activate(builder, *activations().find(activate.getFunction()), inputs[0]);
      })
      .Case(
          [&](abstract::MarginsOp margins) { return chain::margins(builder, margins, inputs[0]); })
      .Case([&](abstract::DecideOp decide) {
        chain::decide(builder, decide, inputs[0]);
        return Buffers();
      })
      .Case([&](abstract::OutputOp output) {
        point::output(builder, output, inputs[0]);
        return Buffers();
      });
}

struct ApproxToKernelPass : PassWrapper<ApproxToKernelPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ApproxToKernelPass)

  StringRef getArgument() const override { return "approx-to-kernel"; }
  StringRef getDescription() const override {
    return "Replace each abstract op by its domain's kernels";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<kernel::KernelDialect>();
  }

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    for (Operation &op : getOperation().getOps())
      if (isa<abstract::ApproxDialect>(op.getDialect()))
        ops.push_back(&op);
    if (!ops.empty() && (getOperation().getNumArguments() || getOperation().getNumResults())) {
      getOperation().emitError("a program has no operands and no results");
      return signalPassFailure();
    }
    DenseMap<Value, Buffers> lowered;
    for (Operation *op : ops) {
      SmallVector<Buffers> inputs;
      for (const Value operand : op->getOperands())
        inputs.push_back(lowered.at(operand));
      const Buffers result = lower(op, inputs);
      if (op->getNumResults() > 0)
        lowered[op->getResult(0)] = result;
    }
    for (Operation *op : llvm::reverse(ops))
      op->erase();
  }
};

} // namespace

std::unique_ptr<Pass> createApproxToKernelPass() { return std::make_unique<ApproxToKernelPass>(); }

} // namespace approx
