// The processor that code is generated for.
#pragma once

#include "approx/Support/Grid.h"

#include <llvm/Support/Error.h>

#include <string>

namespace approx::cpu {

struct Machine {
  /// As `approx_module::instruction_set`. Code uses nothing beyond it, so that a verifier can
  /// check the processor that it finds itself on.
  std::string instructionSet;
  /// The LLVM processor that instructions are scheduled for.
  std::string tuning;
  int64_t vectorBytes = 0;
  int64_t vectorRegisters = 0;

  /// `name` is one of LLVM's processors, or empty for the one that this runs on.
  static llvm::Expected<Machine> named(llvm::StringRef name);

  bool isOfThisArchitecture() const;
  bool hasFusedMultiplyAdd() const { return vectorBytes > 16 || instructionSet == "aarch64"; }

  /// The lanes of the vectors that cover a site's channels. A full vector has at least 8, even if
  /// that takes several registers, so that a mask of its lanes fills whole bytes.
  int64_t lanes(Grid grid) const;
  /// The channels, padded to whole vectors.
  int64_t stride(Grid grid) const;
  int64_t registersPerVector(Grid grid) const;
};

} // namespace approx::cpu
