#pragma once

#include <llvm/Support/Error.h>

namespace approx {

/// Writes `path` whole or not at all. "-" is standard output.
llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents, bool executable = false);

} // namespace approx
