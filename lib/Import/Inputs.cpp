#include "Inputs.h"

#include "Refusal.h"

#include <llvm/ADT/StringExtras.h>

using llvm::ArrayRef;

namespace approx::importer {
namespace {

using Size = GraphInput::Size;

bool allows(const GraphInput &input, ArrayRef<int64_t> dims) {
  return !input.sizes || llvm::equal(*input.sizes, dims, [](const Size &size, int64_t actual) {
    return size.value <= 0 || size.value == actual;
  });
}

/// Whether one shape can only mean the other. HWC for CHW, say, would scramble the image.
bool isSameLayout(Dims a, Dims b) {
  llvm::erase(a, 1);
  llvm::erase(b, 1);
  return a == b || (countOf(a) == countOf(b) && (a.size() == 1 || b.size() == 1));
}

const GraphInput &targetOfShape(ArrayRef<GraphInput> inputs) {
  const auto *open = llvm::find_if(inputs, [](const GraphInput &x) { return !knownShape(x, {}); });
  return open == inputs.end() ? inputs.front() : *open;
}

void requireFloats(ArrayRef<GraphInput> inputs) {
  for (const GraphInput &input : inputs)
    if (!input.type.isFloat())
      refuse("Its input {0} is not a tensor of floats, and a verifier's inputs are real numbers.\n"
             "Give it a value with --fix, or start after an embedding with --input.",
             quote(input.name));
}

} // namespace

std::string describeShape(const GraphInput &input) {
  if (!input.sizes)
    return "no stated shape";
  std::vector<std::string> words;
  for (const Size &size : *input.sizes)
    words.push_back(size.value > 0        ? std::to_string(size.value)
                    : size.symbol.empty() ? "?"
                                          : printable(size.symbol));
  return "the shape [" + llvm::join(words, ", ") + "]";
}

std::optional<Dims> knownShape(const GraphInput &input, const Symbols &symbols) {
  if (!input.sizes)
    return std::nullopt;
  Dims dims;
  for (const Size &size : *input.sizes) {
    const auto bound = symbols.find(size.symbol);
    if (size.value <= 0 && bound == symbols.end() && !dims.empty())
      return std::nullopt;
    dims.push_back(size.value > 0 ? size.value : bound == symbols.end() ? 1 : bound->second);
  }
  return dims;
}

Symbols symbolsFrom(ArrayRef<GraphInput> inputs, ArrayRef<int64_t> given) {
  if (inputs.empty() || given.empty())
    return {};
  const GraphInput &input = targetOfShape(inputs);
  if (!allows(input, given) || countOf(given) == 0)
    refuse("Its input {0} has {1}, which --input-shape {2} does not fit.", quote(input.name),
           describeShape(input), describe(given));
  Symbols symbols;
  if (input.sizes)
    for (const auto [size, actual] : llvm::zip(*input.sizes, given))
      if (!size.symbol.empty())
        symbols[size.symbol] = actual;
  return symbols;
}

std::vector<Dims> inputShapes(ArrayRef<GraphInput> inputs, ArrayRef<int64_t> given) {
  if (inputs.empty())
    refuse("It has no input, so there is nothing to verify. Export the model with an input.");
  requireFloats(inputs);
  const GraphInput *target = given.empty() ? nullptr : &targetOfShape(inputs);
  const Symbols symbols = symbolsFrom(inputs, given);
  std::vector<Dims> shapes;
  for (const GraphInput &input : inputs) {
    const std::optional<Dims> dims = &input == target ? Dims(given) : knownShape(input, symbols);
    if (!dims)
      refuse("Its input {0} has {1}, and a verifier needs every size to be known.\n"
             "Give the sizes with --input-shape, as in --input-shape=1,3,32,32.",
             quote(input.name), describeShape(input));
    shapes.push_back(*dims);
  }
  return shapes;
}

std::vector<Tensor> chainInputs(ArrayRef<GraphInput> inputs, ArrayRef<Tensor> outputs) {
  requireFloats(inputs);
  if (inputs.size() != outputs.size())
    refuse("It has {0} input(s), but the model before it has {1} output(s).\n"
           "Name the models in the order in which they run.",
           inputs.size(), outputs.size());
  std::vector<Tensor> tensors;
  for (const auto [input, output] : llvm::zip(inputs, outputs)) {
    const std::optional<Dims> dims =
        allows(input, output.dims()) ? output.dims() : knownShape(input, {});
    if (!dims || !isSameLayout(*dims, output.dims()))
      refuse("Its input {0} has {1}, but the model before it gives the shape {2}.\n"
             "Name the models in the order in which they run, and export both in one layout.",
             quote(input.name), describeShape(input), describe(output.dims()));
    tensors.push_back(output.reshaped(*dims));
  }
  return tensors;
}

} // namespace approx::importer
