// Imports the networks that a VNN-LIB file declares, side by side.
#pragma once

#include "approx/Import/Import.h"

namespace approx {

struct DeclaredTensor {
  std::string name;
  std::vector<int64_t> shape;
  /// What the model calls a hidden one.
  std::string value;
};

struct DeclaredNetwork {
  std::string name;
  /// Its place among the models.
  size_t model = 0;
  /// The name of an earlier network that must have the same model, or empty.
  std::string equalTo;
  std::vector<DeclaredTensor> inputs;
  std::vector<DeclaredTensor> hidden;
  std::vector<DeclaredTensor> outputs;
};

/// Makes one function `@network` that has the inputs of each network in turn, and gives the outputs
/// and then the hidden values of each. The declarations fix unknown sizes, and `options` apply to
/// every model. An error is as those of `importModels`.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importNetworks(mlir::MLIRContext &context, llvm::ArrayRef<Model> models,
               llvm::ArrayRef<DeclaredNetwork> networks, const ImportOptions &options);

/// Whether `importNetworks`, if it succeeds, gives just what `importModels` does.
bool importsAsUsual(llvm::ArrayRef<Model> models, llvm::ArrayRef<DeclaredNetwork> networks,
                    const ImportOptions &options);

} // namespace approx
