// What `approx-opt` and `approx-opt verify` have in common.
#pragma once

#include "approx/Compiler/Compiler.h"

#include <CLI/CLI.hpp>

namespace approx {

void addImportOptions(CLI::App &app, ImportOptions &options);

} // namespace approx
