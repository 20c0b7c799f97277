// Passes on the `net` dialect. docs/layout.md describes them.
#pragma once

#include <mlir/Pass/Pass.h>

#include <memory>

namespace approx::net {

/// `--net-layout`, on a function: afterwards only its arguments and results are reordered.
std::unique_ptr<mlir::Pass> createLayoutPass(bool blockPixels = true);

/// `--net-fold`, on a function: merges linear ops that are directly connected.
std::unique_ptr<mlir::Pass> createFoldPass();

/// `--net-prepare`: takes an imported module to the form that the analyses expect. With
/// `releasesTables`, the weights that it replaces are freed, so the module must be alone in its
/// context.
void buildPreparePipeline(mlir::OpPassManager &modulePasses, bool blockPixels = true,
                          bool releasesTables = false);

void registerPasses();

} // namespace approx::net
