#include "formats/vnnlib/Lexer.h"

#include "formats/vnnlib/Property.h"

#include <algorithm>
#include <fast_float/fast_float.h>
#include <limits>

namespace approx::runtime::vnnlib {
namespace {

bool isPunctuation(char c) { return c == '(' || c == ')' || c == '[' || c == ']' || c == ','; }

/// How many bytes of a blank the text starts with.
size_t blankAt(std::string_view text) {
  if (text.front() == ' ' || text.front() == '\t' || text.front() == '\f' || text.front() == '\v')
    return 1;
  if (static_cast<unsigned char>(text.front()) < 0x80)
    return 0;
  for (const std::string_view blank : {"\u00a0", "\u202f", "\u200b", "\ufeff"})
    if (text.starts_with(blank))
      return blank.size();
  return 0;
}

/// How many bytes its first token has. A string that is never closed takes the rest of the line.
size_t tokenAt(std::string_view text) {
  size_t size = 1;
  if (text.front() == '"') {
    while (size < text.size() && text[size] != '"')
      size += text[size] == '\\' ? 2 : 1;
    return std::min(size + 1, text.size());
  }
  while (!isPunctuation(text.front()) && size < text.size() && !isPunctuation(text[size]) &&
         text[size] != ';' && blankAt(text.substr(size)) == 0)
    ++size;
  return size;
}

/// Whether `value`, the double nearest to the unsigned decimal, equals it. False if unsure.
bool isExact(std::string_view decimal, double value) {
  const std::string_view digits = decimal.substr(0, decimal.find_first_of("eE"));
  const size_t first = digits.find_first_not_of("0.");
  if (first == std::string_view::npos)
    return true;
  // Two different decimals of at most 15 digits never round to the same normal double. So it is
  // enough that the double is such a decimal too: that some power of ten makes it a short integer.
  constexpr size_t kSafeDigits = 15;
  if (digits.find_last_not_of("0.") - first >= kSafeDigits || value == 0)
    return false;
  double scaled = value;
  while (scaled < 1e15) {
    if (scaled == std::floor(scaled))
      return true;
    if (multiplyDown(scaled, 10) != multiplyUp(scaled, 10))
      return false;
    scaled *= 10;
  }
  return false;
}

Lines linesOf(std::string_view bytes, Allowance &allowance) {
  try {
    return {bytes, allowance};
  } catch (const Error &error) {
    if (error.status != APPROX_BAD_INPUT)
      throw;
    throw badInput("is not text. Give a VNN-LIB file, saved as UTF-8");
  }
}

} // namespace

std::optional<int64_t> wholeNumber(std::string_view text) {
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (failure != std::errc() || end != text.end() || value < 0)
    return std::nullopt;
  return value;
}

Error Token::unexpected(std::string_view wanted) const {
  if (text.empty())
    return error("the file ends where ", wanted, " should be. It may have been cut short");
  return error("expected ", wanted, ", not ", excerpt(text),
               text == "," ? ". Write numbers with a decimal point and no commas" : "");
}

std::optional<Number> Token::number() const {
  std::string_view decimal = text;
  bool isNegative = false;
  for (const std::string_view sign : {"+", "-", "\u2212", "\u2013"}) {
    if (text.starts_with(sign)) {
      decimal.remove_prefix(sign.size());
      isNegative = sign != "+";
    }
  }
  if (decimal.empty() || (!isDigit(decimal.front()) && decimal.front() != '.'))
    return std::nullopt;
  double value = 0;
  const auto [end, failure] = fast_float::from_chars(decimal.begin(), decimal.end(), value);
  if (failure == std::errc::invalid_argument || end != decimal.end())
    return std::nullopt;
  if (value > kLargestNumber)
    throw error(excerpt(text), " is too large. The limit is ", kLargestNumber);
  const double halfUnit =
      std::max((stepUp(value) - value) / 2, std::numeric_limits<double>::denorm_min());
  return Number{isNegative ? 0 - value : value, isExact(decimal, value) ? 0 : halfUnit};
}

Lexer::Lexer(std::string_view bytes, Allowance &allowance) : lines(linesOf(bytes, allowance)) {
  take();
}

void Lexer::advance(size_t bytes) {
  column += std::ranges::count_if(rest.substr(0, bytes), [](char c) { return (c & 0xc0) != 0x80; });
  rest.remove_prefix(bytes);
}

bool Lexer::findToken() {
  while (true) {
    if (rest.empty() || rest.front() == ';') {
      if (!lines.next(rest))
        return false;
      column = 1;
    } else if (const size_t blank = blankAt(rest)) {
      rest.remove_prefix(blank);
      ++column;
    } else {
      return true;
    }
  }
}

Token Lexer::take() {
  const Token taken = ahead;
  const size_t size = findToken() ? tokenAt(rest) : 0;
  ahead = {rest.substr(0, size), std::max<int64_t>(1, lines.number()), column};
  advance(size);
  return taken;
}

bool Lexer::skip(std::string_view text) {
  if (ahead.text != text)
    return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!skip(text))
    throw ahead.unexpected(concat('"', text, '"'));
}

bool Lexer::skipCommand(std::string_view keyword) {
  Lexer further = *this;
  if (!further.skip("(") || !further.skip(keyword))
    return false;
  *this = further;
  return true;
}

Token Lexer::takeName() {
  const Token name = take();
  const std::string lower = lowercase(name.text);
  const auto isLetter = [](char c) { return c >= 'a' && c <= 'z'; };
  // The standard's grammar has no hyphen, but its examples do.
  if (lower.empty() || !isLetter(lower.front()) || !std::ranges::all_of(lower, [&](char c) {
        return isLetter(c) || isDigit(c) || c == '_' || c == '-';
      }))
    throw name.unexpected("a name");
  return name;
}

Shape Lexer::takeIndices() {
  Shape indices;
  expect("[");
  while (!skip("]")) {
    if (!indices.empty() && !skip(","))
      throw ahead.unexpected(R"("," or "]")");
    const Token token = take();
    const std::optional<int64_t> index = wholeNumber(token.text);
    if (!index)
      throw token.unexpected("a whole number");
    indices.push_back(*index);
  }
  return indices;
}

std::string Lexer::takeString() {
  const Token token = take();
  if (!token.text.starts_with('"'))
    throw token.unexpected("a name in straight double quotes");
  std::string text;
  for (size_t i = 1; i < token.text.size(); ++i) {
    char letter = token.text[i];
    if (letter == '"')
      return text;
    if (letter == '\\' && ++i < token.text.size()) {
      const size_t escape = std::string_view(R"("\nt)").find(token.text[i]);
      if (escape == std::string_view::npos)
        throw token.error(R"(a string's only escapes are \", \\, \n and \t)");
      letter = "\"\\\n\t"[escape];
    }
    text += letter;
  }
  throw token.error("this string is not closed on its line");
}

bool Lexer::closes(const Token &open) {
  if (ahead.text.empty())
    throw open.error("this bracket is never closed. The file may have been cut short");
  return skip(")");
}

} // namespace approx::runtime::vnnlib
