#include "formats/vnnlib/Assignment.h"

#include "formats/Array.h"

namespace approx::runtime::vnnlib {
namespace {

/// With no exponent, which not every reader takes. It reads back as the same number.
std::string plain(double value) {
  char digits[400];
  const std::string text(
      digits, std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr);
  return std::isfinite(value) && text.find('.') == std::string::npos ? text + ".0" : text;
}

void addPairs(std::string &text, std::string_view prefix, std::span<const double> values) {
  for (size_t i = 0; i < values.size(); ++i)
    text += concat(text.empty() ? "((" : "\n (", prefix, i, ' ', plain(values[i]), ')');
}

} // namespace

std::span<const double> valuesOf(const Variable &variable, std::span<const double> input,
                                 std::span<const double> output) {
  return (variable.isOutput ? output : input).subspan(variable.first, elementCount(variable.shape));
}

std::string spellAssignment(const Property &property, std::span<const double> input,
                            std::span<const double> output) {
  std::string text;
  if (property.networks.empty()) {
    addPairs(text, "X_", input);
    addPairs(text, "Y_", output);
    return text + ")\n";
  }
  for (const Variable &variable : property.variables) {
    std::string shape = spell(variable.shape);
    std::erase(shape, ' ');
    const Format *format = variable.format;
    text += concat(variable.name, ' ', format ? format->name : "real", ' ', shape, '\n');
    for (const double value : valuesOf(variable, input, output))
      text += plain(format ? format->roundToNearest(value) : value) + '\n';
  }
  return text;
}

} // namespace approx::runtime::vnnlib
