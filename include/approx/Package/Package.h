// From kernels to something that runs, or that another program builds in.
#pragma once

#include "approx/Target/CPU/CPU.h"
#include "approx/Target/CUDA/CUDA.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>

namespace approx {

/// Whether `kernels` says what network it was made from. If not, it gives a diagnostic.
bool isDescribed(mlir::ModuleOp kernels);

/// Whether a module holds CUDA source, beside its code for the processor.
enum class Devices { Cpu, CpuAndCuda };

struct WholeModule {
  std::unique_ptr<llvm::Module> code;
  std::vector<cpu::Program> programs;
};

/// The code and constants of `kernels`, and the `approx_compiled_module` that describes them.
/// The code is null after a diagnostic.
WholeModule buildModule(mlir::ModuleOp kernels, const cpu::Machine &machine, Devices devices,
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
                                  Devices devices, llvm::StringRef name);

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
std::string freestandingHeader(mlir::ModuleOp kernels, llvm::StringRef name, int64_t leastWorkspace,
                               int64_t ampleWorkspace);

using Binary = llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>;

/// Fails, and says what to do, unless there is a runtime for the machine's architecture.
llvm::Error checkHostedRuntime(const cpu::Machine &machine);

/// These join a module's object files to that runtime. No compiler or linker need be installed.
Binary linkVerifier(std::vector<Object> objects, const cpu::Machine &machine);
Binary linkSharedLibrary(std::vector<Object> objects, const cpu::Machine &machine,
                         const std::string &fileName);
Binary linkStaticLibrary(llvm::ArrayRef<Object> objects, const cpu::Machine &machine);

/// A shared object with no runtime, for a program that has one to load and unload.
Binary linkModule(std::vector<Object> objects, const cpu::Machine &machine);

Binary archiveOf(llvm::ArrayRef<llvm::MemoryBufferRef> members);

struct FreestandingLibrary {
  /// It refers to no symbol that it does not define, and all that it exports begin with `NAME_`.
  Object object;
  std::string header;
};

/// `kernels` holds the programs of these `approx_method`s. Nothing after a diagnostic.
std::optional<FreestandingLibrary> buildFreestanding(mlir::ModuleOp kernels,
                                                     const cpu::Machine &machine,
                                                     llvm::ArrayRef<int32_t> methods,
                                                     llvm::StringRef name);

} // namespace approx
