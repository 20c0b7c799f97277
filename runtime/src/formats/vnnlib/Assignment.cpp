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

void addTensors(std::string &text, std::span<const Tensor> tensors,
                std::span<const double> values) {
  for (const Tensor &tensor : tensors) {
    std::string shape = spell(tensor.shape);
    std::erase(shape, ' ');
    text += concat(tensor.name, " real ", shape, '\n');
    for (const double value : values.first(elementCount(tensor.shape)))
      text += plain(value) + '\n';
    values = values.subspan(elementCount(tensor.shape));
  }
}

} // namespace

std::string spellAssignment(const Property &property, std::span<const double> input,
                            std::span<const double> output) {
  std::string text;
  if (property.network.empty()) {
    addPairs(text, "X_", input);
    addPairs(text, "Y_", output);
    return text + ")\n";
  }
  addTensors(text, property.inputs, input);
  addTensors(text, property.outputs, output);
  return text;
}

} // namespace approx::runtime::vnnlib
