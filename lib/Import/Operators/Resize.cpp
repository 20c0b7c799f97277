// Resize, and its older form Upsample.
#include "Disputes.h"
#include "Engine.h"
#include "Filter.h"
#include "Table.h"

#include <set>

using llvm::ArrayRef;

namespace approx::importer {
namespace {

/// One axis of a resize. Its scale is `numerator / denominator`, so that it is exact.
struct Stretch {
  int64_t inputs;
  int64_t outputs;
  double numerator;
  double denominator;

  bool isScaled() const { return numerator != denominator; }
  bool keepsSize() const { return inputs == outputs; }
  bool shrinks() const { return numerator < denominator; }
  float scaleInFloat32() const { return static_cast<float>(numerator / denominator); }
};

struct Fraction {
  Real numerator;
  Real denominator;
};

/// Where output `x` lies among the inputs.
Fraction sourceOf(llvm::StringRef mode, const Stretch &axis, int64_t x) {
  const Real p{axis.numerator};
  const Real q{axis.denominator};
  if (mode == "asymmetric")
    return {exactly(x) * q, p};
  if (axis.outputs == 1 && (mode == "align_corners" || mode == "pytorch_half_pixel"))
    return {{0}, {1}};
  if (mode == "align_corners")
    return {exactly(x) * exactly(axis.inputs - 1), exactly(axis.outputs - 1)};
  if (mode == "tf_half_pixel_for_nn")
    return {exactly(2 * x + 1) * q, p + p};
  if (mode == "half_pixel_symmetric")
    return {exactly(axis.inputs - 1) * p + exactly(2 * x + 1 - axis.outputs) * q, p + p};
  return {exactly(2 * x + 1) * q - p, p + p};
}

/// As `sourceOf`, with each rounding that onnxruntime makes.
float sourceInFloat32(llvm::StringRef mode, const Stretch &axis, int64_t output) {
  const auto x = static_cast<float>(output);
  const auto inputs = static_cast<float>(axis.inputs);
  const auto outputs = static_cast<float>(axis.outputs);
  const float scale = axis.scaleInFloat32();
  if (mode == "asymmetric")
    return x / scale;
  if (axis.outputs == 1 && (mode == "align_corners" || mode == "pytorch_half_pixel"))
    return 0;
  if (mode == "align_corners")
    return x * (inputs - 1) / (outputs - 1);
  if (mode == "tf_half_pixel_for_nn")
    return (x + 0.5F) / scale;
  if (mode == "half_pixel_symmetric") {
    const float offset = inputs / 2 * (1 - outputs / (scale * inputs));
    return static_cast<float>(offset + (x + 0.5) / scale - 0.5);
  }
  return (x + 0.5F) / scale - 0.5F;
}

struct Sampling {
  /// How many pixels on each side a sample reads: 0 for the nearest, 1 for linear and 2 for cubic.
  int reach;
  std::string coordinates;
  /// Empty before opset 11, when the direction of the stretch chose it.
  std::string rounding;
  Real cubicSlope = {};
  bool excludesOutside = false;
};

/// The weight of a pixel at a distance of `whole + part`, where `part` and `rest` add up to 1. It
/// is factored, so that a weight near zero is still accurate.
Real weightAt(const Sampling &sampling, int whole, Real part, Real rest) {
  const Real a = sampling.cubicSlope;
  if (sampling.reach == 1)
    return rest;
  return whole == 0 ? rest * (Real{1} + part - (a + Real{2}) * part * part)
                    : a * part * rest * rest;
}

void addInterpolation(Filter &filter, int32_t output, const Fraction &source,
                      const Sampling &sampling) {
  const auto &[numerator, denominator] = source;
  const double remainder = std::fmod(numerator.value, denominator.value);
  const auto whole = std::lround((numerator.value - remainder) / denominator.value);
  const int64_t last = filter.map.inputs - 1;
  if (sampling.reach == 1 && (numerator.value <= 0 || whole >= last))
    return filter.add(output, numerator.value <= 0 ? 0 : last, {1});
  // A sample before the first pixel has a negative remainder, so its sides are exchanged.
  const int64_t ahead = remainder < 0 ? -1 : 1;
  const Real part = Real{std::abs(remainder)} / denominator;
  const Real rest = (denominator - Real{std::abs(remainder)}) / denominator;
  llvm::SmallVector<std::pair<int64_t, Real>> taps;
  for (int step = 0; step < sampling.reach; ++step)
    taps.append({{whole - ahead * step, weightAt(sampling, step, part, rest)},
                 {whole + ahead * (step + 1), weightAt(sampling, step, rest, part)}});
  const auto isExcluded = [&](const auto &tap) {
    return sampling.excludesOutside && (tap.first < 0 || tap.first > last);
  };
  Real total{1};
  for (const auto &tap : llvm::make_filter_range(taps, isExcluded))
    total = total - tap.second;
  llvm::erase_if(taps, isExcluded);
  for (const auto &[pixel, weight] : taps)
    filter.add(output, std::clamp<int64_t>(pixel, 0, last), weight / total);
}

int32_t nearestPixel(double at, const Stretch &axis, llvm::StringRef rule) {
  if (rule.empty())
    rule = axis.shrinks() ? "ceil" : "floor";
  const double pixel = rule == "floor"               ? std::floor(at)
                       : rule == "ceil"              ? std::ceil(at)
                       : rule == "round_prefer_ceil" ? std::floor(at + 0.5)
                                                     : std::ceil(at - 0.5);
  return static_cast<int32_t>(std::clamp<double>(pixel, 0, axis.inputs - 1));
}

/// Refuses a sample so close to the border between two pixels that rounding decides its side.
int32_t undisputedPixel(int32_t output, const Fraction &source, const Stretch &axis,
                        const Sampling &sampling) {
  const auto pixelAt = [&](double at) { return nearestPixel(at, axis, sampling.rounding); };
  const int32_t exact = pixelAt(source.numerator.value / source.denominator.value);
  const float rounded = sourceInFloat32(sampling.coordinates, axis, output);
  // Later releases of onnxruntime take what lies this close to a tie for the tie.
  constexpr float kTieWidth = 1e-6F;
  const float tie = std::floor(rounded) + 0.5F;
  for (const float at : {rounded, std::abs(rounded - tie) <= kTieWidth ? tie : rounded})
    if (pixelAt(at) != exact)
      refuseDisputed(
          llvm::formatv("From {0} to {1} pixels, its pixel {2} copies pixel {3} in exact "
                        "arithmetic, and pixel {4} in float32.",
                        axis.inputs, axis.outputs, output, exact, pixelAt(at)),
          "Pick the pixels with Gather, enlarge by a whole factor, or use the linear mode.");
  return exact;
}

Filter resizingFilter(const Stretch &axis, const Sampling &sampling) {
  Filter filter(axis.inputs, axis.outputs);
  for (int32_t output = 0; output < axis.outputs; ++output) {
    const Fraction source = sourceOf(sampling.coordinates, axis, output);
    if (source.numerator.error != 0 || source.denominator.error != 0)
      refuse("Its sizes are too large to place its samples exactly.");
    if (sampling.reach > 0)
      addInterpolation(filter, output, source, sampling);
    else
      filter.add(output, undisputedPixel(output, source, axis, sampling), {1});
  }
  return filter;
}

/// The weights of each output add up to 1, so their values do not matter.
bool changesNothing(const Filter &filter) {
  return filter.map.inputs == filter.map.outputs &&
         llvm::all_of(filter.map.edges, [](net::Edge edge) { return edge.input == edge.output; });
}

/// `inFloat32` is the size that onnxruntime computes.
void requireOneSize(const Stretch &axis, float inFloat32) {
  if (inFloat32 != static_cast<float>(axis.outputs))
    refuseDisputed(llvm::formatv("It scales {0} pixels to {1} in exact arithmetic, and to {2} in "
                                 "float32.",
                                 axis.inputs, axis.outputs, static_cast<int64_t>(inFloat32)),
                   "Export it with the exact sizes of its output, and with no scales or "
                   "keep_aspect_ratio_policy.");
}

std::vector<Stretch> stretchByScales(ArrayRef<int64_t> inputs, const Tensor &scales) {
  std::vector<Stretch> stretches;
  for (const auto [index, size] : llvm::enumerate(inputs)) {
    const auto scale = static_cast<float>(scales.stored(index));
    const double outputs = std::floor(static_cast<double>(size) * scale);
    if (std::isnan(outputs) || outputs < 1 || outputs > kMostElements)
      refuse("Its scale {0:E} gives an axis of size {1} an empty or oversized shape.", scale, size);
    stretches.push_back({size, static_cast<int64_t>(outputs), scale, 1});
    requireOneSize(stretches.back(), std::floor(static_cast<float>(size) * scale));
  }
  return stretches;
}

std::vector<Stretch> stretchToSizes(ArrayRef<int64_t> inputs, ArrayRef<int64_t> sizes,
                                    llvm::StringRef policy) {
  if (countOf(sizes) == 0)
    refuse("Its sizes {0} give an empty shape.", describe(sizes));
  std::vector<Stretch> stretches;
  for (const auto [from, to] : llvm::zip(inputs, sizes))
    stretches.push_back({from, to, static_cast<double>(to), static_cast<double>(from)});
  if (policy == "stretch")
    return stretches;
  const auto [least, most] = std::ranges::minmax(
      stretches, {}, [](const Stretch &axis) { return axis.numerator / axis.denominator; });
  const Stretch &common = policy == "not_larger" ? least : most;
  for (Stretch &axis : stretches) {
    axis = {axis.inputs, (2 * axis.inputs * common.outputs + common.inputs) / (2 * common.inputs),
            common.numerator, common.denominator};
    if (axis.outputs == 0)
      refuse("Its sizes {0} give an empty shape.", describe(sizes));
    requireOneSize(axis, std::round(static_cast<float>(axis.inputs) * axis.scaleInFloat32()));
  }
  return stretches;
}

std::vector<Stretch> readStretches(Node &node, ArrayRef<int64_t> inputs) {
  const std::string policy =
      node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const size_t scalesAt = node.opset < 11 ? 1 : 2;
  const bool hasSizes = node.hasInput(3) && node.input(3).count() > 0;
  if (hasSizes && node.hasInput(scalesAt) && node.input(scalesAt).count() > 0)
    refuse("It has both scales and sizes, which ONNX forbids.");
  const Tensor given =
      node.has("scales") ? node.floats("scales") : node.input(hasSizes ? 3 : scalesAt);
  if (given.count() != std::ssize(inputs))
    refuse("It has {0} scales or sizes for the shape {1}.", given.count(), describe(inputs));
  return hasSizes ? stretchToSizes(inputs, node.integerInput(3), policy)
                  : stretchByScales(inputs, given);
}

Sampling readSampling(Node &node) {
  node.ignore({"extrapolation_value"}); // It bears only on a mode that is refused.
  const std::string mode = node.choice("mode", {"nearest", "linear", "bilinear", "cubic"});
  const int reach = mode == "nearest" ? 0 : mode == "cubic" ? 2 : 1;
  if (node.opset < 11 && reach < 2)
    return {reach, "asymmetric", ""};
  return {reach,
          node.choice("coordinate_transformation_mode",
                      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                       "asymmetric", "tf_half_pixel_for_nn"}),
          node.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
          {node.real("cubic_coeff_a", -0.75F)},
          node.flag("exclude_outside")};
}

Dims readAxes(Node &node, int64_t rank) {
  const Dims listed = node.integers("axes", allAxes(rank));
  Dims axes = resolveAxes(listed, rank);
  // onnxruntime does not resize such an axis.
  if (axes != listed)
    refuseDisputed("It counts an axis from the end.",
                   "Export it with the axes " + describe(axes) + ".");
  return axes;
}

/// Adds up the inputs that each output reads, and the next on either side.
Filter neighbourhoodsOf(const Filter &filter) {
  std::set<std::pair<int32_t, int32_t>> pairs;
  for (const net::Edge &edge : filter.map.edges)
    for (const int32_t input : {edge.input - 1, edge.input, edge.input + 1})
      if (input >= 0 && input < filter.map.inputs)
        pairs.emplace(edge.output, input);
  Filter sums(filter.map.inputs, filter.map.outputs);
  for (const auto [output, input] : pairs)
    sums.add(output, input, {1});
  return sums;
}

/// An engine places its samples in float32. So even a weight of 0 may be off by some units for each
/// pixel of the axis.
Tensor withMisplacedSamples(Emitter &emit, const Tensor &y, const Tensor &x, const Filters &filters,
                            const Sampling &sampling) {
  if (!emit.rounding || filters.empty())
    return y;
  const double steepness = sampling.reach == 1 ? 1 : 4 * (1 + std::abs(sampling.cubicSlope.value));
  const double perPixel = 4 * kFloat32.unit() / emit.rounding->unit();
  Filters neighbourhoods;
  double units = 0;
  for (const auto &[axis, filter] : filters) {
    neighbourhoods.emplace(axis, neighbourhoodsOf(filter));
    units += steepness * (4 + perPixel * static_cast<double>(filter.map.inputs));
  }
  const Tensor sizes = applyFilters(emit, emit.activate(x, "abs"), neighbourhoods);
  return emit.perturbed(y, {.ofArgument = units}, &sizes);
}

Tensor resize(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 1);
  const Sampling sampling = readSampling(node);
  const bool antialiases = node.flag("antialias") && sampling.reach > 0;
  const Dims axes = readAxes(node, x.rank());
  const Dims inputs = llvm::map_to_vector(axes, [&](int64_t axis) { return x.dims()[axis]; });
  const std::vector<Stretch> stretches = readStretches(node, inputs);
  const bool scalesAxisOne = llvm::any_of(llvm::zip(axes, stretches), [](const auto &each) {
    return std::get<0>(each) == 1 && std::get<1>(each).isScaled();
  });
  const bool isCubicChannelsLast = sampling.reach == 2 && x.rank() == 4 && scalesAxisOne;
  // Whether onnxruntime copies an axis that keeps its size, where the text resamples it.
  const bool engineCopies = antialiases || isCubicChannelsLast ||
                            llvm::all_of(stretches, std::mem_fn(&Stretch::keepsSize));
  Filters filters;
  for (const auto [axis, stretch] : llvm::zip(axes, stretches)) {
    if (antialiases && stretch.shrinks())
      refuse("Shrinking with antialias is not supported. Export it with antialias off.");
    Filter filter = resizingFilter(stretch, sampling);
    if (changesNothing(filter))
      continue;
    if (!stretch.isScaled())
      refuseDisputed("Its coordinate_transformation_mode shifts an axis whose scale is 1.",
                     "Export it with half_pixel.");
    if (engineCopies && stretch.keepsSize())
      refuseDisputed("Its scale is not 1, and yet leaves the size of an axis as it is.",
                     "Export it with a scale of 1 for that axis.");
    filters.emplace(axis, std::move(filter));
  }
  return withMisplacedSamples(node.emit, applyFilters(node.emit, x, filters), x, filters, sampling);
}

} // namespace

std::vector<Operator> resizeOperators() {
  return {
      {"Resize", resize, Variables::First,
       "No `tf_crop_and_resize`, and no `antialias` when shrinking"},
      {"Upsample", resize, Variables::First},
  };
}

} // namespace approx::importer
