// Ways to lay a set of numbered neurons out as sites and channels.
#pragma once

#include "Terms.h"

namespace approx::net {

struct Arrangement {
  Shape shape;
  /// The neuron at each position, in row-major order.
  std::vector<int32_t> neurons;

  llvm::ArrayRef<int32_t> site(int64_t index) const {
    return llvm::ArrayRef(neurons).slice(index * shape.channels, shape.channels);
  }

  /// Takes each position of `other`, which has the same neurons, to that neuron's position here.
  NeuronMap positionsOf(const Arrangement &other) const;
};

/// Splits the sites of `arrangement` until none straddles two sites of `other`. Neither one's
/// matrices then need padding with zeros.
Arrangement commonRefinement(const Arrangement &arrangement, const Arrangement &other);

/// Arranges `count` neurons as their partners are arranged in `model`. `partners` gives for each
/// neuron of `model` one of them or `kNoNeuron`, and none twice. Those without a partner follow
/// in sites of their own. There is no result if sites would have to be cut very small.
std::optional<Arrangement> imitate(const Arrangement &model, llvm::ArrayRef<int32_t> partners,
                                   int64_t count);

/// What one neuron reads of the layers before it.
struct Reads {
  std::vector<int64_t> sites;
  int64_t first = 0; ///< The position of one of those neurons.
};

/// Neurons that read the same sites share a site, in the order of their `first`. Sites that would
/// differ in size are cut to one size if `mayCut`, and otherwise there is no result.
std::optional<Arrangement> bySitesRead(std::vector<Reads> reads, bool mayCut);

/// A site no wider than this costs little even when its matrices are mostly zeros.
constexpr int64_t kNarrowSite = 2 * kLanes;

/// Cuts wide sites into narrow ones, and narrow ones into single neurons.
Arrangement narrowed(Arrangement arrangement);

/// One site or, if that is very wide, several equal ones. The matrices between them then fit in
/// cache, and sums over them round less.
Shape shapeOfVector(int64_t neurons);

/// A rectangle of pixels in a row-major image that is `imageWidth` wide.
struct PixelBlock {
  int64_t imageWidth;
  int64_t height;
  int64_t width;
  /// If not 0, blocks begin one pixel up and to the left, and wrap around an image of so many rows.
  /// They then line up with the windows of a padded convolution of stride 2.
  int64_t wrapHeight = 0;

  int64_t blockOf(int64_t pixel) const {
    const int64_t row = wrapHeight ? (pixel / imageWidth + 1) % wrapHeight : pixel / imageWidth;
    const int64_t column = (pixel + (wrapHeight ? 1 : 0)) % imageWidth;
    return row / height * (imageWidth / width) + column / width;
  }
};

/// The small blocks that tile an image of so many pixels, whatever its width.
std::vector<PixelBlock> pixelBlocks(int64_t pixels);

/// Makes each block of sites one site.
Arrangement blocked(const Arrangement &arrangement, PixelBlock block);

} // namespace approx::net
