// What `--net-differentiate` makes. docs/programs.md says what each one computes.
#pragma once

#include "Network.h"

#include <llvm/ADT/MapVector.h>

namespace approx {

// The functions' names. Each program has its function's, without the prefix.
constexpr llvm::StringLiteral kDerivativePrefix = "network.";
constexpr llvm::StringLiteral kCotangent = "cotangent";
constexpr llvm::StringLiteral kTangent = "tangent";
constexpr llvm::StringLiteral kCotangentHead = "cotangent-head";
constexpr llvm::StringLiteral kTangentHead = "tangent-head";
constexpr std::array kDerivatives{kCotangent, kTangent, kCotangentHead, kTangentHead};

/// Null if the module lacks it.
mlir::func::FuncOp findDerivative(const Network &network, llvm::StringRef name);

/// Where each activation's bounds are in the box `derivatives`.
struct SlopeLayout {
  explicit SlopeLayout(const Network &network);

  llvm::MapVector<net::ActivationOp, int64_t> places;
  /// For those that have a jump: where `approx.jumps` of them is.
  llvm::MapVector<net::ActivationOp, int64_t> jumps;
  /// For each operand of a layer that `net::hasPartials`: where the box of `partialsOf` it is.
  llvm::MapVector<mlir::OpOperand *, int64_t> partials;
  int64_t size = 0;

  /// A value that is arranged as that box.
  static mlir::Value modelOfPartials(mlir::OpOperand *use);
};

/// Adds the program that bounds how far a region's jumps can move the outputs.
void addAllowance(const Network &network, const SlopeLayout &slopes);

} // namespace approx
