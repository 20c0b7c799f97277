// Abstract interpretation at compile time.
#include "Derivatives.h"
#include "Programs.h"

#include "approx/Conversion/Passes.h"
#include "approx/Dialect/Net/Depth.h"
#include "approx/Dialect/Net/FirstModel.h"
#include "approx/Dialect/Net/Paired.h"
#include "approx/module.h"

#include <llvm/ADT/SetVector.h>
#include <mlir/Pass/PassManager.h>

using namespace mlir;

namespace approx {
namespace {

struct Analysis {
  StringLiteral name;
  SmallVector<void (*)(const Network &)> programs;
};

/// Each analysis finds predicted labels with eval.
SmallVector<Analysis> allAnalyses() {
  return {{"eval", {addEval}},
          {"segment", {addEval, addSegment}},
          {"bounds", {addEval, addBounds, addEnclosure, addGradient, addSubproblems}},
          {"jacobian", {addEval, addGradient, addJacobian}},
          {"radius", {addEval, addBounds, addEnclosure, addGradient, addSubproblems, addJacobian}},
          {"verify", {addEval, addBounds, addEnclosure, addGradient, addSubproblems}},
          {"probability", {addEval, addSegment, addBounds, addDirections}}};
}

using Builders = llvm::SetVector<void (*)(const Network &)>;

Builders buildersFor(ArrayRef<std::string> analyses) {
  Builders wanted;
  for (const Analysis &analysis : allAnalyses())
    if (analyses.empty() || llvm::is_contained(analyses, analysis.name))
      wanted.insert_range(analysis.programs);
  return wanted;
}

/// The module's `@network`, once the module has its description and sizes.
std::optional<Network> described(ModuleOp module, ArrayRef<std::string> analyses) {
  auto function = module.lookupSymbol<func::FuncOp>("network");
  std::optional<Network> network = Network::of(function);
  if (!network)
    return std::nullopt;
  if (network->summary ||
      llvm::any_of(network->layers, llvm::IsaPred<net::ScaleOp, net::GivenOp>)) {
    function.emitError("is a derivative, and only a network can be analysed");
    return std::nullopt;
  }
  if (llvm::any_of(network->layers, llvm::IsaPred<net::DifferenceOp>)) {
    function.emitError("has a net.difference, which only --net-pair may make, in a twin");
    return std::nullopt;
  }
  Operation *first = module.lookupSymbol(net::kFirstModel);
  const ArrayAttr pictures = first && buildersFor(analyses).contains(addSegment)
                                 ? first->getAttrOfType<ArrayAttr>(net::kOutputs)
                                 : nullptr;
  OpBuilder builder(module.getContext());
  module->setAttr(abstract::kDescription, builder.getStringAttr(network->describe(pictures)));
  module->setAttr(abstract::kInputSize, builder.getI64IntegerAttr(network->inputSize()));
  module->setAttr(abstract::kOutputSize, builder.getI64IntegerAttr(network->outputSize()));
  return network;
}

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
    if (failed(interpretApart("logits", APPROX_LOGITS_PREFIX, analyses)) ||
        failed(interpretTied()) || failed(interpret(getOperation(), analyses)))
      signalPassFailure();
  }

  /// Only `verify` has ties, and they gain only where the layers pair.
  LogicalResult interpretTied() {
    const std::string verify = "verify";
    Operation *twin = getOperation().lookupSymbol((net::kTied + net::kPaired).str());
    if (twin && (analyses.empty() || llvm::is_contained(analyses, verify)))
      return interpretApart(net::kTied, APPROX_TIED_PREFIX, verify);
    for (Operation *unused : {getOperation().lookupSymbol(net::kTied), twin})
      if (unused)
        unused->erase();
    return success();
  }

  /// The function of this name is the network of a module of its own until its programs are made.
  LogicalResult interpretApart(StringRef name, StringRef prefix, ArrayRef<std::string> names) {
    auto function = getOperation().lookupSymbol<func::FuncOp>(name);
    if (!function)
      return success();
    OpBuilder builder(function);
    auto apart = ModuleOp::create(builder, function.getLoc());
    for (const StringRef suffix : std::array<StringRef, 3>{"", net::kUnfolded, net::kPaired})
      if (auto twin = getOperation().lookupSymbol<func::FuncOp>((name + suffix).str())) {
        twin->moveBefore(apart.getBody(), apart.end());
        twin.setName(("network" + suffix).str());
      }
    if (failed(interpret(apart, names)))
      return failure();
    for (auto program : llvm::make_early_inc_range(apart.getOps<func::FuncOp>())) {
      program.setName((prefix + program.getName()).str());
      program->moveBefore(apart);
    }
    apart.erase();
    return success();
  }

  LogicalResult interpret(ModuleOp module, ArrayRef<std::string> names) {
    auto function = module.lookupSymbol<func::FuncOp>("network");
    if (!function)
      return success();
    const std::optional<Network> laidOut = described(module, names);
    if (!laidOut)
      return failure();
    const Network &network = *laidOut;
    Builders wanted = buildersFor(names);
    if (network.firstSteps() || net::limitAround(module))
      wanted.remove(addJacobian);
    OpPassManager differentiation(ModuleOp::getOperationName());
    differentiation.addPass(createDifferentiatePass());
    if (wanted.contains(addJacobian) && failed(runPipeline(differentiation, module)))
      return failure();
    const std::string pairedName = ("network" + net::kPaired).str();
    const Network paired = network.beside(pairedName).value_or(network);
    for (auto *add : wanted)
      add(llvm::is_contained({addBounds, addDirections, addSubproblems}, add) ? paired : network);
    for (const StringRef name : kDerivatives)
      if (func::FuncOp derivative = findDerivative(network, name))
        derivative.erase();
    function.erase();
    for (const std::string &name :
         {net::kFirstModel.str(), ("network" + net::kUnfolded).str(), pairedName})
      if (Operation *other = module.lookupSymbol(name))
        other->erase();
    return success();
  }

  ListOption<std::string> analyses{*this, "analyses",
                                   llvm::cl::desc("Which to build, beside eval")};
};

} // namespace

SmallVector<std::string> analysisNames() {
  SmallVector<std::string> names;
  for (const Analysis &analysis : allAnalyses())
    names.emplace_back(analysis.name);
  return names;
}

LogicalResult describeNetwork(ModuleOp module, ArrayRef<std::string> analyses) {
  return success(described(module, analyses).has_value());
}

std::unique_ptr<Pass> createInterpretPass(ArrayRef<std::string> analyses) {
  return std::make_unique<InterpretPass>(analyses);
}

} // namespace approx
