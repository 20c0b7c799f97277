#include "formats/vnnlib/Header.h"

#include <algorithm>
#include <utility>

namespace approx::runtime::vnnlib {
namespace {

using Networks = std::vector<DeclaredNetwork>;

const DeclaredNetwork *named(const Networks &networks, const Token &name) {
  const auto found = std::ranges::find(
      networks, name.text, [](const DeclaredNetwork &network) { return network.name.text; });
  return found == networks.end() ? nullptr : &*found;
}

std::vector<Shape> shapesOf(const DeclaredNetwork &network, Role role) {
  std::vector<Shape> shapes;
  for (const DeclaredTensor &tensor : network.tensors)
    if (tensor.role == role)
      shapes.push_back(tensor.shape);
  return shapes;
}

DeclaredTensor readTensor(Lexer &lexer, Role role) {
  const Token name = lexer.takeName();
  const Token type = lexer.takeName();
  const Format *format = formatNamed(lowercase(type.text));
  if (!format && lowercase(type.text) != "real")
    throw type.error("the type ", excerpt(type.text), " is not supported. Declare the variable ",
                     "real, or as the model's float16, bfloat16, float32 or float64");
  Shape shape = lexer.takeIndices();
  if (lexer.peek().text == "initialized")
    throw lexer.peek().error("initialized is not supported. Leave out the declaration of an "
                             "input that has a stored value");
  return {name, role, std::move(shape), role == Role::Hidden ? lexer.takeString() : "", format};
}

/// Gives the network that the relation names.
const DeclaredNetwork &readRelation(Lexer &lexer, const Token &keyword, const Networks &earlier) {
  const Token name = lexer.takeName();
  const DeclaredNetwork *other = named(earlier, name);
  if (!other)
    throw name.error(keyword.text, " names ", excerpt(name.text),
                     ", and no network of that name is declared before this one");
  if (other->isRelated)
    throw name.error(excerpt(name.text), " is itself equal or isomorphic to a network. ",
                     "Name that one");
  return *other;
}

DeclaredNetwork readNetwork(Lexer &lexer, const Networks &earlier, Allowance &allowance) {
  DeclaredNetwork network;
  network.name = lexer.takeName();
  if (named(earlier, network.name))
    throw declaredTwice(network.name);
  if (earlier.size() == kMostNetworks)
    throw network.name.error("a file may declare at most ", kMostNetworks, " networks");
  const DeclaredNetwork *like = nullptr;
  while (lexer.skip("(")) {
    const Token kind = lexer.take();
    allowance.spend(2 * sizeof(DeclaredTensor));
    if (kind.text == "declare-input") {
      network.tensors.push_back(readTensor(lexer, Role::Input));
    } else if (kind.text == "declare-hidden") {
      network.tensors.push_back(readTensor(lexer, Role::Hidden));
    } else if (kind.text == "declare-output") {
      network.tensors.push_back(readTensor(lexer, Role::Output));
    } else if (kind.text == "equal-to" || kind.text == "isomorphic-to") {
      if (std::exchange(network.isRelated, true))
        throw kind.error("a network may have only one equal-to or isomorphic-to");
      like = &readRelation(lexer, kind, earlier);
      network.equalTo = kind.text == "equal-to" ? like->name.text : "";
    } else {
      throw kind.unexpected("declare-input, declare-hidden or declare-output");
    }
    lexer.expect(")");
  }
  for (const Role role : {Role::Input, Role::Output})
    if (like && shapesOf(network, role) != shapesOf(*like, role))
      throw network.name.error(excerpt(network.name.text), " must declare ",
                               role == Role::Input ? "inputs" : "outputs",
                               " of the same shapes as ", excerpt(like->name.text));
  return network;
}

} // namespace

Error declaredTwice(const Token &name) {
  return name.error(excerpt(name.text), " is declared twice. Remove one declaration");
}

const DeclaredTensor *Header::firstFloat() const {
  const DeclaredTensor *first = nullptr;
  for (const DeclaredNetwork &network : networks)
    for (const DeclaredTensor &tensor : network.tensors) {
      first = first ? first : &tensor;
      if (!tensor.format != !first->format)
        throw tensor.name.error(excerpt(tensor.name.text), " and ", excerpt(first->name.text),
                                " must both be real, or both be of float types");
    }
  return first && first->format ? first : nullptr;
}

Header readHeader(Lexer &lexer, Allowance &allowance) {
  Header header;
  while (true) {
    const Token open = lexer.peek();
    if (lexer.skipCommand("vnnlib-version")) {
      const Token version = lexer.take();
      if (version.text != "<2.0>")
        throw version.error("version ", excerpt(version.text), " is not supported. <2.0> is, ",
                            "and so is version 1, whose files name no version");
      header.isVersion2 = true;
    } else if (lexer.skipCommand("declare-network")) {
      header.networks.push_back(readNetwork(lexer, header.networks, allowance));
    } else if (lexer.skipCommand("set-logic")) {
      lexer.take();
    } else {
      return header;
    }
    if (!lexer.closes(open))
      throw lexer.peek().unexpected(concat("the \")\" of line ", open.line, "'s command"));
  }
}

} // namespace approx::runtime::vnnlib
