// Two networks in one function, and its twin in which each pair of layers has a difference too.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace approx::net {

// Unit attributes of a function whose last layer subtracts one network's outputs from another's, or
// lists the outputs of both. They only say where to look for pairs, so no bound rests on them.
constexpr llvm::StringLiteral kSubtracts = "net.subtracts";
constexpr llvm::StringLiteral kCompares = "net.compares";

/// Such a function may have a twin whose name ends so. It computes the same, and the programs that
/// bound a region go through it.
constexpr llvm::StringLiteral kPaired = "_paired";

/// Beside a `@network` of two networks, the function of this name is the same but that the second
/// reads the sum of both networks' inputs. So its own are how far it differs from the first.
constexpr llvm::StringLiteral kTied = "tied";

} // namespace approx::net
