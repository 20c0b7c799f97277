// Lengths of vectors, in each approx_norm.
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

/// At least that length. The error that it allows for is 8 roundings more than its own.
double lengthUp(int32_t norm, std::span<const double> vector);

/// At most that length, and finite.
double lengthDown(int32_t norm, std::span<const double> vector);

/// At least the distance of a point from a centre, which may be a rounded decimal.
double distanceUp(int32_t norm, std::span<const double> point, std::span<const double> center);

} // namespace approx::runtime
