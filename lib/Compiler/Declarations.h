// Reads the networks that a VNN-LIB file declares, and finds the model of each.
#pragma once

#include "approx/Compiler/Compiler.h"

namespace approx {

/// Fills in `options.networks` from the file `options.vnnlib`. Each of `options.inputs` is
/// NAME=PATH, or a path if it is the only one, and is replaced by its path. If the file cannot be
/// read again, as a pipe cannot, `piped` gets its text. Float types choose deployed arithmetic,
/// unless the user `hasArithmetic` of their own, which must then be that.
ExitStatus readDeclarations(CompileOptions &options, bool hasArithmetic,
                            std::optional<std::string> *piped = nullptr);

/// The name is empty if there is none. A path may have an equals sign too, but not after something
/// that could be a name.
std::pair<llvm::StringRef, llvm::StringRef>
nameAndPath(llvm::StringRef word, llvm::ArrayRef<DeclaredNetwork> networks = {});

} // namespace approx
