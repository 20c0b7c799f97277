// Adds the weights of two terms, which may cancel although their errors never do.
#pragma once

#include "Terms.h"

namespace approx::net {

/// The sizes of the weights of `first + sign * second`, as a share of those of both: from 0 if they
/// cancel to 1 if they have nothing in common. Both must map the same shapes, and neither may join
/// a pair of sites twice.
double shareLeft(TermAttr first, double sign, TermAttr second);

/// Terms whose sum can have any real weights that `first + sign * second` can, where each of the
/// two is anywhere within its own slack. `sign` is 1 or -1. There are none if that is exactly zero.
llvm::SmallVector<TermAttr> sumOf(TermAttr first, double sign, TermAttr second);

} // namespace approx::net
