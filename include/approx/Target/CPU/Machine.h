// The processor that code is generated for.
#pragma once

#include "approx/Support/Grid.h"

#include <llvm/Support/Error.h>

#include <string>

namespace approx::cpu {

enum class Architecture { X86, AArch64, Thumb };

struct Machine {
  Architecture architecture{};
  /// As `approx_module::instruction_set`. Code uses nothing beyond it, so that a verifier can
  /// check the processor that it finds itself on.
  std::string instructionSet;
  /// The LLVM processor that instructions are scheduled for.
  std::string tuning;
  int64_t vectorBytes = 0;
  int64_t vectorRegisters = 0;
  /// Code for a freestanding library is small, takes one query at a time, and uses no other thread.
  bool isFreestanding = false;

  /// `name` is one of LLVM's processors, and `target` a triple. With neither it is the processor
  /// that this runs on. An error names the option that is at fault.
  static llvm::Expected<Machine> named(llvm::StringRef name, llvm::StringRef target = "",
                                       bool isFreestanding = false);

  llvm::StringRef triple() const;
  bool isOfThisArchitecture() const;
  bool hasFusedMultiplyAdd() const {
    return instructionSet != "x86-64" && instructionSet != "x86-64-v2";
  }

  /// A tally is a vector of so many partial results, which is reduced only when it is read.
  int64_t tallyLanes() const { return isFreestanding ? 1 : 8; }

  /// The lanes of the vectors that cover a site's channels. A full vector has at least 8, even if
  /// that takes several registers, so that a mask of its lanes fills whole bytes. In freestanding
  /// code it is one register, since each further one repeats every instruction of a body.
  int64_t lanes(Grid grid) const;
  /// The channels, padded to whole vectors.
  int64_t stride(Grid grid) const;
  int64_t registersPerVector(Grid grid) const;
};

} // namespace approx::cpu
