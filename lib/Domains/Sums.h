// Enclosures as planes, and their sums over lists of neurons. A point is an estimate, so one
// formula serves points and boxes.
#pragma once

#include "Bounds.h"

namespace approx {

/// One plane for an estimate, and otherwise two.
using Enclosed = Buffers;

/// An end that is not finite becomes a NaN, which is how an enclosure says nothing.
Enclosure enclosureIn(const Body &body, const Enclosed &value);

Enclosed enclosed(Builder &builder, Grid grid, llvm::function_ref<Enclosure(Body &)> formula);

/// Each plane of `value`, gathered by a table with one entry for each neuron of `shape`.
Buffers gathered(Builder &builder, const Buffers &value, mlir::ElementsAttr table, Shape shape);

/// For each of the `formulas` on the neurons of `grid`, its sum over each row of `lists`.
llvm::SmallVector<Enclosed>
sumsOver(Builder &builder, Grid grid, mlir::ElementsAttr lists, Shape result,
         llvm::function_ref<llvm::SmallVector<Enclosure>(Body &)> formulas);

} // namespace approx
