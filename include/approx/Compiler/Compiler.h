// The whole way from model files to an output file.
#pragma once

#include "approx/Import/Networks.h"

namespace approx {

enum class Emit { Verifier, Mlir, Llvm, Cuda, Library, Module };

/// The dialects, in the order that a model goes through them.
enum class Stage { Import, Net, Approx, Kernel };

/// What is taken from the user's cache, or kept there.
enum class Caching {
  None,
  /// The code for the network's structure.
  Code,
  /// Also the whole output, with its weights. Not with a header.
  Output,
};

struct CompileOptions {
  /// ONNX models to chain, or one `.mlir` file from any stage.
  std::vector<std::string> inputs;
  /// "-" is standard output. A library is static if this ends in ".a".
  std::string output;
  /// An identifier, with which the symbols of a library or of CUDA source begin.
  std::string name;
  Emit emit = Emit::Verifier;
  /// Where `Emit::Mlir` stops.
  Stage stage = Stage::Kernel;
  ImportOptions import;
  std::vector<std::string> analyses;
  /// The `approx_method`s of `bounds` to keep, or none for all. A freestanding library needs some.
  std::vector<int32_t> methods;
  std::string cpu;
  /// A triple, or empty for the processor's.
  std::string target;
  /// Whether a module holds CUDA source too.
  bool forCuda = true;
  bool freestanding = false;
  bool fuse = true;
  Caching cache = Caching::Code;
  /// Where to list the files that were read, as a rule for Make or Ninja. Empty for nowhere.
  std::string depfile;
  /// The path of a VNN-LIB file, or empty, and what it declares. With any networks, the models
  /// stand side by side in place of a chain.
  std::string vnnlib;
  std::vector<DeclaredNetwork> networks;
};

enum ExitStatus { kSuccess = 0, kBadInput = 2, kMachineFailed = 3 };

/// Prints the message to standard error, and returns the status.
ExitStatus complain(ExitStatus status, const llvm::Twine &message);

/// Prints what went wrong to standard error. The output is written whole or not at all, and never
/// over a file that the run reads.
ExitStatus compile(const CompileOptions &options);

/// Every dialect and pass of the compiler.
void registerDialects(mlir::DialectRegistry &registry);
void registerPasses();

/// `approx-opt` itself. A program can add to `activations()` and then call this.
int runCommandLine(int argc, char **argv);

} // namespace approx
