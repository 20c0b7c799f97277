// Abstract interpretation at compile time.
#include "Programs.h"

#include "approx/Conversion/Passes.h"

#include <set>

using namespace mlir;

namespace approx {
namespace {

struct Analysis {
  StringLiteral name;
  SmallVector<void (*)(const Network &)> programs;
};

/// Each analysis finds predicted labels with eval.
std::array<Analysis, 4> allAnalyses() {
  return {{{"eval", {addEval}},
           {"segment", {addEval, addSegment}},
           {"bounds", {addEval, addBounds}},
           {"radius", {addEval, addBounds, addGradient}}}};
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
    auto function = getOperation().lookupSymbol<func::FuncOp>("network");
    if (!function)
      return;
    const std::optional<Network> laidOut = Network::of(function);
    if (!laidOut)
      return signalPassFailure();
    const Network &network = *laidOut;
    std::set<void (*)(const Network &)> added;
    for (const Analysis &analysis : allAnalyses())
      if (analyses.empty() || llvm::is_contained(analyses, analysis.name))
        for (auto *add : analysis.programs)
          if (added.insert(add).second)
            add(network);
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
  for (const Analysis &analysis : allAnalyses())
    names.emplace_back(analysis.name);
  return names;
}

std::unique_ptr<Pass> createInterpretPass(ArrayRef<std::string> analyses) {
  return std::make_unique<InterpretPass>(analyses);
}

} // namespace approx
