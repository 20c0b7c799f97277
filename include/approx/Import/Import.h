// ONNX files to the `net` dialect.
#pragma once

#include <llvm/Support/Error.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OwningOpRef.h>

#include <string>
#include <vector>

namespace approx {

struct ImportOptions {
  /// The shape of the first model's input, where the file leaves sizes unknown.
  std::vector<int64_t> inputShape;
  /// The value at which to cut the last model, in place of its outputs.
  std::string output;
};

/// The oldest and the newest.
std::pair<int64_t, int64_t> supportedOpsets();

/// In alphabetical order.
std::vector<llvm::StringRef> supportedOperators();

/// Chains the models, output to input, into one function `@network`. If that ends in one softmax
/// over all its outputs, `@logits` is the same without it. An error's message is
/// complete and ready to print: it names the file, the node, the cause and the way out.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> importOnnx(mlir::MLIRContext &context,
                                                             llvm::ArrayRef<std::string> paths,
                                                             const ImportOptions &options);

} // namespace approx
