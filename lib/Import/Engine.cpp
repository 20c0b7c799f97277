#include "Engine.h"

#include "Refusal.h"

#include <llvm/ADT/StringExtras.h>

using llvm::is_contained;
using llvm::StringRef;

namespace approx::importer {
namespace {

template <typename Kind>
Kind attributeOf(const GraphNode &node, StringRef name, const Kind &fallback) {
  const auto found = node.attributes.find(name);
  const Kind *value =
      found == node.attributes.end() ? nullptr : std::get_if<Kind>(found->second.get());
  return value ? *value : fallback;
}

bool isAmong(StringRef operators, const GraphNode &node) {
  return is_contained(llvm::split(operators, ' '), node.op);
}

/// Whether engines compute it as it is imported, up to the order of sums, or else more accurately.
/// They differ in how they contract an Einsum or an Attention, for example.
bool followsItsFormula(const GraphNode &node) {
  return isAmong(
      "Acos Acosh Add Asin Asinh Atan Atanh AveragePool BatchNormalization CausalConvWithState "
      "Celu Conv ConvTranspose Cos Cosh CumSum DequantizeLinear Div Elu Erf Exp Expm1 GRU GeGLU "
      "Gelu Gemm GlobalAveragePool GlobalLpPool GroupNormalization HardSigmoid HardSwish "
      "InstanceNormalization LSTM LayerNormalization LeakyRelu LinearClassifier LinearRegressor "
      "Log Log1p LogSoftmax LpNormalization LpPool MatMul Mean Mish Mul Normalizer PRelu Pow "
      "QuantizeLinear RMSNormalization RNN Reciprocal ReduceL1 ReduceL2 ReduceLogSum "
      "ReduceLogSumExp ReduceMean ReduceSum ReduceSumSquare Resize RotaryEmbedding Scaler Selu "
      "Shrink Sigmoid Sin Sinh Softmax Softplus Softsign Sqrt Sub Sum SwiGLU Swish Tan Tanh "
      "ThresholdSoftplus Upsample",
      node);
}

/// Whether it is as accurate as float64 in that type. Other operators have constants or steps in
/// float32 in some engine.
bool keepsFloat64(const GraphNode &node) {
  return isAmong(
      "Add Conv ConvTranspose CumSum Div Gemm MatMul Mean Mul Reciprocal ReduceMean ReduceSum "
      "Sqrt Sub Sum",
      node);
}

/// Before opset 11, Clip and Pad have such numbers, which a type of 16 bits may not hold.
bool hasFloatAttribute(const GraphNode &node) {
  return llvm::any_of(node.attributes, [](const auto &attribute) {
    return std::holds_alternative<double>(*attribute.second);
  });
}

} // namespace

bool roundsNothing(const GraphNode &node) {
  if (node.op == "Resize" || node.op == "Upsample")
    return attributeOf<std::string>(node, "mode", "nearest") == "nearest";
  if (node.op == "ScatterElements")
    return attributeOf<std::string>(node, "reduction", "none") == "none";
  return isAmong(
      "Abs And ArgMax ArgMin ArrayFeatureExtractor Cast CastLike Ceil Clip Concat DepthToSpace "
      "Dropout Equal Expand Flatten Floor Gather GatherElements GatherND GlobalMaxPool Greater "
      "GreaterOrEqual Identity If Less LessOrEqual Loop Max MaxPool Min NanGuard Neg Not OneHot "
      "Or Pad Range ReduceMax ReduceMin Relu Reshape Round Scan Scatter ScatterND Shape Sign "
      "Size Slice SpaceToDepth Split Squeeze Switch TensorScatter Tile TopK Transpose Trilu "
      "Unsqueeze Where Xor ZipMap",
      node);
}

Accuracy accuracyOf(StringRef function, llvm::ArrayRef<double> parameters) {
  if (is_contained({"abs", "clip", "floor", "relu", "round", "sign", "step", "truncate"}, function))
    return {};
  if (is_contained({"leaky_relu", "reciprocal", "sqrt", "square"}, function))
    return {4};
  if (is_contained({"exp", "pow", "softsign"}, function))
    return {kFunctionUnits};
  // These multiply x by a gate, whose error does not shrink as it closes.
  if (function == "gelu_cubic") // It stands for several nodes, one of which is a Tanh.
    return {kFunctionUnits, 0, 2 * kFunctionUnits};
  if (is_contained({"gelu", "gelu_tanh", "hardswish", "silu"}, function))
    return {kFunctionUnits, 0, kFunctionUnits};
  // An exponent of 1 / p is itself rounded, which costs up to log y units.
  if (function == "root")
    return {kFunctionUnits * kFunctionUnits};
  double height = 1; // Of alpha (exp(x) - 1), and its kin.
  if (function == "elu" || function == "selu")
    for (const double factor : parameters)
      height *= std::max(std::abs(factor), 1.0);
  return {kFunctionUnits, kFunctionUnits * height};
}

std::optional<ElementType> roundingOf(const GraphNode &node, const Operands &inputs) {
  std::optional<ElementType> narrowest;
  const auto include = [&](ElementType type) {
    if (type.isFloat() && (!narrowest || type.unit() > narrowest->unit()))
      narrowest = type;
  };
  for (const std::optional<Tensor> &input : inputs)
    if (input)
      include(input->type());
  const bool roundsAttribute = hasFloatAttribute(node) && narrowest && narrowest->bits < 32;
  if (roundsNothing(node) && !roundsAttribute)
    return std::nullopt;
  if (!followsItsFormula(node))
    refuse("Engines round it in ways that have no known bound, so deployed arithmetic cannot "
           "cover it.\ndocs/deployed.md lists such operators, and what to export instead.");
  if (!keepsFloat64(node))
    include(kFloat32);
  for (const StringRef name : {"output_dtype", "precision"})
    if (const auto code = attributeOf<int64_t>(node, name, 0))
      include(ElementType::fromCode(code));
  if (narrowest && narrowest->bits < 16)
    refuse("It computes with floats of under 16 bits, which deployed arithmetic does not cover.");
  return narrowest;
}

Tensor asHeld(const Tensor &constant) {
  if (!constant.type().isFloat())
    return constant;
  Tensor held = constant.stored();
  if (&held.elements() == &constant.elements())
    return constant;
  Reals reals;
  reals.reserve(constant.count());
  for (int64_t index = 0; index < constant.count(); ++index) {
    const Real real = constant.elements()[index];
    Real stored = held.elements()[index];
    // Where engines differ on a float64, they may do so as on a float32.
    stored.error *= std::max(kFloat32.unit() / constant.type().unit(), 1.0);
    const auto [least, most] = extremesOf(stored - Real{real.value});
    reals.append(real == stored ? real : Real{real.value, std::max({real.error, -least, most})});
  }
  return Tensor::constant(constant.type(), constant.dims(), std::move(reals))
      .withStored([held] { return Tensor(held); })
      .withBorder(constant.border());
}

} // namespace approx::importer
