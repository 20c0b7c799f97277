#include "formats/vnnlib/Declarations.h"

#include "formats/Array.h"
#include "formats/vnnlib/Networks.h"

#include <algorithm>

namespace approx::runtime::vnnlib {
namespace {

constexpr const char *kMismatch = ". Check that the property is meant for this model";

int64_t sizeOf(std::span<const Tensor> tensors) {
  int64_t size = 0;
  for (const Tensor &tensor : tensors)
    size += elementCount(tensor.shape);
  return size;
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

void Declarations::readConstant(bool isFunction) {
  const Token name = lexer.takeName();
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
  if (const Token sort = lexer.takeName(); lowercase(sort.text) != "real")
    throw sort.error("the type ", excerpt(sort.text), " is not supported. Declare the variable ",
                     "Real, or give float types in a file of version 2.0");
  add(name, {{}, {}, isOutput, *index});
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

void Declarations::addNetworks(std::span<const DeclaredNetwork> networks, std::string_view path,
                               Property &property) {
  property.variables = placeTensors(networks, model, path);
  auto variable = property.variables.begin();
  for (const DeclaredNetwork &network : networks) {
    property.networks.emplace_back(network.name.text);
    for (const DeclaredTensor &tensor : network.tensors)
      add(tensor.name, *variable++);
  }
}

std::pair<Term, const Format *> Declarations::readUse(const Token &name) {
  const auto found = variables.find(name.text);
  if (found == variables.end())
    throw name.error(excerpt(name.text), " is neither a number nor a declared variable");
  const Variable &variable = found->second;
  const Shape indices = lexer.peek().text == "[" ? lexer.takeIndices() : Shape();
  if (!std::ranges::equal(indices, variable.shape, std::less()))
    throw name.error(excerpt(name.text), " has the shape ", spell(variable.shape),
                     ", so it has no element ", spell(indices));
  int64_t offset = 0;
  for (size_t axis = 0; axis < indices.size(); ++axis)
    offset = offset * variable.shape[axis] + indices[axis];
  return {{variable.isOutput, static_cast<int32_t>(variable.first + offset), {1}}, variable.format};
}

} // namespace approx::runtime::vnnlib
