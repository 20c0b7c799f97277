#pragma once

#include "approx/Compiler/Compiler.h"
#include "approx/Target/CPU/Machine.h"

namespace approx {

/// All that an output depends on: the models' files, the options, the processor and this
/// compiler. It costs far less than importing the models.
std::string cacheKey(llvm::ArrayRef<Model> models, const CompileOptions &options,
                     const cpu::Machine &machine);

/// All that generated code depends on: the module from which it is generated, whole, with the
/// options, the processor and this compiler. `name` begins its symbols.
std::string codeKey(mlir::ModuleOp structure, llvm::StringRef name, const CompileOptions &options,
                    const cpu::Machine &machine);

} // namespace approx
