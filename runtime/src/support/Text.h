// Spelling numbers, shapes and sizes in messages and results.
#pragma once

#include "numeric/ShortDecimal.h"

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace approx::runtime {

/// Appends text, or a short decimal that reads back as the same number.
template <typename Part>
void appendPart(std::string &text, const Part &part) {
  if constexpr (std::is_same_v<Part, double>) {
    appendDecimal(text, part);
  } else if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
    char digits[32];
    text.append(digits, std::to_chars(digits, digits + sizeof digits, part).ptr - digits);
  } else {
    text += part;
  }
}

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  (appendPart(text, parts), ...);
  return text;
}

using Shape = std::vector<int64_t>;

/// Like "[3, 32, 32]".
std::string spell(const Shape &shape);

/// Like "1 query" or "3 queries".
std::string counted(int64_t count, std::string_view one, std::string_view many);

constexpr int64_t kKilobyte = 1024;
constexpr int64_t kMegabyte = 1024 * kKilobyte;

/// Like "64M", rounded up.
std::string spellBytes(int64_t bytes);

/// A user's text with control characters replaced, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// A user's text in quotes, cut short if it is long.
std::string excerpt(std::string_view text);

inline bool isDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text);
std::string lowercase(std::string_view text);

} // namespace approx::runtime
