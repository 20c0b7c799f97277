// Where the first model of a chain makes an image, reports show it.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace approx::net {

/// The name of a function beside `@network` that holds that model alone.
constexpr llvm::StringLiteral kFirstModel = "first_model";

/// Once a program is made of it, this attribute of `@network` repeats its `kOutputs`.
constexpr llvm::StringLiteral kPictures = "net.pictures";

} // namespace approx::net
