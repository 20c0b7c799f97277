// `--net-layout`: rebuilds each op in the arrangement that a LayoutPlan chose.
#include "Bias.h"
#include "LayoutPlan.h"
#include "approx/Dialect/Net/Partials.h"
#include "approx/Dialect/Net/Passes.h"
#include "approx/Support/Table.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx::net {
namespace {

class Rebuilder {
public:
  Rebuilder(MLIRContext *context, const LayoutPlan &plan) : builder(context), plan(plan) {}

  /// Puts what replaces `op` before it. The old `net` ops are dead once all have been visited.
  void visit(Operation &op) {
    builder.setInsertionPoint(&op);
    if (auto linear = dyn_cast<LinearOp>(op)) {
      rebuilt.insert({linear, rebuild(linear)});
    } else if (auto activation = dyn_cast<ActivationOp>(op)) {
      const Value input = arranged(activation.getInput());
      rebuilt.insert({activation, ActivationOp::create(builder, op.getLoc(), input.getType(), input,
                                                       activation.getFunction())});
    } else if (auto reorder = dyn_cast<ReorderOp>(op)) {
      rebuilt.insert({reorder, arranged(reorder.getInput())});
    } else if (hasPartials(&op)) {
      rebuilt.insert({op.getResult(0), renumbered(op)});
    } else if (auto softmax = dyn_cast<LogSoftmaxOp>(op)) {
      rebuilt.insert({softmax, LogSoftmaxOp::create(
                                   builder, op.getLoc(), arranged(softmax.getScores()).getType(),
                                   arranged(softmax.getScores()), arranged(softmax.getTotals()))});
    } else {
      for (OpOperand &operand : op.getOpOperands())
        if (const Value old = operand.get(); plan.covers(old))
          operand.set(reordered(arranged(old), plan.chosen(old), plan.original(old)));
    }
  }

private:
  Value reordered(Value value, const Arrangement &from, const Arrangement &to) {
    const NeuronMap order = from.positionsOf(to);
    if (order.isIdentity(to.shape))
      return value;
    MLIRContext *context = builder.getContext();
    return ReorderOp::create(builder, value.getLoc(), valueType(context, to.shape), value,
                             makeTable(context, {to.shape.neurons()}, order.neurons));
  }

  /// `old` in its chosen arrangement. An argument is reordered before its first use.
  Value arranged(Value old) {
    if (!rebuilt.contains(old))
      rebuilt.insert({old, reordered(old, plan.original(old), plan.chosen(old))});
    return rebuilt.at(old);
  }

  Value rebuild(LinearOp old) {
    Summands summands;
    for (OpOperand &input : old->getOpOperands())
      for (const TermAttr term : plan.termsFor(input))
        summands.push_back({arranged(input.get()), term});
    const Arrangement &chosen = plan.chosen(old);
    auto op = cast<LinearOp>(builder.clone(*old));
    op.getResult().setType(valueType(old.getContext(), chosen.shape));
    setSummands(op, std::move(summands));
    const Bias oldBias = readBias(old);
    Bias bias;
    for (const int32_t neuron : chosen.neurons)
      bias.push_back(oldBias[neuron]);
    writeBias(op, bias);
    return op;
  }

  Value renumbered(Operation &old) {
    const Arrangement &chosen = plan.chosen(old.getResult(0));
    SmallVector<Value> inputs;
    SmallVector<ElementsAttr> tables;
    for (OpOperand &input : old.getOpOperands()) {
      const NeuronMap places = plan.chosen(input.get()).positionsOf(plan.original(input.get()));
      const auto reads = Table(tableOf(input)).toVector<int32_t>();
      const int64_t run = std::ssize(reads) / chosen.shape.neurons();
      std::vector<int32_t> moved;
      for (const int32_t neuron : chosen.neurons)
        for (const int32_t read : ArrayRef(reads).slice(neuron * run, run))
          moved.push_back(read < 0 ? read : places.neurons[read]);
      inputs.push_back(arranged(input.get()));
      tables.push_back(makeTable(old.getContext(), {chosen.shape.neurons(), run}, moved));
    }
    const Type type = valueType(old.getContext(), chosen.shape);
    if (auto product = dyn_cast<ProductOp>(old))
      return ProductOp::create(builder, old.getLoc(), type, inputs[0], inputs[1], tables[0],
                               tables[1], product.getSlackAttr());
    return LogSumExpOp::create(builder, old.getLoc(), type, inputs[0], tables[0]);
  }

  OpBuilder builder;
  const LayoutPlan &plan;
  DenseMap<Value, Value> rebuilt;
};

struct LayoutPass : PassWrapper<LayoutPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LayoutPass)

  LayoutPass() = default;
  LayoutPass(const LayoutPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "net-layout"; }
  StringRef getDescription() const override {
    return "Choose each value's sites and channels, so that only the ends are reordered";
  }

  void runOnOperation() override {
    for (Block &block : getOperation()) {
      eraseDeadOps(block);
      const LayoutPlan plan(block, blockPixels);
      Rebuilder rebuilder(&getContext(), plan);
      for (Operation &op : block)
        rebuilder.visit(op);
      eraseDeadOps(block);
    }
  }

  Option<bool> blockPixels{
      *this, "block-pixels",
      llvm::cl::desc("Between convolutions, join pixels of few channels where that is cheaper"),
      llvm::cl::init(true)};
};

} // namespace

std::unique_ptr<Pass> createLayoutPass(bool blockPixels) {
  auto pass = std::make_unique<LayoutPass>();
  pass->blockPixels = blockPixels;
  return pass;
}

} // namespace approx::net
