#include "formats/vnnlib/Declarations.h"

#include "formats/Array.h"

#include <algorithm>

namespace approx::runtime::vnnlib {
namespace {

constexpr const char *kMismatch = ". Check that the property is meant for this model";

std::optional<int64_t> wholeNumber(std::string_view text) {
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (failure != std::errc() || end != text.end() || value < 0)
    return std::nullopt;
  return value;
}

int64_t sizeOf(std::span<const Tensor> tensors) {
  int64_t size = 0;
  for (const Tensor &tensor : tensors)
    size += elementCount(tensor.shape);
  return size;
}

Token takeName(Lexer &lexer) {
  const Token name = lexer.take();
  const std::string lower = lowercase(name.text);
  const auto isLetter = [](char c) { return c >= 'a' && c <= 'z'; };
  if (lower.empty() || !isLetter(lower.front()) || !std::ranges::all_of(lower, [&](char c) {
        return isLetter(c) || (c >= '0' && c <= '9') || c == '_';
      }))
    throw name.unexpected("a name");
  return name;
}

Error declaredTwice(const Token &name) {
  return name.error(excerpt(name.text), " is declared twice. Remove one declaration");
}

} // namespace

void Declarations::add(const Token &name, const Variable &variable) {
  allowance.spend(2 * sizeof(Variable));
  if (!variables.try_emplace(name.text, variable).second)
    throw declaredTwice(name);
}

void Declarations::checkInputsAreDeclared(const Token &end) const {
  const int64_t size = sizeOf(model.inputs);
  for (int64_t index = 0; index < size; ++index)
    if (!numbered.contains({false, index}))
      throw end.error("X_", index, " is never declared, and the model has ",
                      counted(size, "input", "inputs"), kMismatch);
}

void Declarations::readType() {
  const Token type = takeName(lexer);
  if (lowercase(type.text) != "real")
    throw type.error("the type ", excerpt(type.text),
                     " is not supported. Proofs are about the real function that the weights "
                     "define: declare the variable real to accept that");
}

void Declarations::readConstant(bool isFunction) {
  const Token name = takeName(lexer);
  const bool isOutput = name.text.starts_with("Y_");
  const auto index =
      isOutput || name.text.starts_with("X_") ? wholeNumber(name.text.substr(2)) : std::nullopt;
  if (!index)
    throw name.error(excerpt(name.text), " is neither an input nor an output. Name those X_0, "
                                         "X_1, ... and Y_0, Y_1, ..., in row-major order");
  if (isOutput)
    checkNumbering(name);
  if (const int64_t size = sizeOf(isOutput ? model.outputs : model.inputs); *index >= size)
    throw name.error(name.text, " does not exist: the model has ",
                     isOutput ? counted(size, "output", "outputs")
                              : counted(size, "input", "inputs"),
                     kMismatch);
  if (!numbered.emplace(isOutput, *index).second)
    throw declaredTwice(name);
  if (isFunction) {
    lexer.expect("(");
    lexer.expect(")");
  }
  readType();
  add(name, {isOutput, *index, {}});
}

// A file may count the label or not, and may declare only some outputs, so nothing tells which.
void Declarations::checkNumbering(const Token &name) const {
  const Tensor &first = model.outputs.front();
  if (!first.omitted.empty())
    throw name.error(name.text, " is ambiguous: the model's output ", excerpt(first.omitted),
                     " is a predicted class, which a verifier leaves out. Compile the model with "
                     "--output and the name of its scores, such as ",
                     excerpt(first.name), ", and number those from Y_0");
}

void Declarations::readNetwork(const Token &keyword, Property &property) {
  if (!property.network.empty())
    throw keyword.error("a second network (the theory MNET) is not supported. Join the networks "
                        "in one model, and declare that");
  property.network = takeName(lexer).text;
  while (lexer.skip("(")) {
    const Token kind = lexer.take();
    if (kind.text == "declare-input")
      readTensor(false, property.inputs);
    else if (kind.text == "declare-output")
      readTensor(true, property.outputs);
    else if (kind.text == "declare-hidden")
      throw kind.error("declare-hidden (the theory H) is not supported. Make that value an "
                       "output of the model");
    else if (kind.text == "equal-to" || kind.text == "isomorphic-to")
      throw kind.error(kind.text, " is not supported: a query may have only one network");
    else
      throw kind.unexpected("declare-input or declare-output");
    lexer.expect(")");
  }
  if (property.inputs.size() != model.inputs.size() ||
      property.outputs.size() != model.outputs.size())
    throw keyword.error("the network is declared with ", property.inputs.size(), " input and ",
                        property.outputs.size(), " output tensors, and the model has ",
                        model.inputs.size(), " and ", model.outputs.size(), kMismatch);
}

void Declarations::readTensor(bool isOutput, std::vector<Tensor> &declared) {
  const Token name = takeName(lexer);
  readType();
  const Shape shape = readIndices();
  if (lexer.peek().text == "initialized")
    throw lexer.peek().error("initialized is not supported. Leave out the declaration of an "
                             "input that has a stored value");
  const std::vector<Tensor> &actual = isOutput ? model.outputs : model.inputs;
  if (declared.size() == actual.size())
    throw name.error(excerpt(name.text), " is one more ", isOutput ? "output" : "input",
                     " than the model has", kMismatch);
  const Tensor &tensor = actual[declared.size()];
  if (squeezed(shape) != squeezed(tensor.shape))
    throw name.error(excerpt(name.text), " has the shape ", spell(shape), ", and the model's ",
                     excerpt(tensor.name), " has ", spell(tensor.shape), kMismatch);
  add(name, {isOutput, sizeOf(declared), shape});
  Tensor &added = declared.emplace_back();
  added.name = name.text;
  added.shape = shape;
}

Shape Declarations::readIndices() {
  Shape indices;
  lexer.expect("[");
  while (!lexer.skip("]")) {
    if (!indices.empty() && !lexer.skip(","))
      throw lexer.peek().unexpected(R"("," or "]")");
    const Token token = lexer.take();
    const std::optional<int64_t> index = wholeNumber(token.text);
    if (!index)
      throw token.unexpected("a whole number");
    indices.push_back(*index);
  }
  return indices;
}

Term Declarations::readUse(const Token &name) {
  const auto found = variables.find(name.text);
  if (found == variables.end())
    throw name.error(excerpt(name.text), " is neither a number nor a declared variable");
  const Variable &variable = found->second;
  const Shape indices = lexer.peek().text == "[" ? readIndices() : Shape();
  if (!std::ranges::equal(indices, variable.shape, std::less()))
    throw name.error(excerpt(name.text), " has the shape ", spell(variable.shape),
                     ", so it has no element ", spell(indices));
  int64_t offset = 0;
  for (size_t axis = 0; axis < indices.size(); ++axis)
    offset = offset * variable.shape[axis] + indices[axis];
  return {variable.isOutput, static_cast<int32_t>(variable.first + offset), {1}};
}

} // namespace approx::runtime::vnnlib
