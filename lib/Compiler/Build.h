// The steps of `compile`, for commands that do something else with its result.
#pragma once

#include "approx/Compiler/Compiler.h"

namespace approx {

/// A file that a run writes, and what its user calls that, such as "-o".
struct Output {
  llvm::StringRef option;
  std::string path;
};

/// Refuses an output that would replace one of the inputs.
ExitStatus guard(llvm::ArrayRef<Output> outputs, llvm::ArrayRef<std::string> inputs);

struct Product {
  llvm::StringRef contents;
  /// Empty if there is none.
  llvm::StringRef header = "";
  /// Whether the cache has it now.
  bool isCached = false;
  /// The paths of the files that it was made from.
  llvm::ArrayRef<std::string> sources = {};
};

/// Compiles, and hands the product to `deliver`. It first guards its inputs against `outputs`.
ExitStatus build(const CompileOptions &options, llvm::ArrayRef<Output> outputs,
                 llvm::function_ref<ExitStatus(Product)> deliver);

/// Whether the input is IR, in the place of models.
bool resumesDump(const CompileOptions &options);

/// Whether the output is machine code for the hosted runtime.
bool isLinked(const CompileOptions &options);

/// Empty if the output has no header.
std::string headerPath(const CompileOptions &options);

} // namespace approx
