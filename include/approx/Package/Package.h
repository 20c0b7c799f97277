// From kernels to something that runs.
#pragma once

#include "approx/Target/CPU/CPU.h"

namespace approx {

/// The code and constants of `kernels`, and the `approx_compiled_module` that describes them.
/// Null after a diagnostic.
std::unique_ptr<llvm::Module> buildModule(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                          llvm::LLVMContext &context);

using Object = llvm::SmallVector<char, 0>;

/// The same as object files, made on all of the context's threads. None after a diagnostic.
std::vector<Object> buildObjects(mlir::ModuleOp kernels, const cpu::Machine &machine);

/// The CUDA C++ that such a module holds. Nothing after a diagnostic.
std::optional<std::string> cudaSource(mlir::ModuleOp kernels, const cpu::Machine &machine);

/// The bytes of an executable that joins a module's object files to the runtime and its command
/// line. No compiler or linker need be installed.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> linkVerifier(llvm::ArrayRef<Object> objects);

} // namespace approx
