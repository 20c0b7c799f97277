// A module that has been checked, and what is kept for it between calls.
#pragma once

#include "Devices/WorkspacePool.h"
#include "approx/approx.h"

#include <string_view>

namespace approx::runtime::cuda {
class Card;
}

struct approx_verifier {
  explicit approx_verifier(const approx_module &module);

  bool hasProgram(std::string_view name) const;

  /// Throws if it was not compiled, or if its records are not of the sizes that the caller uses.
  const approx_program &program(std::string_view name, int64_t argumentSize,
                                int64_t resultSize) const;

  const approx_module &module;
  approx::runtime::WorkspacePool workspaces;
  std::mutex cardMutex;
  std::shared_ptr<approx::runtime::cuda::Card> card; ///< Null until a call uses one.
};
