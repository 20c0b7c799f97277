// Samples an image at the points of a constant grid, which makes it a linear map.
#include "Disputes.h"
#include "Filter.h"
#include "Products.h"
#include "Table.h"

namespace approx::importer {
namespace {

/// The pixels that one sample reads, with their weights.
using Taps = llvm::SmallVector<std::pair<int64_t, Real>>;

/// One spatial axis of the image.
struct Axis {
  int64_t size;
  bool alignsCorners;
  std::string padding;

  /// From -1 and 1 at the image's ends to a position among its pixels.
  Real positionOf(Real normalized) const {
    const Real span = (normalized + Real{1}) * exactly(alignsCorners ? size - 1 : size);
    const Real position = (alignsCorners ? span : span - Real{1}) * Real{0.5};
    if (std::abs(position.value) > kMostElements || position.error > 0.25)
      refuse("Its grid has a point that is far outside the image, or is lost in rounding.");
    return position;
  }

  /// Absent for a zero.
  std::optional<int64_t> pixelAt(int64_t at) const {
    if (padding == "zeros")
      return at >= 0 && at < size ? std::optional(at) : std::nullopt;
    if (padding == "border" || size == 1)
      return std::clamp<int64_t>(at, 0, size - 1);
    const int64_t period = 2 * (alignsCorners ? size - 1 : size);
    return std::min(llvm::mod(at, period), llvm::mod((alignsCorners ? 0 : -1) - at, period));
  }
};

/// The weight of a pixel at this offset from the sample. `reach` is 1 for linear and 2 for cubic.
Real weightAt(Real offset, int reach) {
  if (std::abs(offset.value) >= reach + 2 * offset.error)
    return {};
  const Real d{std::min<double>(std::abs(offset.value), reach)};
  const Real rest = Real{1} - d;
  const Real weight = reach == 1    ? rest
                      : d.value < 1 ? rest * (Real{1} + d - Real{1.25} * d * d)
                                    : Real{0.75} * rest * (Real{2} - d) * (Real{2} - d);
  // Both kernels are continuous, and neither has a slope above 2.
  return weight + Real{0, 2 * offset.error};
}

Taps interpolation(const Axis &axis, Real normalized, int reach) {
  const Real position = axis.positionOf(normalized);
  const double overhang = axis.alignsCorners ? 0 : 0.5;
  // The reference moves the sample to the border, and PyTorch each pixel that it reads.
  if (reach == 2 && axis.padding == "border" &&
      (position.value < -overhang ||
       position.value > static_cast<double>(axis.size - 1) + overhang))
    refuseDisputed("It is cubic with border padding, and its grid leaves the image.",
                   "Clip the grid to [-1, 1].");
  Taps taps;
  const int64_t nearest = std::lround(position.value);
  for (int64_t at = nearest - reach; at <= nearest + reach; ++at)
    if (const std::optional<int64_t> pixel = axis.pixelAt(at))
      if (const Real weight = weightAt(position - exactly(at), reach); weight != Real{})
        taps.emplace_back(*pixel, weight);
  return taps;
}

/// `normalized` is as an engine holds it, which finds the position in the grid's type.
Taps nearestPixel(const Axis &axis, Real normalized, ElementType type) {
  Real position = axis.positionOf(normalized);
  // Every order of computing it is exact where the grid has few binary digits.
  const double unit = type.bits < 32 ? 0x1p-8 : 0x1p-24;
  const double scale = (std::abs(normalized.value) + 2) * static_cast<double>(axis.size);
  const double lastPlace = std::exp2(std::ceil(std::log2(4 * scale * unit)));
  if (normalized.error != 0 || std::fmod(normalized.value, lastPlace) != 0 || lastPlace > 1)
    position = position + Real{0, 4 * scale * unit};
  const auto [low, high] = extremesOf(position);
  const std::optional<int64_t> pixel = axis.pixelAt(std::llrint(low));
  if (pixel != axis.pixelAt(std::llrint(high)) || high - low >= 1)
    refuseDisputed("Its grid has a point so near the border of two pixels that rounding decides.",
                   "Use the linear mode, or move that point.");
  return pixel ? Taps{{*pixel, Real{1}}} : Taps{};
}

/// A term's error is a share of each weight, so a weight that may be zero becomes a difference.
void addWeight(Filter &filter, int32_t output, int32_t input, Real weight) {
  constexpr Real kSmall{0x1p-20};
  if (weight.error == 0 || 2 * std::abs(weight.value) > kSmall.value)
    return filter.add(output, input, weight);
  filter.add(output, input, weight + kSmall);
  filter.add(output, input, -kSmall);
}

Tensor gridSample(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 3);
  const Tensor &given = node.inputWithAxes(1, 3);
  const int64_t rank = x.rank() - 2;
  const int64_t batch = x.dims()[0];
  if (given.rank() != x.rank() || given.dims().front() != batch || given.dims().back() != rank)
    refuse("Its grid of shape {0} does not fit an input of shape {1}.", describe(given.dims()),
           describe(x.dims()));
  if (!x.type().isFloat())
    refuse("It samples integers, which is not supported. Cast them to floats first.");
  const std::string mode = node.opset < 20 ? node.choice("mode", {"bilinear", "bicubic", "nearest"})
                                           : node.choice("mode", {"linear", "cubic", "nearest"});
  const Tensor grid = mode == "nearest" ? given.stored() : given;
  const int reach = mode.ends_with("cubic") ? 2 : 1;
  std::vector<Axis> axes;
  for (const int64_t size : llvm::drop_begin(x.dims(), 2))
    axes.push_back({size, node.flag("align_corners"),
                    node.choice("padding_mode", {"zeros", "border", "reflection"})});

