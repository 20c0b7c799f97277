// The command line that VNN-LIB 2.0 asks of a solver: `verify`, `supports` and `--name`.
#pragma once

#include "approx/Compiler/Compiler.h"

#include <optional>

namespace approx {

/// Nothing if the command is not one of those. After `verify` has started, it does not return.
std::optional<ExitStatus> runSolverCommand(int argc, char **argv);

} // namespace approx
