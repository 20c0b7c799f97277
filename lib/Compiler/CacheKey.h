#pragma once

#include "approx/Compiler/Compiler.h"
#include "approx/Target/CPU/Machine.h"

namespace approx {

/// All that compiled code depends on: the models' files, the options, the processor and this
/// compiler. It costs far less than importing the models.
std::string cacheKey(llvm::ArrayRef<Model> models, const CompileOptions &options,
                     const cpu::Machine &machine);

} // namespace approx
