// A picture of which of some intervals are proved positive, and which negative.
#pragma once

#include "report/Page.h"

#include <span>

namespace approx::runtime::html {

/// A cell for each element of a tensor. An image's channels are stacked, or else interleaved.
Markup signMap(std::span<const double> lower, std::span<const double> upper, const Shape &shape,
               std::string_view caption);

Markup signLegend();

} // namespace approx::runtime::html
