#pragma once

namespace approx::runtime {

/// Whether the call that this thread works for was stopped, and its moment of grace has passed too.
/// Loops that can be long and run no batch ask it. The executor defines it.
bool isOverdue();

} // namespace approx::runtime
