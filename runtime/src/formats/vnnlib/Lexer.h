// Cuts a VNN-LIB file into brackets, commas, words and strings.
#pragma once

#include "formats/File.h"
#include "numeric/Number.h"

#include <optional>

namespace approx::runtime::vnnlib {

/// Nothing unless the text is one, and not negative.
std::optional<int64_t> wholeNumber(std::string_view text);

struct Token {
  std::string_view text; ///< Empty at the end of the file.
  int64_t line = 0;
  int64_t column = 0; ///< In characters, from 1.

  template <typename... Parts>
  Error error(const Parts &...parts) const {
    return badInput("line ", line, ", column ", column, ": ", parts...);
  }

  /// Says that `wanted` should have come in its place.
  Error unexpected(std::string_view wanted) const;

  /// Nothing unless it is a decimal. Throws if that is too large.
  std::optional<Number> number() const;
};

class Lexer {
public:
  Lexer(std::string_view bytes, Allowance &allowance);

  const Token &peek() const { return ahead; }
  Token take();

  /// Takes the next token only if it is that one.
  bool skip(std::string_view text);
  void expect(std::string_view text);

  /// Takes an opening bracket and this keyword, only if both come next.
  bool skipCommand(std::string_view keyword);

  /// Each throws unless such a thing comes next.
  Token takeName();
  Shape takeIndices();      ///< Such as [1,3], or [].
  std::string takeString(); ///< Without its quotes and escapes.

  /// Whether the list that `open` began ends here. If so, takes its bracket.
  bool closes(const Token &open);

private:
  bool findToken();
  void advance(size_t bytes);

  Lines lines;
  std::string_view rest; ///< Of the line.
  int64_t column = 1;
  Token ahead;
};

} // namespace approx::runtime::vnnlib
