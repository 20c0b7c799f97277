// The geometry of convolutions, pools and other maps that act on each axis by itself.
#pragma once

#include "Node.h"

namespace approx::importer {

/// Which positions along one axis feed which. An edge's `matrix` is below `kinds`.
struct AxisMap {
  int64_t inputs;
  int64_t outputs;
  int64_t kinds;
  std::vector<net::Edge> edges;

  static AxisMap identity(int64_t size);
};

Dims outputSizes(llvm::ArrayRef<AxisMap> axes);

/// One edge for each choice of an edge from every axis. Sites and matrices count row-major.
std::vector<net::Edge> crossEdges(llvm::ArrayRef<AxisMap> axes);

/// A kernel that slides along one axis. At step `s`, tap `t` lies on position
/// `s * stride + t * dilation - padBefore`, which is padding unless it is in [0, size).
struct Window {
  int64_t size;
  int64_t steps;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t padBefore;
  int64_t padAfter;

  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  /// From the first tap of the first step to the last tap of the last.
  int64_t reach() const { return (steps - 1) * stride + extent(); }
  /// Whether the last step reaches past the padding, as `ceil_mode` allows.
  bool overhangs() const { return reach() > padBefore + size + padAfter; }
  /// From positions to steps. An edge's `matrix` is its tap.
  AxisMap taps() const;
};

/// The windows of a convolution over the spatial sizes of its input.
std::vector<Window> convolutionWindows(Node &node, llvm::ArrayRef<int64_t> sizes,
                                       llvm::ArrayRef<int64_t> kernel);

/// The windows of a pool over an input of this shape, whose first two axes are not pooled.
std::vector<Window> poolWindows(Node &node, llvm::ArrayRef<int64_t> dims);

/// The windows of a transposed convolution, which takes a step for each position of its input.
std::vector<Window> transposedWindows(Node &node, llvm::ArrayRef<int64_t> steps,
                                      llvm::ArrayRef<int64_t> kernel);

} // namespace approx::importer
