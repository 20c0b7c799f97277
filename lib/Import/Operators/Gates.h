// Activations that exporters spell as a value times a gate on that value.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// Says that a tensor is `slope * of + intercept`.
struct Line {
  Tensor of;
  Real slope{1};
  Real intercept{};

  Real at(Real x) const { return slope * x + intercept; }
};

/// Present if `y` is visibly the variable `x` with all neurons scaled and shifted alike, or is one
/// number.
std::optional<Line> lineFrom(const Tensor &x, const Tensor &y);

/// `x * gate` as one scaled activation, where that is exact. Both are variables.
std::optional<Tensor> asGatedActivation(Emitter &emit, const Tensor &x, const Tensor &gate);

/// f(other), if the variable `y` is visibly f(x) for a function f of one number with f(0) = 0.
std::optional<Tensor> reapplied(Emitter &emit, const Tensor &y, const Tensor &x,
                                const Tensor &other);

/// f(other), if `y` is visibly f(x) for any function f of one number, or is a constant.
std::optional<Tensor> replayed(Emitter &emit, const Tensor &y, const Tensor &x,
                               const Tensor &other);

} // namespace approx::importer
