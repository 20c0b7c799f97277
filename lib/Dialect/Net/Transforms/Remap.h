// Moves a term's weights to other sites and channels: the one rewrite behind layout and folding.
#pragma once

#include "Terms.h"

namespace approx::net {

/// The term that has weight `w * inputs.scales[i] * outputs.scales[o]` from `inputs.neurons[i]` to
/// `outputs.neurons[o]` wherever `term` has `w` from `i` to `o`. Its slack covers any rounding.
/// Unless both maps are identities, which give `term` itself, it has at most one edge for a pair
/// of sites, no matrix twice, no edge that is all zero, and the diagonal kind if that can hold it.
///
/// Returns null if two weights would land in one place, if a product would be tiny or not finite,
/// or if the matrices would need more than `mostWeights` entries.
///
/// A shared matrix is moved once, so time goes with the edges plus the stored weights.
TermAttr remap(TermAttr term, const NeuronMap &inputs, const NeuronMap &outputs,
               int64_t mostWeights);

} // namespace approx::net
