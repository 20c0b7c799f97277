// The choices between cost and tightness that several analyses share. None bears on soundness.
#pragma once

#include "approx/bounds.h"

#include <algorithm>
#include <cmath>

namespace approx::runtime {

/// A program's `work` leaves out its rows, of which about this many reach each neuron.
constexpr double kTypicalRows = 200;

/// Forms are dense, so with many outputs a run takes fewer than are allowed.
inline int64_t formsThatFit(int64_t outputs) {
  constexpr int64_t kMostCoefficients = 1 << 20;
  return std::clamp<int64_t>(kMostCoefficients / outputs, 1, approx_bounds_rows(outputs));
}

/// What a bound is wanted for. The value is how many times its rounding error it must resolve.
enum class Use : uint8_t {
  Reported = 128, ///< A user reads its digits.
  Pruning = 8,    ///< A search reads its sign, and can split again.
  Decided = 2     ///< Below this, rounding alone may have chosen the sign.
};

/// Every analysis begins in float32 and measures its `rounding`, by bounding the region's centre
/// alone. It stays there while that is small beside `size`: a width, a margin or a gap. False if
/// either is NaN.
inline bool float32Serves(Use use, double size, double rounding) {
  return std::isfinite(size) && size >= static_cast<int>(use) * rounding;
}

/// float32's rounding error over float64's.
constexpr double kF32OverF64 = 0x1p29;

/// In a deep network, an error that passes this share of its neuron's size becomes a symbol. The
/// outputs are then known to about a thousand times that share.
constexpr double kNotableAtPoint = 0x1p-26;
constexpr double kNotableOnSegment = 0x1p-20;

/// From this `work` on, a pass of back-substitution is too dear to be made on trial.
constexpr int64_t kLargeWork = int64_t{1} << 23;

/// Whether back-substitution begins with a zonotope. That is compiled in, so it goes by all inputs.
inline bool beginsWithZonotope(int64_t inputs) { return inputs <= APPROX_FEW_INPUTS; }

/// With more inputs that vary, halving one of them seldom helps.
inline bool splittingPays(int64_t varying) { return varying <= int64_t{2} * APPROX_FEW_INPUTS; }

/// Whether to split neurons instead of inputs, when halving the best input is expected to close
/// that share of a bound's gap.
inline bool halvingIsSlow(double share) { return share < 1.0 / 12; }

/// The same on a piecewise-linear network, after `depth` input splits. Boxes along a kink multiply
/// without end, and faster the more inputs vary, while a neuron is split only once.
inline bool kinksCostMore(int depth, int64_t varying, int64_t neurons) {
  constexpr int64_t kHalvingsOfEach = 10;
  return depth >= kHalvingsOfEach * varying || (varying > 3 && neurons <= 8 * varying);
}

/// Going forward costs a pass for each input that varies, and going back two for each unstable
/// neuron. Back-substitution is tighter, so it is kept until it is far dearer. A search that splits
/// inputs gives it up sooner, unless a first zonotope makes it quick.
inline approx_method cheapestMethod(Use use, int64_t inputs, int64_t varying, int64_t neurons) {
  constexpr int64_t kManyNeurons = 20'000;
  const bool splits = use == Use::Pruning && splittingPays(varying) && !beginsWithZonotope(inputs);
  const int64_t enough = splits ? 100 * varying : std::max(kManyNeurons, 500 * varying);
  return neurons >= enough ? APPROX_METHOD_FORWARD : APPROX_METHOD_CROWN;
}

} // namespace approx::runtime
