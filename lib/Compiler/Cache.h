// Keeps verifiers between runs.
#pragma once

#include "approx/Compiler/Compiler.h"

namespace approx {

/// Sets `options.output` to a verifier in the user's cache folder, and compiles it if it is
/// missing. Its name depends on the imported network, the analyses, the processor and this
/// compiler.
ExitStatus compileIntoCache(CompileOptions &options);

} // namespace approx
