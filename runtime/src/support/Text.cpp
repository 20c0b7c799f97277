#include "support/Text.h"

#include <algorithm>

namespace approx::runtime {

std::string spell(const Shape &shape) {
  std::string text;
  for (const int64_t size : shape)
    text += concat(text.empty() ? "" : ", ", size);
  return concat('[', text, ']');
}

std::string counted(int64_t count, std::string_view one, std::string_view many) {
  return concat(count, ' ', count == 1 ? one : many);
}

std::string spellBytes(int64_t bytes) {
  return concat(bytes / kMegabyte + (bytes % kMegabyte > 0), 'M');
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return safe;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 40;
  return concat('"', printable(text.substr(0, kLongest)), text.size() > kLongest ? "...\"" : "\"");
}

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos)
    return {};
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char &c : lower)
    if (c >= 'A' && c <= 'Z')
      c += 'a' - 'A';
  return lower;
}

} // namespace approx::runtime
