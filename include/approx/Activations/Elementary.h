// Enclosures of the elementary functions, built from arithmetic alone: no target needs a libm.
// docs/activations.md states the error of each.
#pragma once

#include "approx/Activations/Enclosure.h"

namespace approx {

Enclosure exp(Enclosure x);
/// exp(x) - 1, accurate near 0.
Enclosure expm1(Enclosure x);
/// Of the part of `x` that is not negative.
Enclosure log(Enclosure x);
Enclosure tanh(Enclosure x);
/// 1 / (1 + exp(-x))
Enclosure sigmoid(Enclosure x);
/// log(1 + exp(x))
Enclosure softplus(Enclosure x);
Enclosure erf(Enclosure x);
/// 1 - erf(x), accurate where it is small.
Enclosure erfc(Enclosure x);
Enclosure atan(Enclosure x);
/// Beyond |x| = 2^26 the enclosure of these two is [-1, 1], and the estimate is a NaN.
Enclosure sin(Enclosure x);
Enclosure cos(Enclosure x);
/// Unless the exponent is an integer, of the part of `x` that is not negative.
Enclosure pow(Enclosure x, double exponent);

} // namespace approx