  const int64_t samples = grid.count() / rank;
  countOf(joined({samples}, Dims(rank, int64_t{2} * reach))); // Limits the work.
  const int64_t channels = x.dims()[1];
  Filter filter(x.count() / channels, samples);
  for (int32_t sample = 0; sample < samples; ++sample) {
    Taps taps = {{sample / (samples / batch), Real{1}}};
    for (const auto [index, axis] : llvm::enumerate(axes)) {
      // A point lists its coordinates from the last axis to the first.
      const Real at = grid.elements()[(sample + 1) * rank - 1 - static_cast<int64_t>(index)];
      const Taps along =
          mode == "nearest" ? nearestPixel(axis, at, grid.type()) : interpolation(axis, at, reach);
      Taps longer;
      for (const auto &[outer, share] : taps)
        for (const auto &[pixel, weight] : along)
          longer.emplace_back(outer * axis.size + pixel, share * weight);
      taps = std::move(longer);
    }
    for (const auto &[pixel, weight] : taps)
      addWeight(filter, sample, static_cast<int32_t>(pixel), weight);
  }
  const Tensor pixels = x.withAxisMoved(1, -1).reshaped({filter.map.inputs, channels});
  return applyFilters(node.emit, pixels, {{0, filter}})
      .reshaped(joined(llvm::ArrayRef(grid.dims()).drop_back(), {channels}))
      .withAxisMoved(-1, 1);
}

/// Each matrix times the coordinates of each pixel, with a 1 after them.
Tensor affineGrid(Node &node) {
  const Tensor &matrices = node.input(0);
  const Dims image = node.integerInput(1);
  const int64_t rank = std::ssize(image) - 2;
  if (rank < 1 || countOf(image) == 0 || matrices.dims() != Dims{image.front(), rank, rank + 1})
    refuse("Its matrices of shape {0} do not fit the size {1}.", describe(matrices.dims()),
           describe(image));
  const Dims sizes(llvm::drop_begin(image, 2));
  const bool alignsCorners = node.flag("align_corners");
  if (alignsCorners && llvm::is_contained(sizes, 1))
    refuseDisputed("It aligns the corners of an axis of one pixel.", "Set align_corners to 0.");
  const int64_t pixels = countOf(sizes);
  Reals points;
  points.reserve(countOf({pixels, rank + 1}));
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    int64_t rest = pixel;
    for (const int64_t size : llvm::reverse(sizes)) {
      points.append(exactly(2 * (rest % size) + 1 - size) /
                    exactly(alignsCorners ? size - 1 : size));
      rest /= size;
    }
    points.append({1});
  }
  return product(node.emit, Tensor::constant(matrices.type(), {pixels, rank + 1}, points),
                 matrices.withAxisMoved(-1, -2))
      .reshaped(joined(joined({image.front()}, sizes), {rank}));
}

} // namespace

std::vector<Operator> samplingOperators() {
  return {
      {"AffineGrid", affineGrid, Variables::First},
      {"GridSample", gridSample, Variables::First, "On a constant grid"},
  };
}

} // namespace approx::importer
