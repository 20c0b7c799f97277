#include "Node.h"

#include "approx/Support/Rounding.h"

#include <llvm/ADT/StringExtras.h>

using llvm::StringRef;

namespace approx::importer {
namespace {

/// Whether it can lie between a mask of minus infinity and the softmax that reads it.
bool carriesMasks(const GraphNode &node) {
  return llvm::is_contained({"Add", "Attention", "Cast", "CastLike", "Concat", "Expand", "Flatten",
                             "Gather", "Identity", "Reshape", "Shape", "Slice", "Softmax",
                             "Squeeze", "Tile", "Transpose", "Trilu", "Unsqueeze", "Where"},
                            node.op);
}

} // namespace

bool Node::hasInput(size_t index) {
  inputsAsked = std::max(inputsAsked, index + 1);
  return index < operands.size() && operands[index].has_value();
}

Tensor &Node::operand(size_t index) {
  if (!hasInput(index))
    refuse("It lacks input number {0}.", index + 1);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `hasInput` checks it.
  return *operands[index];
}

void Node::refuseNotFinite(size_t index) const {
  refuse("Its input {0} holds a NaN or an infinity, so the model defines no real function.\n"
         "Training may have diverged: check the weights, and export the model again.",
         quote(node.inputs[index]));
}

const Tensor &Node::inputOrInfinity(size_t index) {
  const Tensor &tensor = operand(index);
  requireNoBorder(tensor, node.inputs[index]);
  if (!carriesMasks(node))
    emit.requireNoInfinities(tensor);
  if (tensor.isConstant() && !tensor.elements().isFinite() &&
      llvm::any_of(tensor.elements().values(), [](double x) { return std::isnan(x); }))
    refuseNotFinite(index);
  return tensor;
}

const Tensor &Node::input(size_t index) {
  const Tensor &tensor = inputOrInfinity(index);
  if (tensor.isConstant() && !tensor.elements().isFinite() &&
      (!carriesMasks(node) || llvm::is_contained(tensor.elements().values(), kInfinity)))
    refuseNotFinite(index);
  return tensor;
}

std::pair<Tensor, Border> Node::borderedInput(size_t index, int64_t leastRank) {
  Tensor &tensor = operand(index);
  Border border = tensor.border();
  border.resize(tensor.rank());
  tensor = tensor.withBorder({});
  return {inputWithAxes(index, leastRank), border};
}

std::vector<Tensor> Node::inputs() {
  std::vector<Tensor> tensors = {input(0)};
  while (tensors.size() < operands.size())
    tensors.push_back(input(tensors.size()));
  return tensors;
}

const Tensor &Node::inputWithAxes(size_t index, int64_t leastRank) {
  const Tensor &tensor = input(index);
  if (tensor.rank() < leastRank || tensor.count() == 0)
    refuse("Its input {0} has the shape {1}, but needs at least {2} axes, none of them empty.",
           quote(node.inputs[index]), describe(tensor.dims()), leastRank);
  return tensor;
}

Dims Node::integerInput(size_t index) {
  const Tensor &tensor = input(index);
  if (!tensor.isConstant() || (tensor.type().isFloat() && tensor.count() > 0))
    refuse("Its input {0} must be a constant of integers.", quote(node.inputs[index]));
  Dims integers;
  for (int64_t at = 0; at < tensor.count(); ++at)
    integers.push_back(
        static_cast<int64_t>(std::min<Whole>(wholeOf(tensor.elements()[at]), INT64_MAX)));
  return integers;
}

int64_t Node::soleInteger(size_t index) {
  const Dims integers = integerInput(index);
  if (integers.size() != 1)
    refuse("Its input {0} must be one integer.", quote(node.inputs[index]));
  return integers.front();
}

const AttributeValue *Node::find(StringRef name) const {
  const auto found = node.attributes.find(std::string_view(name));
  return found == node.attributes.end() ? nullptr : found->second.get();
}

bool Node::has(StringRef name) {
  asked.insert(name);
  return find(name) != nullptr;
}

int64_t Node::integer(StringRef name, int64_t fallback) {
  return has(name) ? attribute<int64_t>(name) : fallback;
}

double Node::realOrInfinity(StringRef name, float fallback) {
  const double value = has(name) ? attribute<double>(name) : fallback;
  if (std::isnan(value))
    refuse("Its attribute {0} is NaN.", quote(name));
  return value;
}

double Node::real(StringRef name, float fallback) {
  const double value = realOrInfinity(name, fallback);
  if (std::isinf(value))
    refuse("Its attribute {0} is infinite.", quote(name));
  return value;
}

Dims Node::integers(StringRef name, const Dims &fallback) {
  return has(name) && !attribute<Dims>(name).empty() ? attribute<Dims>(name) : fallback;
}

Tensor Node::floats(StringRef name) {
  const auto &values = attribute<std::vector<double>>(name);
  return Tensor::constant(kFloat32, {std::ssize(values)}, Reals(values));
}

std::string Node::choice(StringRef name, llvm::ArrayRef<StringRef> supported) {
  std::string value = has(name) ? attribute<std::string>(name) : "";
  if (value.empty())
    return supported.front().str();
  if (!llvm::is_contained(supported, value))
    refuse("Its {0} is {1}, which is not supported. Export it with one of: {2}.", name,
           quote(value), llvm::join(supported, ", "));
  return value;
}

std::optional<Dims> Node::integerList(StringRef name, size_t index) {
  if (has(name))
    return attribute<Dims>(name);
  return hasInput(index) ? std::optional(integerInput(index)) : std::nullopt;
}

Dims Node::requiredIntegerList(StringRef name, size_t index) {
  return has(name) ? attribute<Dims>(name) : integerInput(index);
}

void Node::requireAllRead() const {
  for (size_t index = inputsAsked; index < operands.size(); ++index)
    if (operands[index])
      refuse("Its input {0} is one too many.", quote(node.inputs[index]));
  // Tools keep notes of their own in attributes that start with an underscore.
  for (const std::string &name : llvm::make_first_range(node.attributes))
    if (!asked.contains(name) && !name.starts_with('_'))
      refuse("Its attribute {0} is not supported, and may change what it computes.", quote(name));
}

} // namespace approx::importer
