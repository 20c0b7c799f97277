// From kernels to something that runs, or that another program builds in.
#pragma once

#include "approx/Target/CPU/CPU.h"
#include "approx/Target/CUDA/CUDA.h"

namespace approx {

/// Whether `kernels` says what network it was made from. If not, it gives a diagnostic.
bool isDescribed(mlir::ModuleOp kernels);

/// The code and constants of `kernels`, and the `approx_compiled_module` that describes them.
/// Null after a diagnostic.
std::unique_ptr<llvm::Module> buildModule(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                          llvm::LLVMContext &context);

using Object = llvm::SmallVector<char, 0>;

/// What a verifier's command line calls its module.
constexpr llvm::StringLiteral kVerifierName = "approx_compiled";

/// All of a module but its weights and its description.
struct Generated {
  std::vector<Object> objects;
  StoredConstants constants;

  std::string toBytes(mlir::MLIRContext *context) const;
  /// Nothing if they are not what `toBytes` gave.
  static std::optional<Generated> fromBytes(llvm::StringRef bytes, mlir::MLIRContext *context);
};

/// Works on all of the context's threads. Nothing after a diagnostic. The module is `NAME_module`,
/// and no symbol can clash with those of a module of another name.
std::optional<Generated> generate(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                  llvm::StringRef name);

/// The rest of that module: its constants and then its description, under the name `dataSymbol`.
Object dataObject(const StoredConstants &constants, ValueOf valueOf, llvm::StringRef description,
                  const cpu::Machine &machine, llvm::StringRef name);
std::string dataSymbol(llvm::StringRef name);

/// The CUDA C++ that such a module holds. Nothing after a diagnostic.
std::optional<cuda::Code> lowerToCuda(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                      ConstantPool &constants);

/// Those kernels, the constants, and the entry points `NAME_cuda`. Nothing after a diagnostic.
std::optional<std::string> cudaSource(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                      llvm::StringRef name);

/// How each header begins.
constexpr llvm::StringLiteral kHeaderBanner = "/* Written by approx-opt, which may replace it. */";

/// Each includes only standard headers.
std::string libraryHeader(mlir::ModuleOp kernels, llvm::StringRef name);
std::string cudaHeader(mlir::ModuleOp kernels, llvm::StringRef name);

using Binary = llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>;

/// These join a module's object files to the runtime. No compiler or linker need be installed.
Binary linkVerifier(std::vector<Object> objects);
Binary linkSharedLibrary(std::vector<Object> objects, const std::string &fileName);
Binary linkStaticLibrary(llvm::ArrayRef<Object> objects);

/// A shared object with no runtime, for a program that has one to load and unload.
Binary linkModule(std::vector<Object> objects);

} // namespace approx
