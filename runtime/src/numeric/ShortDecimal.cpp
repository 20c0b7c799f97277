#include "numeric/ShortDecimal.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace approx::runtime {
namespace {

constexpr double kPowersOfTen[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11};

/// How many digits follow the point, or 0 if the value is out of range.
int placesFor(double value) {
  const int exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023;
  // 1233 / 4096 is just under log10(2).
  return exponent < -13 || exponent > 22 ? 0 : 7 - (exponent * 1233 >> 12);
}

/// Returns the end of what it wrote, or null unless the value is a short decimal.
char *writeShort(char *text, double value) {
  int places = placesFor(value);
  if (places == 0)
    return nullptr;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is positive, and the result is checked.
  auto digits = static_cast<uint32_t>(std::abs(value) * kPowersOfTen[places] + 0.5);
  // Both operands are exact, so the quotient is what the decimal reads as.
  if (digits / kPowersOfTen[places] != std::abs(value))
    return nullptr;
  for (; places > 0 && digits % 10 == 0; --places)
    digits /= 10;
  *text = '-';
  text += value < 0;
  const auto unit = static_cast<uint64_t>(kPowersOfTen[places]);
  const auto whole = static_cast<uint32_t>(std::abs(value));
  char *point = std::to_chars(text, text + 8, whole).ptr;
  if (places == 0)
    return point;
  // A leading 1 keeps the fraction's zeros, and then makes way for the point.
  char *end = std::to_chars(point, point + 12, unit + digits - whole * unit).ptr;
  *point = '.';
  return end;
}

} // namespace

double shortenedDown(double value) {
  const int places = placesFor(value);
  if (places == 0)
    return value;
  const double scale = kPowersOfTen[places];
  const auto truncated = static_cast<int64_t>(value * scale);
  const auto digits =
      static_cast<double>(truncated - (static_cast<double>(truncated) > value * scale));
  // The product may have been rounded up to a whole number, though not if the value is a float32.
  const double shortened = digits / scale;
  if (shortened > value) [[unlikely]]
    return (digits - 1) / scale;
  return shortened;
}

void appendDecimal(std::string &text, double value) {
  char digits[32];
  const char *end = writeShort(digits, value);
  if (!end)
    end = std::to_chars(digits, digits + sizeof digits, value).ptr;
  text.append(digits, end - digits);
}

} // namespace approx::runtime
