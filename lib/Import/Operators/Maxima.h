// Maxima over windows, as balanced trees of max(a, b) = a + relu(b - a).
#pragma once

#include "Emitter.h"

#include <map>

namespace approx::importer {

/// For each output along an axis, the positions that it is the maximum of. None is empty.
using Groups = std::vector<Indices>;

/// An axis that is not listed stays as it is. `x` is not empty.
Tensor maximaOver(Emitter &emit, const Tensor &x, const std::map<int64_t, Groups> &axes);

} // namespace approx::importer
