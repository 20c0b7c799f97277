// Passes on the `net` dialect. docs/layout.md describes them.
#pragma once

#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>

#include <memory>

namespace approx::net {

/// `--net-layout`, on a function: afterwards only its arguments and results are reordered.
std::unique_ptr<mlir::Pass> createLayoutPass(bool blockPixels = true);

/// `--net-fold`, on a function: merges linear ops that are directly connected.
std::unique_ptr<mlir::Pass> createFoldPass();

/// `--net-pair`, on a module that is laid out: adds the twins that Paired.h describes.
std::unique_ptr<mlir::Pass> createPairPass();
void erasePairedTwins(mlir::ModuleOp module);

/// `--net-prepare`: takes an imported module to the form that the analyses expect. With
/// `releasesTables`, the weights that it replaces are freed, so the module must be alone in its
/// context.
void buildPreparePipeline(mlir::OpPassManager &modulePasses, bool blockPixels = true,
                          bool releasesTables = false);

void registerPasses();

} // namespace approx::net
