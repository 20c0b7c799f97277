// Normalisation by the statistics of the input itself.
#include "Elementwise.h"
#include "Reductions.h"
#include "Table.h"

namespace approx::importer {
namespace {

/// (x - mean) / sqrt(variance + epsilon) * scale + shift, over all axes from `first` on.
Tensor normalized(Node &node, int64_t first, const Tensor &scale, const Tensor &shift) {
  Emitter &emit = node.emit;
  const Tensor &x = node.input(0);
  const Dims axes(llvm::ArrayRef<int64_t>(allAxes(x.rank())).drop_front(first));
  const Tensor centred = emit.sum({{x}, {reduceAxes(emit, x, axes, true), Tensor::scalar({-1})}});
  const Tensor variance =
      emit.sum({{reduceAxes(emit, emit.activate(centred, "square"), axes, true)},
                {Tensor::scalar({node.real("epsilon", 1e-5F)})}});
  const Tensor unit = multiplied(emit, centred, emit.activate(variance, "pow", -0.5));
  return emit.sum({{unit, scale}, {shift}}).reshaped(x.dims());
}

Tensor layerNormalization(Node &node) {
  node.ignore({"stash_type"});
  const int64_t axis = resolveAxis(node.integer("axis", -1), node.inputWithAxes(0, 1).rank());
  return normalized(node, axis, node.input(1),
                    node.hasInput(2) ? node.input(2) : Tensor::scalar({}));
}

Tensor instanceNormalization(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 3);
  const Dims channels = joined({x.dims()[1]}, Dims(x.rank() - 2, 1));
  return normalized(node, 2, node.input(1).reshaped(channels), node.input(2).reshaped(channels));
}

} // namespace

std::vector<Operator> normalizationOperators() {
  return {
      {"InstanceNormalization", instanceNormalization, Variables::First},
      {"LayerNormalization", layerNormalization, Variables::First, "The first output only"},
  };
}

} // namespace approx::importer
