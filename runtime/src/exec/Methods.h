// What each approx_method runs. Freestanding code shares this.
#pragma once

#include "approx/methods.h"
#include "exec/ProgramId.h"
#include "support/Names.h"

namespace approx::runtime {

/// How hidden layers are bounded, which decides what can be done when a query does not fit.
enum class Propagation : uint8_t {
  Intervals,
  Zonotope,
  Forward,         ///< A zonotope that may drop the symbols of its neurons.
  OutputsBackward, ///< Intervals, through whose lines only the outputs go back.
  Backward
};

/// The arguments that make a program run one method. docs/programs.md says what they mean.
struct Switches {
  int64_t parallel, symbols, parts, hiddenParts;
};

/// The argument `norm`, which has no effect without a ball.
inline int64_t normArgument(int32_t norm) { return norm == APPROX_NORM_1 ? 1 : 2; }

/// Of alpha-CROWN.
constexpr int kDefaultSteps = 20;

/// Up to here more parts cost little, and keep the workspace small.
constexpr int64_t kCheapParts = 64;

struct Method {
  Propagation propagation{};
  bool isParallel = false; ///< Whether an activation's two lines are.
  ProgramId program{};     ///< A method for derivatives has several, which JacobianBounder orders.
  ProgramId margins{};     ///< Bounds all of a label's margins in one run, if it was compiled.

  /// Whether it takes steps, after a first pass by CROWN.
  bool optimises() const { return program == ProgramId::AlphaCrown; }
  bool givesSlopes() const { return program == ProgramId::Zonotope || program == ProgramId::Crown; }

  /// Whether the runtime also runs CROWN's program for it: first, or if it does not fit.
  bool needsCrown() const { return propagation == Propagation::Zonotope || optimises(); }

  Switches switches(int64_t forms, int64_t parts, bool hasSymbols) const {
    const bool substitutes = forms > 0 || propagation >= Propagation::Forward;
    const bool hasZonotope =
        propagation != Propagation::Intervals && propagation != Propagation::OutputsBackward;
    return {isParallel, hasZonotope && hasSymbols, substitutes ? parts : 0,
            propagation == Propagation::Backward ? parts : 0};
  }
};

/// In the order of approx_method.
constexpr Method kMethods[] = {
    /* auto */ {},
    /* ibp */ {Propagation::Intervals, false, ProgramId::IbpObjective, ProgramId::MarginsIbp},
    /* zonotope */ {Propagation::Zonotope, true, ProgramId::Zonotope, ProgramId::MarginsZonotope},
    /* forward */ {Propagation::Forward, false, ProgramId::Zonotope, ProgramId::MarginsZonotope},
    /* fast-lin */ {Propagation::Backward, true, ProgramId::Crown, ProgramId::MarginsCrown},
    /* crown */ {Propagation::Backward, false, ProgramId::Crown, ProgramId::MarginsCrown},
    /* alpha-crown */
    {Propagation::Backward, false, ProgramId::AlphaCrown, ProgramId::MarginsAlphaCrown},
    /* fast-lip */ {Propagation::Intervals},
    /* recurjac */ {Propagation::Backward, true},
    /* recurjac-f0 */ {Propagation::Backward, true},
    /* recurjac-f1 */ {Propagation::Backward, true},
    /* linear */ {Propagation::Backward},
    /* crown-ibp */
    {Propagation::OutputsBackward, false, ProgramId::Crown, ProgramId::MarginsCrown}};
static_assert(std::size(kMethods) == kMethodNames.size());

inline bool boundsDerivatives(int32_t method) {
  return method >= APPROX_METHOD_FAST_LIP && method <= APPROX_METHOD_LINEAR;
}

inline bool boundsOutputs(int32_t method) {
  return method > APPROX_METHOD_AUTO && method < std::ssize(kMethods) && !boundsDerivatives(method);
}

/// With 0 steps, a method that optimises takes the default.
inline bool takesSteps(int32_t method, int32_t steps) {
  return steps == 0 || (steps > 0 && kMethods[method].optimises());
}

/// "none" for APPROX_METHOD_AUTO, which never runs as itself.
inline const char *methodName(int32_t method) {
  return method == APPROX_METHOD_AUTO ? "none" : kMethodNames[method];
}

} // namespace approx::runtime
