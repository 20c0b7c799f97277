#include "Window.h"

#include "Disputes.h"

using llvm::ArrayRef;

namespace approx::importer {
namespace {

/// The upper limit keeps products of two such numbers from overflowing.
Dims checked(llvm::StringRef name, ArrayRef<int64_t> values, size_t count, int64_t least) {
  if (values.size() != count ||
      llvm::any_of(values, [&](int64_t x) { return x < least || x > kMostElements; }))
    refuse("Its {0} is {1}, but the input's shape calls for {2} number(s) from {3} to {4}.", name,
           describe(values), count, least, kMostElements);
  return Dims(values);
}

/// An attribute whose default is also its least value.
Dims perAxis(Node &node, llvm::StringRef name, size_t count, int64_t least) {
  return checked(name, node.integers(name, Dims(count, least)), count, least);
}

/// Without `size` and `steps`.
std::vector<Window> readWindows(Node &node, size_t rank, ArrayRef<int64_t> kernel) {
  checked("kernel_shape", kernel, rank, 1);
  const Dims strides = perAxis(node, "strides", rank, 1);
  const Dims dilations = perAxis(node, "dilations", rank, 1);
  const Dims pads = perAxis(node, "pads", 2 * rank, 0);
  std::vector<Window> windows;
  windows.reserve(rank);
  for (size_t axis = 0; axis < rank; ++axis)
    windows.push_back(
        {0, 0, kernel[axis], strides[axis], dilations[axis], pads[axis], pads[rank + axis]});
  return windows;
}

std::string readAutoPad(Node &node) {
  std::string mode = node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (mode != "NOTSET" && llvm::any_of(node.integers("pads", {}), std::identity()))
    refuse("It has both pads and auto_pad, which ONNX forbids. Export it with one of them.");
  return mode;
}

constexpr llvm::StringRef kUseExplicitPads = "Export it with explicit pads in place of auto_pad.";

[[noreturn]] void refuseNegativePadding() {
  refuseDisputed("Its stride exceeds its kernel, so auto_pad asks for negative padding.",
                 kUseExplicitPads);
}

void splitPadding(Window &window, int64_t total, bool extraAtEnd) {
  window.padBefore = extraAtEnd ? total / 2 : total - total / 2;
  window.padAfter = total - window.padBefore;
}

/// Pads so that there is a step for each stride that starts in the input.
void padToSame(Window &window, bool extraAtEnd) {
  window.steps = llvm::divideCeilSigned(window.size, window.stride);
  const int64_t total = window.reach() - window.size;
  // Some engines clamp the total at zero. Others round its half towards zero, and crop.
  if (total < (extraAtEnd ? -1 : -2))
    refuseNegativePadding();
  splitPadding(window, std::max<int64_t>(total, 0), extraAtEnd);
}

/// `ceilMode` keeps a last window that reaches past the padding, but none that starts after the
/// input.
int64_t stepsOf(const Window &window, bool ceilMode) {
  const int64_t room = window.padBefore + window.size + window.padAfter - window.extent();
  if (!ceilMode)
    return llvm::divideFloorSigned(room, window.stride) + 1;
  return std::min(llvm::divideCeilSigned(room, window.stride) + 1,
                  llvm::divideCeilSigned(window.padBefore + window.size, window.stride));
}

std::vector<Window> slidingWindows(Node &node, ArrayRef<int64_t> sizes, ArrayRef<int64_t> kernel,
                                   bool ceilMode) {
  std::vector<Window> windows = readWindows(node, sizes.size(), kernel);
  const std::string autoPad = readAutoPad(node);
  for (auto [window, size] : llvm::zip(windows, sizes)) {
    window.size = size;
    if (autoPad.starts_with("SAME"))
      padToSame(window, autoPad == "SAME_UPPER");
    else
      window.steps = stepsOf(window, ceilMode);
    if (window.steps < 1)
      refuse("Its kernel of shape {0} does not fit in an image of shape {1}.\n"
             "Check the shape of the model's input.",
             describe(kernel), describe(sizes));
  }
  return windows;
}

/// Pads a transposed convolution, whose output would have the size `full`, to its `output_shape`.
void padToShape(Window &window, int64_t full, bool extraAtEnd, int64_t opset) {
  const llvm::StringRef rewrite =
      "Export it with pads and output_padding in place of output_shape.";
  const int64_t total = full - window.size;
  // One more element goes at the end, if no further step would fit there.
  if (total < -1 || (total < 0 && window.size - window.reach() >= window.stride))
    refuseDisputed("Its output_shape is larger than its kernel reaches.", rewrite);
  // The text changed the side that gets the odd element.
  if (opset < 11 && total > 0 && total % 2 != 0)
    refuseDisputed("Its output_shape calls for an odd amount of padding, before opset 11.",
                   rewrite);
  splitPadding(window, std::max<int64_t>(total, 0), extraAtEnd);
}

} // namespace

AxisMap AxisMap::identity(int64_t size) { return Window{size, size, 1, 1, 1, 0, 0}.taps(); }

AxisMap Window::taps() const {
  AxisMap map{size, steps, kernel, {}};
  map.edges.reserve(countOf({steps, kernel}));
  for (int32_t step = 0; step < steps; ++step)
    for (int32_t tap = 0; tap < kernel; ++tap)
      if (const int64_t at = step * stride + tap * dilation - padBefore; at >= 0 && at < size)
        map.edges.push_back({step, static_cast<int32_t>(at), tap});
  return map;
}

Dims outputSizes(ArrayRef<AxisMap> axes) {
  return llvm::map_to_vector(axes, [](const AxisMap &axis) { return axis.outputs; });
}

std::vector<net::Edge> crossEdges(ArrayRef<AxisMap> axes) {
  // These three limit the size.
  countOf(outputSizes(axes));
  countOf(llvm::map_to_vector(axes, [](const AxisMap &axis) { return axis.kinds; }));
  countOf(llvm::map_to_vector(
      axes, [](const AxisMap &axis) -> int64_t { return std::ssize(axis.edges); }));
  std::vector<net::Edge> edges = {{0, 0, 0}};
  for (const AxisMap &axis : axes) {
    std::vector<net::Edge> longer;
    longer.reserve(edges.size() * axis.edges.size());
    for (const net::Edge &outer : edges)
      for (const net::Edge &inner : axis.edges)
        longer.push_back({static_cast<int32_t>(outer.output * axis.outputs + inner.output),
                          static_cast<int32_t>(outer.input * axis.inputs + inner.input),
                          static_cast<int32_t>(outer.matrix * axis.kinds + inner.matrix)});
    edges = std::move(longer);
  }
  return edges;
}

std::vector<Window> convolutionWindows(Node &node, ArrayRef<int64_t> sizes,
                                       ArrayRef<int64_t> kernel) {
  return slidingWindows(node, sizes, kernel, false);
}

std::vector<Window> poolWindows(Node &node, ArrayRef<int64_t> dims) {
  std::vector<Window> windows = slidingWindows(
      node, dims.drop_front(2), node.attribute<Dims>("kernel_shape"), node.flag("ceil_mode"));
  const std::string autoPad = readAutoPad(node);
  for (const Window &window : windows) {
    // onnxruntime pads as if the kernel were not dilated.
    if (autoPad.starts_with("SAME") && window.extent() != window.kernel)
      refuseDisputed("It has both dilations and auto_pad.", kUseExplicitPads);
    // onnxruntime keeps this window, and the text does not.
    if (autoPad == "VALID" && window.overhangs())
      refuseDisputed("Its ceil_mode adds a window that its auto_pad of VALID rules out.",
                     kUseExplicitPads);
  }
  return windows;
}

std::vector<Window> transposedWindows(Node &node, ArrayRef<int64_t> steps,
                                      ArrayRef<int64_t> kernel) {
  const size_t rank = steps.size();
  std::vector<Window> windows = readWindows(node, rank, kernel);
  const std::string autoPad = readAutoPad(node);
  const Dims extra = perAxis(node, "output_padding", rank, 0);
  Dims wanted = node.integers("output_shape", {});
  // Some exporters put the batch and the channels in front.
  if (!wanted.empty())
    wanted = checked("output_shape", ArrayRef(wanted).drop_front(wanted.size() == rank + 2 ? 2 : 0),
                     rank, 1);
  for (auto [axis, window] : llvm::enumerate(windows)) {
    window.steps = steps[axis];
    // onnxruntime then takes its input to be larger than it is.
    if (extra[axis] >= window.stride)
      refuseDisputed("Its output_padding is not below its stride.",
                     "Export it without pads, output_padding or a bias, and follow it with a Pad "
                     "and an Add.");
    const int64_t full = window.reach() + extra[axis];
    if (!wanted.empty()) {
      window.size = wanted[axis];
      padToShape(window, full, autoPad == "SAME_UPPER", node.opset);
    } else if (autoPad.starts_with("SAME")) {
      window.size = window.steps * window.stride;
      if (window.size > full)
        refuseNegativePadding();
      splitPadding(window, full - window.size, autoPad == "SAME_UPPER");
    } else {
      window.size = full - window.padBefore - window.padAfter;
    }
    if (countOf({window.size}) == 0)
      refuse("Its pads leave nothing of the output's shape.");
  }
  return windows;
}

} // namespace approx::importer
