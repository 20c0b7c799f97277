#include "approx/Dialect/Net/Passes.h"

#include "approx/Support/Table.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Pass/PassManager.h>

using namespace mlir;

namespace approx::net {
namespace {

struct PrepareOptions : PassPipelineOptions<PrepareOptions> {
  Option<bool> blockPixels{*this, "block-pixels", llvm::cl::desc("As for --net-layout"),
                           llvm::cl::init(true)};
};

struct ReleaseTablesPass : PassWrapper<ReleaseTablesPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReleaseTablesPass)

  void runOnOperation() override {
    releaseTablesUnusedBy(getOperation());
    markAllAnalysesPreserved();
  }
};

/// A dump may have been edited since its twin was made.
struct ErasePairedPass : PassWrapper<ErasePairedPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ErasePairedPass)

  void runOnOperation() override { erasePairedTwins(getOperation()); }
};

} // namespace

void buildPreparePipeline(OpPassManager &modulePasses, bool blockPixels, bool releasesTables) {
  modulePasses.addPass(std::make_unique<ErasePairedPass>());
  // Folding needs the reorders gone, and what it removes no longer constrains the layout.
  std::unique_ptr<Pass> steps[] = {createLayoutPass(/*blockPixels=*/false), createFoldPass(),
                                   createLayoutPass(blockPixels)};
  for (std::unique_ptr<Pass> &step : steps) {
    modulePasses.addNestedPass<func::FuncOp>(std::move(step));
    if (releasesTables)
      modulePasses.addPass(std::make_unique<ReleaseTablesPass>());
  }
  modulePasses.addPass(createPairPass());
}

void registerPasses() {
  registerPass([] { return createLayoutPass(); });
  registerPass(createFoldPass);
  registerPass(createPairPass);
  PassPipelineRegistration<PrepareOptions>(
      "net-prepare", "Lay out and fold an imported network",
      [](OpPassManager &passes, const PrepareOptions &options) {
        buildPreparePipeline(passes, options.blockPixels);
      });
}

} // namespace approx::net
