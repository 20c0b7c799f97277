// A module that has been checked, and what is kept for it between calls.
#pragma once

#include "approx/approx.h"
#include "exec/Packing.h"
#include "exec/WorkspacePool.h"

#include <string>
#include <string_view>

namespace approx::runtime::cuda {
class Card;
}

struct approx_verifier {
  explicit approx_verifier(const approx_module &module);

  /// The verifier for questions about which output is the largest. If the model ends in a softmax,
  /// that is one of its logits, which has this one's sizes and shares what it keeps.
  approx_verifier forLabels() const;

  /// Null if it was not compiled.
  const approx_program *find(std::string_view name) const;

  /// Throws if it was not compiled.
  const approx_program &program(std::string_view name) const;

  struct Kept {
    explicit Kept(const approx_module &module) : packed(module) {}

    approx::runtime::PackedTables packed;
    approx::runtime::WorkspacePool workspaces;
    std::mutex cardMutex;
    std::shared_ptr<approx::runtime::cuda::Card> card; ///< Null until a call uses one.
  };

  const approx_module &module;
  std::shared_ptr<Kept> kept;
  std::string prefix; ///< Of its programs' names in the module.
  /// The one that is being run, as --analyses names it.
  const char *analysis = "eval";
};
