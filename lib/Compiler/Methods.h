// `--methods`: which programs of `bounds` an output keeps.
#pragma once

#include "approx/Compiler/Compiler.h"

#include <mlir/Pass/Pass.h>

#include <map>

namespace approx {

/// Each `approx_method` that bounds outputs, by its name.
std::map<std::string, int32_t> methodsByName();

/// Erases the programs that the chosen methods do not need. It fails if one that they need is
/// missing, as from a dump of other analyses.
std::unique_ptr<mlir::Pass> createKeepMethodsPass(const CompileOptions &options);

} // namespace approx
