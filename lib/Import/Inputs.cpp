#include "Inputs.h"

#include "Refusal.h"

#include <llvm/ADT/SmallVectorExtras.h>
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

/// `given` in the shape that the input has, if one can only mean the other.
std::optional<Tensor> fitted(const GraphInput &input, const Tensor &given) {
  const std::optional<Dims> dims =
      allows(input, given.dims()) ? given.dims() : knownShape(input, {});
  if (!dims || !isSameLayout(*dims, given.dims()))
    return std::nullopt;
  return given.reshaped(*dims);
}

/// For each of a subtracted model's `names`, its place among the `others`. They go by name if both
/// models have the same names, and otherwise by position.
std::vector<size_t> placesAmong(ArrayRef<std::string> names, ArrayRef<std::string> others,
                                llvm::StringRef kind) {
  if (names.size() != others.size())
    refuse("It has {0} {1}(s), but the model that it is subtracted from has {2}.\n"
           "Export both with the same {1}s, or choose theirs with --{1}.",
           names.size(), kind, others.size());
  const bool hasSameNames = std::ranges::is_permutation(names, others);
  std::vector<size_t> places;
  for (const auto [index, name] : llvm::enumerate(names)) {
    const size_t named = llvm::find(others, name) - others.begin();
    if (!hasSameNames && named != index && named != others.size())
      refuse("Its {0} {1} has another place in the model that it is subtracted from, and their\n"
             "other names differ. Export both with the same names, or in the same order.",
             kind, quote(name));
    places.push_back(hasSameNames && name != others[index] ? named : index);
  }
  return places;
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
    const std::optional<Tensor> tensor = fitted(input, output);
    if (!tensor)
      refuse("Its input {0} has {1}, but the model before it gives the shape {2}.\n"
             "Name the models in the order in which they run, and export both in one layout.",
             quote(input.name), describeShape(input), describe(output.dims()));
    tensors.push_back(*tensor);
  }
  return tensors;
}

std::vector<Tensor> sharedInputs(ArrayRef<GraphInput> inputs, ArrayRef<std::string> names,
                                 ArrayRef<Tensor> arguments) {
  requireFloats(inputs);
  const auto own = llvm::map_to_vector(inputs, [](const GraphInput &x) { return x.name; });
  std::vector<Tensor> tensors;
  for (const auto [input, place] : llvm::zip(inputs, placesAmong(own, names, "input"))) {
    const std::optional<Tensor> tensor = fitted(input, arguments[place]);
    if (!tensor)
      refuse("Its input {0} has {1}, but {2} of the model that it is subtracted from has {3}.\n"
             "Export both with the same inputs, in one layout.",
             quote(input.name), describeShape(input), quote(names[place]),
             describe(arguments[place].dims()));
    tensors.push_back(*tensor);
  }
  return tensors;
}

std::vector<Tensor> matchedOutputs(ArrayRef<std::string> names, ArrayRef<Tensor> outputs,
                                   ArrayRef<std::string> otherNames, ArrayRef<Tensor> others) {
  std::vector<Tensor> tensors(others);
  for (const auto [name, output, place] :
       llvm::zip(names, outputs, placesAmong(names, otherNames, "output"))) {
    const Dims &dims = others[place].dims();
    if (!isSameLayout(output.dims(), dims))
      refuse("Its output {0} has the shape {1}, but {2} of the model that it is subtracted from "
             "has {3}.\nExport both with the same outputs, or cut them at one value with --output.",
             quote(name), describe(output.dims()), quote(otherNames[place]), describe(dims));
    tensors[place] = output.reshaped(dims);
  }
  return tensors;
}

} // namespace approx::importer
