// The operators of the domain ai.onnx.ml that scikit-learn's networks and linear models use.
#include "Disputes.h"
#include "Elementwise.h"
#include "Reductions.h"
#include "Softmax.h"
#include "Table.h"
#include "Window.h"

namespace approx::importer {
namespace {

/// One number for each feature of a sample, or one for all.
Tensor perFeature(Node &node, llvm::StringRef name, double fallback) {
  if (!node.has(name))
    return Tensor::scalar({fallback});
  const Tensor &x = node.inputWithAxes(0, 1);
  const Tensor numbers = node.floats(name);
  if (numbers.count() != 1 && (x.rank() > 2 || numbers.count() != x.dims().back()))
    refuse("Its {0} has {1} numbers, which do not fit an input of shape {2}.\n"
           "Give it one row of features for each sample.",
           name, numbers.count(), describe(x.dims()));
  return numbers;
}

/// (x - offset) * scale
Tensor scaler(Node &node) {
  const Tensor scale = perFeature(node, "scale", 1);
  const Tensor offset = perFeature(node, "offset", 0);
  return node.emit.sum({{node.input(0), scale}, {negated(node.emit, offset), scale}});
}

/// One row for each sample. The coefficients have one row for each score.
Tensor scores(Node &node) {
  const Tensor &x = node.inputWithAxes(0, 1);
  const int64_t features = x.dims().back();
  const int64_t samples = x.count() / features;
  const Tensor coefficients = node.floats("coefficients");
  const Tensor matrix =
      coefficients.reshaped({1, coefficients.count() / features, features}).withAxisMoved(1, 2);
  const Tensor intercepts = node.has("intercepts")
                                ? node.floats("intercepts").reshaped({matrix.dims().back()})
                                : Tensor::scalar({});
  const Tensor raw =
      node.emit.apply(x, AxisMap::identity(samples).edges, matrix, {samples}, intercepts);
  const std::string transform = node.choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC"});
  if (transform != "NONE" && raw.dims().back() == 1)
    refuseDisputed("It transforms a single score.",
                   "Export it with a row of coefficients for each class.");
  if (transform == "SOFTMAX")
    return softmax(node.emit, raw);
  return transform == "LOGISTIC" ? node.emit.activate(raw, "sigmoid") : raw;
}

Tensor linearRegressor(Node &node) {
  const Tensor result = scores(node);
  return result.reshaped({result.dims().front(), node.integer("targets", 1)});
}

Outputs linearClassifier(Node &node) {
  node.ignore({"classlabels_ints", "classlabels_strings", "multi_class"});
  const Tensor result = scores(node);
  if (result.dims().back() == 1)
    refuse("It has one score for two classes. Export it with a row of coefficients for each.");
  return std::vector<std::optional<Tensor>>{std::nullopt, result};
}

Tensor normalizer(Node &node) {
  if (!node.has("norm"))
    refuse("Its norm is MAX, which is not supported. Export it with L1 or L2.");
  const bool isL1 = node.choice("norm", {"L1", "L2"}) == "L1";
  Emitter &emit = node.emit;
  const Tensor &x = node.inputWithAxes(0, 1);
  const bool isPositive = argumentOf(x, "exp") || argumentOf(x, "sigmoid");
  if (isL1 && isPositive && emit.logitsOf(x) && x.dims().back() == x.count())
    return x;
  const Tensor sizes = isL1 && isPositive ? x : emit.activate(x, isL1 ? "abs" : "square");
  const Tensor total = reduceAxes(emit, sizes, {x.rank() - 1}, false);
  return multiplied(emit, x, emit.activate(total, "pow", isL1 ? -1 : -0.5));
}

Tensor zipMap(Node &node) {
  node.ignore({"classlabels_int64s", "classlabels_strings"});
  return node.input(0);
}

} // namespace

std::vector<Operator> classicalOperators() {
  return {
      {"ai.onnx.ml.LinearClassifier", linearClassifier, Variables::First, "The scores only"},
      {"ai.onnx.ml.LinearRegressor", linearRegressor, Variables::First},
      {"ai.onnx.ml.Normalizer", normalizer, Variables::First,
       "L1 and L2, keeping signs. No bounds near the zero vector, where `eval` gives NaN"},
      {"ai.onnx.ml.Scaler", scaler, Variables::First},
      {"ai.onnx.ml.ZipMap", zipMap, Variables::First, "Gives the scores, in their order"},
  };
}

} // namespace approx::importer
