// What is assumed of an inference engine, with `--arithmetic=deployed`. docs/deployed.md states it
// for users, and test/Engines/accuracy.py checks the functions' part.
#pragma once

#include "Stored.h"

#include <cmath>

namespace approx::importer {

/// How far an engine's value y of a function of x may be from the real one, in units of the type's
/// rounding: `relative` |y| + `absolute` + `ofArgument` |x|.
struct Accuracy {
  double relative = 0;
  double absolute = 0;
  double ofArgument = 0;
};

/// The units that an engine's elementary functions may each lose.
constexpr double kFunctionUnits = 16;

/// Covers the importer's own rounding while it works out an engine's errors.
constexpr double kUp = 1 + 0x1p-20;

/// The share by which roundings whose units add up to this can move a number.
inline double shareOfUnits(double units) { return std::expm1(units) * kUp; }

/// By the name of an activation.
Accuracy accuracyOf(llvm::StringRef function, llvm::ArrayRef<double> parameters);

/// Whether it only moves, selects or compares numbers. The nodes in a branch speak for themselves,
/// and a cast rounds by itself.
bool roundsNothing(const GraphNode &node);

/// The type in which an engine rounds while it computes this node from variables, or none if all
/// engines compute it exactly. Refuses a node whose rounding has no known bound.
std::optional<ElementType> roundingOf(const GraphNode &node, const Operands &inputs);

/// The real constant, with errors that reach whatever an engine holds of it.
Tensor asHeld(const Tensor &constant);

} // namespace approx::importer
