// The variables that a file declares, checked against the model.
#pragma once

#include "formats/vnnlib/Header.h"
#include "formats/vnnlib/Property.h"

#include <set>
#include <unordered_map>

namespace approx::runtime::vnnlib {

class Declarations {
public:
  Declarations(const Description &model, Lexer &lexer, Allowance &allowance)
      : model(model), lexer(lexer), allowance(allowance) {}

  /// Reads what follows its keyword, up to the closing bracket.
  void readConstant(bool isFunction);

  void addNetworks(std::span<const DeclaredNetwork> networks, std::string_view path,
                   Property &property);

  /// For version 1, at the end of the file. One that leaves an input out is for another model.
  void checkInputsAreDeclared(const Token &end) const;

  /// Reads any indices that follow the name, and gives the variable with a weight of one, and
  /// its type.
  std::pair<Term, const Format *> readUse(const Token &name);

private:
  void checkNumbering(const Token &name) const;
  void add(const Token &name, const Variable &variable);

  const Description &model;
  Lexer &lexer;
  Allowance &allowance;
  std::unordered_map<std::string_view, Variable> variables;
  /// X_0 and X_00 are one input.
  std::set<std::pair<bool, int64_t>> numbered;
};

} // namespace approx::runtime::vnnlib
