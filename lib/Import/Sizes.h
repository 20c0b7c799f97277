// Sums of the sizes of a linear op's weights, with one number for each neuron.
#pragma once

#include "approx/Dialect/Net/Net.h"

namespace approx::importer {

using Sizes = std::vector<double>;

/// The table may be null, or have one row for all sites.
Sizes sizesIn(mlir::ElementsAttr table, Shape shape);

/// For each output, the sum of `measure(|weight|)`, each times its input's factor if there are any.
Sizes sumsOf(net::TermAttr term, Shape output, llvm::function_ref<double(double)> measure,
             llvm::ArrayRef<double> factors = {});

inline double itself(double weight) { return weight; }
inline double largestOf(const Sizes &sizes) { return *llvm::max_element(sizes); }

void addTo(Sizes &sums, const Sizes &more, double factor);

} // namespace approx::importer
