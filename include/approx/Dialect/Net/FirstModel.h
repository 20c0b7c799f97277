// Where the first model of a chain makes an image, reports show it.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace approx::net {

/// The name of a function beside `@network` that holds that model alone.
constexpr llvm::StringLiteral kFirstModel = "first_model";

} // namespace approx::net
