// ONNX files to the `net` dialect.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OwningOpRef.h>

#include <string>
#include <vector>

namespace approx {
namespace importer {
struct Graph;
} // namespace importer

struct SourceFile {
  std::string path;
  /// A model's name without its folder, or the name by which a model refers to its weights.
  std::string name;
  /// As stored, so perhaps gzipped. Null for external data that cannot be read.
  std::shared_ptr<const llvm::MemoryBuffer> bytes;
};

/// An ONNX model whose files have been read, and whose tensors have not been decoded yet.
struct Model {
  SourceFile file;
  /// Every file that it names, whether or not an output depends on it.
  std::vector<SourceFile> externalData;
  std::shared_ptr<const importer::Graph> graph;
};

enum class Arithmetic {
  /// The function that the weights define over the reals.
  Real,
  /// Whatever an engine may give that computes each node in its declared type.
  Deployed,
};

struct ImportOptions {
  /// The shape of the first model's input, where the file leaves sizes unknown.
  std::vector<int64_t> inputShape;
  /// The value at which to cut the last model, in place of its outputs.
  std::string output;
  /// The values at which the first model starts, in place of its inputs.
  std::vector<std::string> inputs;
  /// Inputs of the first model that become constants, each as NAME=1,2,3.
  std::vector<std::string> fixed;
  Arithmetic arithmetic = Arithmetic::Real;
  /// How many of the last models form a chain of their own, which is subtracted from the others'.
  size_t subtracted = 0;
};

/// The oldest and the newest.
std::pair<int64_t, int64_t> supportedOpsets();

/// In alphabetical order.
std::vector<llvm::StringRef> supportedOperators();

// An error's message is complete and ready to print: it names the file, the node, the cause and
// the way out.

/// Reads each file once, so a model may come through a pipe.
llvm::Expected<std::vector<Model>> readModels(llvm::ArrayRef<std::string> paths);

/// Chains the models, output to input, into one function `@network`. If that ends in one softmax
/// over all its outputs, `@logits` is the same without it. A difference has no `@logits`.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> importModels(mlir::MLIRContext &context,
                                                               llvm::ArrayRef<Model> models,
                                                               const ImportOptions &options);

/// Both steps.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> importOnnx(mlir::MLIRContext &context,
                                                             llvm::ArrayRef<std::string> paths,
                                                             const ImportOptions &options);

} // namespace approx
