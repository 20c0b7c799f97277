// Finds the linear ops that mix no neurons, and so lose nothing of a box.
#pragma once

#include "approx/Dialect/Net/Net.h"

namespace approx::net {

/// Whether it has one input, of which each of its neurons reads one neuron at most. It may say no
/// where that depends on weights that are not known yet.
bool onlySelects(LinearOp op);

} // namespace approx::net
