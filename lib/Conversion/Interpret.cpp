// Abstract interpretation at compile time. This file lays out each program's records as
// runtime/include/approx/module.h documents them.
#include "Network.h"

#include "approx/Conversion/Passes.h"
#include "approx/Dialect/Kernel/Kernel.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace approx {
namespace {

/// Adds an empty program before the network, and returns a builder inside it.
ImplicitLocOpBuilder addProgram(const Network &network, StringRef name, int64_t arguments,
                                int64_t results) {
  ImplicitLocOpBuilder builder(network.function->getLoc(), network.function);
  auto program = func::FuncOp::create(builder, name, builder.getFunctionType({}, {}));
  program->setAttr(kernel::kArguments, builder.getI64IntegerAttr(arguments));
  program->setAttr(kernel::kResults, builder.getI64IntegerAttr(results));
  builder.setInsertionPointToStart(program.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  return builder;
}

template <typename Domain>
Domain abstractType(Value value) {
  return Domain::get(value.getContext(),
                     Grid{net::shapeOf(value), Float64Type::get(value.getContext())});
}

/// Sends `input` through the layers and returns the network's output.
template <typename Domain>
Value runForward(OpBuilder &builder, const Network &network, Value input) {
  IRMapping values;
  values.map(network.input, input);
  for (Operation *layer : network.layers) {
    const SmallVector<Value> inputs = llvm::map_to_vector(
        layer->getOperands(), [&](Value operand) { return values.lookup(operand); });
    const Type type = abstractType<Domain>(layer->getResult(0));
    if (auto linear = dyn_cast<net::LinearOp>(layer))
      values.map(linear.getResult(), abstract::LinearOp::create(
                                         builder, layer->getLoc(), type, inputs, linear.getTerms(),
                                         linear.getBiasAttr(), linear.getBiasRadiusAttr()));
    else
      values.map(layer->getResult(0),
                 abstract::ActivateOp::create(builder, layer->getLoc(), type, inputs[0],
                                              cast<net::ActivationOp>(layer).getFunction()));
  }
  return values.lookup(network.output);
}

void addEval(const Network &network) {
  ImplicitLocOpBuilder builder =
      addProgram(network, "eval", network.inputSize(), network.outputSize());
  const Value input = abstract::PointOp::create(
      builder, abstractType<abstract::PointType>(network.input), network.inputOrder);
  abstract::OutputOp::create(builder, runForward<abstract::PointType>(builder, network, input),
                             network.outputOrder);
}

void addSegment(const Network &network) {
  const int64_t thresholds = 2 * network.inputSize();
  const int64_t stretch = thresholds + network.outputSize();
  const int64_t pivot = stretch + 2;
  ImplicitLocOpBuilder builder = addProgram(network, "segment", pivot + 1, 0);
  const Value input = abstract::SegmentOp::create(
      builder, abstractType<abstract::ChainType>(network.input), network.inputOrder, stretch);
  const Value output = runForward<abstract::ChainType>(builder, network, input);
  const Value margins = abstract::MarginsOp::create(builder, output.getType(), output,
                                                    network.outputOrder, thresholds, pivot);
  abstract::DecideOp::create(builder, margins, network.outputOrder);
}

struct Analysis {
  StringLiteral name;
  void (*add)(const Network &);
};

constexpr std::array kAnalyses = {Analysis{"eval", addEval}, Analysis{"segment", addSegment}};

struct InterpretPass : PassWrapper<InterpretPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InterpretPass)

  explicit InterpretPass(ArrayRef<std::string> names) { analyses = names; }
  InterpretPass(const InterpretPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "net-interpret"; }
  StringRef getDescription() const override {
    return "Replace @network by one abstract program for each analysis";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<abstract::ApproxDialect>();
  }

  void runOnOperation() override {
    auto function = getOperation().lookupSymbol<func::FuncOp>("network");
    if (!function)
      return;
    const FailureOr<Network> laidOut = Network::of(function);
    if (failed(laidOut))
      return signalPassFailure();
    const Network &network = *laidOut;
    // Other analyses find predicted labels with eval, so it is always there.
    for (const Analysis &analysis : kAnalyses)
      if (analysis.name == "eval" || analyses.empty() ||
          llvm::is_contained(analyses, analysis.name))
        analysis.add(network);
    OpBuilder builder(&getContext());
    getOperation()->setAttr(abstract::kDescription, builder.getStringAttr(network.describe()));
    getOperation()->setAttr(abstract::kInputSize, builder.getI64IntegerAttr(network.inputSize()));
    getOperation()->setAttr(abstract::kOutputSize, builder.getI64IntegerAttr(network.outputSize()));
    function.erase();
  }

  ListOption<std::string> analyses{*this, "analyses",
                                   llvm::cl::desc("Which to build, beside eval")};
};

} // namespace

SmallVector<std::string> analysisNames() {
  SmallVector<std::string> names;
  for (const Analysis &analysis : kAnalyses)
    names.emplace_back(analysis.name);
  return names;
}

std::unique_ptr<Pass> createInterpretPass(ArrayRef<std::string> analyses) {
  return std::make_unique<InterpretPass>(analyses);
}

} // namespace approx
