// Normalisation by the statistics of the input itself.
#include "Disputes.h"
#include "Elementwise.h"
#include "Engine.h"
#include "Filter.h"
#include "Reductions.h"
#include "Table.h"

#include "approx/Support/Rounding.h"

namespace approx::importer {
namespace {

Dims axesFrom(int64_t first, const Tensor &x) {
  return Dims(llvm::ArrayRef<int64_t>(allAxes(x.rank())).drop_front(first));
}

/// offset + squares. The clip changes no value, and keeps a loose bound on a sum of squares inside
/// the domain of a power.
Tensor plusSquares(Emitter &emit, const Tensor &squares, double offset) {
  const double least =
      emit.rounding
          ? std::max(offset * (1 - emit.errorOf(kFunctionUnits)) - emit.rounding->leastNormal(),
                     std::min(2 * offset, 0.0))
          : offset;
  return clipped(emit, emit.sum({{squares}, {Tensor::scalar({offset})}}), least, kInfinity);
}

Tensor timesPower(Emitter &emit, const Tensor &x, const Tensor &base, double exponent) {
  return multiplied(emit, x, emit.activate(base, "pow", exponent));
}

/// mean(x^2), over all axes from `first` on.
Tensor meanSquare(Emitter &emit, const Tensor &x, int64_t first) {
  return reduceAxes(emit, emit.activate(x, "square"), axesFrom(first, x), true);
}

Tensor standardized(Node &node, const Tensor &x, int64_t first) {
  Emitter &emit = node.emit;
  const int64_t count = countOf(llvm::ArrayRef(x.dims()).drop_front(first));
  const Tensor mean = reduceAxes(emit, x, axesFrom(first, x), true);
  const Tensor centred = emit.sum({{x}, {mean, Tensor::scalar({-1})}});
  // An engine may take the variance as mean(x^2) - mean^2, and then errs by a share of both.
  const double units = 4 * (static_cast<double>(count) + kFunctionUnits);
  Tensor base = plusSquares(emit, emit.perturbed(meanSquare(emit, centred, first), {units}),
                            node.real("epsilon", 1e-5F));
  if (emit.rounding) {
    const Tensor square = emit.activate(mean, "square");
    base = emit.perturbed(base, {.ofArgument = units}, &square);
  }
  const Tensor unit = timesPower(emit, centred, base, -0.5);
  // Their sum is 0, so n of them lie within sqrt(n - 1), where any n of unit size lie within
  // sqrt(n).
  const std::optional<Tensor> unclipped = argumentOf(unit, "clip");
  const double limit = roundedUp(std::sqrt(static_cast<double>(count - 1)));
  return unclipped ? clipped(emit, *unclipped, -limit, limit) : unit;
}

/// By the text, the input is rounded to this type first. onnxruntime does not round it.
void requireWideStash(Node &node) {
  if (ElementType::fromCode(node.integer("stash_type", 1)).bits < 32)
    refuseDisputed("Its stash_type is narrower than float32.",
                   "Export it with the default stash_type.");
}

int64_t firstAxis(Node &node) {
  requireWideStash(node);
  return resolveAxis(node.integer("axis", -1), node.inputWithAxes(0, 1).rank());
}

Tensor layerNormalization(Node &node) {
  const Tensor &x = node.input(0);
  const Tensor shift = node.hasInput(2) ? node.input(2) : Tensor::scalar({});
  return node.emit.sum({{standardized(node, x, firstAxis(node)), node.input(1)}, {shift}})
      .reshaped(x.dims());
}

Tensor rmsNormalization(Node &node) {
  const Tensor &x = node.input(0);
  Emitter &emit = node.emit;
  const Tensor base =
      plusSquares(emit, meanSquare(emit, x, firstAxis(node)), node.real("epsilon", 1e-5F));
  return emit.sum({{timesPower(emit, x, base, -0.5), node.input(1)}}).reshaped(x.dims());
}

/// Inputs 1 and 2 have a scale and a shift for each of `parts` equal runs of channels.
Tensor normalizedInGroups(Node &node, int64_t groups, int64_t parts) {
  const Tensor &x = node.input(0);
  if (groups < 1 || x.dims()[1] % groups != 0)
    refuse("It cannot split the channels of the shape {0} into {1} groups.", describe(x.dims()),
           groups);
  const auto cutInto = [&](int64_t runs) {
    return Dims{x.dims()[0], runs, x.count() / x.dims()[0] / runs};
  };
  const Tensor unit = standardized(node, x.reshaped(cutInto(groups)), 2).reshaped(cutInto(parts));
  return node.emit
      .sum({{unit, node.input(1).reshaped({parts, 1})}, {node.input(2).reshaped({parts, 1})}})
      .reshaped(x.dims());
}

Tensor instanceNormalization(Node &node) {
  const int64_t channels = node.inputWithAxes(0, 3).dims()[1];
  return normalizedInGroups(node, channels, channels);
}

/// Before opset 21, a group's channels share their scale and shift.
Tensor groupNormalization(Node &node) {
  requireWideStash(node);
  const int64_t channels = node.inputWithAxes(0, 2).dims()[1];
  const int64_t groups = node.attribute<int64_t>("num_groups");
  return normalizedInGroups(node, groups, node.opset < 21 ? groups : channels);
}

/// x / (bias + alpha mean(x^2))^beta, over a window of channels that is padded with zeros.
Tensor localResponseNormalization(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 2);
  const int64_t channels = x.dims()[1];
  const int64_t size = node.attribute<int64_t>("size");
  const Real alpha{node.real("alpha", 1e-4F)};
  if (size < 1 || alpha.value < 0)
    refuse("Its size is not positive, or its alpha is negative.");
  Filter filter(channels, channels);
  for (const net::Edge &edge :
       Window{channels, channels, size, 1, 1, (size - 1) / 2, size / 2}.taps().edges)
    filter.add(edge.output, edge.input, alpha / exactly(size));
  const Tensor squares = applyFilters(node.emit, node.emit.activate(x, "square"), {{1, filter}});
  return timesPower(node.emit, x, plusSquares(node.emit, squares, node.real("bias", 1)),
                    -node.real("beta", 0.75F));
}

Tensor lpNormalization(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 1);
  const int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2)
    refuse("Its p is {0}, and ONNX allows only 1 and 2.", p);
  const Tensor sizes = node.emit.activate(x, p == 1 ? "abs" : "square");
  const int64_t axis = resolveAxis(node.integer("axis", -1), x.rank());
  const Tensor total = plusSquares(node.emit, reduceAxes(node.emit, sizes, {axis}, false), 0);
  return timesPower(node.emit, x, total, p == 1 ? -1 : -0.5);
}

} // namespace

std::vector<Operator> normalizationOperators() {
  return {
      {"GroupNormalization", groupNormalization, Variables::First},
      {"InstanceNormalization", instanceNormalization, Variables::First},
      {"LRN", localResponseNormalization, Variables::First},
      {"LayerNormalization", layerNormalization, Variables::First, "The first output only"},
      {"LpNormalization", lpNormalization, Variables::First, "No bounds near the zero vector"},
      {"RMSNormalization", rmsNormalization, Variables::First},
  };
}

} // namespace approx::importer
