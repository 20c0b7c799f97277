#include "approx/Dialect/Net/Passes.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Pass/PassManager.h>

using namespace mlir;

namespace approx::net {
namespace {

struct PrepareOptions : PassPipelineOptions<PrepareOptions> {
  Option<bool> blockPixels{*this, "block-pixels", llvm::cl::desc("As for --net-layout"),
                           llvm::cl::init(true)};
};

} // namespace

void buildPreparePipeline(OpPassManager &modulePasses, bool blockPixels) {
  OpPassManager &passes = modulePasses.nest<func::FuncOp>();
  // Folding needs the reorders gone, and what it removes no longer constrains the layout.
  passes.addPass(createLayoutPass(/*blockPixels=*/false));
  passes.addPass(createFoldPass());
  passes.addPass(createLayoutPass(blockPixels));
}

void registerPasses() {
  registerPass([] { return createLayoutPass(); });
  registerPass(createFoldPass);
  PassPipelineRegistration<PrepareOptions>(
      "net-prepare", "Lay out and fold an imported network",
      [](OpPassManager &passes, const PrepareOptions &options) {
        buildPreparePipeline(passes, options.blockPixels);
      });
}

} // namespace approx::net
