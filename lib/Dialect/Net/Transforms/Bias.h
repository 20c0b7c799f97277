// A linear op's bias and its radius, as one ball for each neuron.
#pragma once

#include "approx/Dialect/Net/Net.h"

namespace approx::net {

/// A real number that is within `radius` of `centre`.
struct Ball {
  double centre = 0;
  double radius = 0;
  bool operator==(const Ball &) const = default;
};

/// In row-major order.
using Bias = std::vector<Ball>;

Bias readBias(LinearOp op);

/// Stores `bias` in the smallest tables that hold it, or in none if it is exactly zero.
void writeBias(LinearOp op, const Bias &bias);

/// Adds the image of `input` under `term` to `sum`. Fails if the result is not finite.
llvm::LogicalResult addImage(TermAttr term, const Bias &input, Bias &sum);

} // namespace approx::net
