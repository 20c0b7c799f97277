// What a file of version 2 declares before its assertions. The compiler reads this part too.
#pragma once

#include "formats/vnnlib/Lexer.h"
#include "numeric/Format.h"

namespace approx::runtime::vnnlib {

constexpr int kMostNetworks = 64;

enum class Role { Input, Hidden, Output };

struct DeclaredTensor {
  Token name;
  Role role;
  Shape shape;
  std::string value;    ///< What the model calls a hidden one.
  const Format *format; ///< Null for `real`.
};

struct DeclaredNetwork {
  Token name;
  std::string_view equalTo; ///< An earlier network that has the same model, or empty.
  bool isRelated = false;   ///< By `equal-to` or `isomorphic-to`.
  std::vector<DeclaredTensor> tensors;
};

/// Its tokens last as long as their lexer.
struct Header {
  bool isVersion2 = false;
  std::vector<DeclaredNetwork> networks;

  /// The first tensor, if they are of float types. Otherwise all are real, and this is null.
  const DeclaredTensor *firstFloat() const;
};

/// Stops before the first command that is no part of it. A file of version 1 has an empty one.
Header readHeader(Lexer &lexer, Allowance &allowance);

Error declaredTwice(const Token &name);

} // namespace approx::runtime::vnnlib
