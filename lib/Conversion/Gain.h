// How much a linear term can lengthen a vector.
#pragma once

#include "approx/Dialect/Net/Net.h"

namespace approx {

/// At least the term's spectral norm, whatever its real weights are. For a dense layer of moderate
/// size it is within about 1% of that norm. For a convolution it can be a few times larger.
/// The table has one row of one number.
mlir::ElementsAttr gainOf(net::TermAttr term);

} // namespace approx
