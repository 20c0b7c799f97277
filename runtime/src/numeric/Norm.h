// The values of approx_norm.
#pragma once

#include <cstdint>
#include <span>

namespace approx::runtime {

/// Like "l2".
const char *normName(int32_t norm);

/// The norm that measures gradients, if this one measures steps.
int32_t dualOf(int32_t norm);

/// The length of a vector in an approx_norm, with no error bound.
double lengthIn(int32_t norm, std::span<const double> vector);

} // namespace approx::runtime
