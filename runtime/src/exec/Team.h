// Several threads on one query. Each runs the whole program in a workspace of its own, and they
// share out only the rounds of a repeat, which is where back-substitution spends its time.
#pragma once

#include "exec/Cores.h"
#include "support/Pages.h"

#include <span>

namespace approx::runtime {

/// Runs a call of one query. Helpers start only once the program offers rounds to share, and a core
/// is idle. Each of their workspaces is as large as the call's, or is yet to be reserved.
void runAsTeam(const approx_program &program, approx_call call, std::span<Pages> helpers,
               Cores &cores);

} // namespace approx::runtime
