// Attributes of a network's function that identify the files that it comes from, and how.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace approx::net {

/// The hash of each of `kModels`, as `sha256sum` prints it.
constexpr llvm::StringLiteral kSha256 = "net.sha256";
/// `{name = "w.data", sha256 = "..."}` for each file of weights. Absent if there is none.
constexpr llvm::StringLiteral kExternalData = "net.external_data";
/// The importer's options that were given, by name, as text. Absent if there is none.
constexpr llvm::StringLiteral kOptions = "net.options";

} // namespace approx::net
