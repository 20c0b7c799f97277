// Runs single passes on IR, as mlir-opt does.
#pragma once

#include "approx/Compiler/Compiler.h"

#include <optional>

namespace approx {

/// Nothing unless the command has IR as its input, and no --emit.
std::optional<ExitStatus> runPasses(int argc, char **argv);

} // namespace approx
