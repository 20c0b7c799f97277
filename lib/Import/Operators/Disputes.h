// Corners of ONNX that have two meanings. docs/operators.md lists them, and test/Engines finds
// them.
#pragma once

#include "Refusal.h"

namespace approx::importer {

/// Both are whole sentences. `rewrite` says how to export a node that has one meaning.
[[noreturn]] inline void refuseDisputed(const std::string &corner, llvm::StringRef rewrite) {
  refuse("{0}\nThere inference engines disagree, so a proof would be false for some of them.\n{1}",
         corner, rewrite);
}

} // namespace approx::importer
