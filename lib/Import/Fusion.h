// Which ops an engine may compute as one sum. It may *fuse* the next op into a sum, such as a bias,
// a scale or a residual, and *fold* a scale and a shift into the layer after them.
#pragma once

#include "Sizes.h"

namespace approx::importer {

/// Weights other than 1 or -1 that an engine may multiply together beforehand.
struct Folding {
  double error = 0; ///< The sum of the units of the roundings that this takes.
  int factors = 0;
  /// The sizes of the products of any of them lie between these.
  double least = 1;
  double most = 1;
};

/// How a linear op reads one input.
struct Link {
  bool isFused;
  bool isFolded;  ///< Whether it is not fused, and the input ends with a scale and a shift.
  bool isCovered; ///< Whether the input's own slack serves for this term.
};

/// A value, as the next op's sum would continue it.
struct Sum {
  double error = 0;   ///< The sum of the units of its roundings, one for each term.
  double flushed = 0; ///< The most that flushing its products and partial sums can lose.
  double longest =
      0; ///< The error, with its folding's, of the longest sum that it may be fused into.
  Folding folding{};
  int64_t node = -1;
  double unit = 0;        ///< Of its last op's type, if that rounds.
  bool isOpen = false;    ///< Whether it is rounded, or moves the neurons of such a value.
  bool isCovered = false; ///< Whether all its terms get slack.
  /// If its last ops scale and shift one value: the sizes of the shifts, and the scales.
  Sizes shifts{};
  Folding scales{};
  llvm::SmallVector<Link> links{};
};

/// For the results of a block's ops, from their `Marks`. Any other value has a default sum.
llvm::DenseMap<mlir::Value, Sum> findSums(mlir::Block &block);

} // namespace approx::importer
