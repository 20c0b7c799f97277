#include "Declared.h"

#include "Inputs.h"
#include "Refusal.h"

using llvm::ArrayRef;

namespace approx::importer {
namespace {

constexpr const char *kCheckModel = "Check that the property is meant for this model.";

void checkCount(const DeclaredNetwork &network, const char *what, size_t declared, size_t actual) {
  if (declared != actual)
    refuse("It has {0} {1}(s), and the property declares {2} for the network {3}.\n{4}", actual,
           what, declared, quote(network.name), kCheckModel);
}

/// A declaration may leave out or add axes of size 1.
void checkShape(const DeclaredTensor &declared, llvm::StringRef name, const Dims &actual) {
  const auto squeezed = [](ArrayRef<int64_t> dims) {
    Dims kept(dims);
    llvm::erase(kept, 1);
    return kept;
  };
  if (squeezed(declared.shape) != squeezed(actual))
    refuse("Its value {0} has the shape {1}, and the property declares {2} with {3}.\n{4}",
           quote(name), describe(actual), quote(declared.name), describe(declared.shape),
           kCheckModel);
}

bool hasSameBytes(const SourceFile &a, const SourceFile &b) {
  return a.bytes && b.bytes ? a.bytes->getBuffer() == b.bytes->getBuffer() : a.bytes == b.bytes;
}

} // namespace

void freeStoredInputs(Graph &graph, const Model &model, const DeclaredNetwork &network) {
  if (network.inputs.size() <= graph.inputs.size())
    return;
  const std::vector<GraphInput> listed = listedInputs(model, network.inputs.size());
  for (const GraphInput &input : listed)
    graph.weights.erase(input.name);
  if (!listed.empty())
    graph.inputs = listed;
}

std::vector<Dims> declaredShapes(const Graph &graph, const DeclaredNetwork &network,
                                 ArrayRef<int64_t> given) {
  checkCount(network, "input", network.inputs.size(), graph.inputs.size());
  std::vector<GraphInput> inputs = graph.inputs;
  for (const auto [input, declared] : llvm::zip(inputs, network.inputs)) {
    if (countOf(declared.shape) == 0)
      refuse("The property declares its input {0} with no elements.", quote(input.name));
    if (!given.empty())
      continue;
    if (!input.sizes)
      input.sizes.emplace(declared.shape.size());
    if (input.sizes->size() == declared.shape.size())
      for (const auto [size, wanted] : llvm::zip(*input.sizes, declared.shape))
        size.value = size.value > 0 ? size.value : wanted;
  }
  std::vector<Dims> shapes = inputShapes(inputs, given);
  for (const auto [input, declared, dims] : llvm::zip(inputs, network.inputs, shapes)) {
    checkShape(declared, input.name, dims);
    if (dims.size() == declared.shape.size() && !llvm::equal(dims, declared.shape))
      refuse("Its input {0} has the shape {1}, and the property has those sizes in another "
             "order.\n{2}",
             quote(input.name), describe(dims), kCheckModel);
  }
  return shapes;
}

void addHiddenOutputs(Graph &graph, const Graph &whole, const DeclaredNetwork &network) {
  checkCount(network, "output", network.outputs.size(), graph.outputs.size());
  for (const DeclaredTensor &hidden : network.hidden) {
    const auto computesIt = [&](const GraphNode &node) {
      return !hidden.value.empty() && llvm::is_contained(node.outputs, hidden.value);
    };
    const bool isInput = std::ranges::count(graph.inputs, hidden.value, &GraphInput::name) > 0;
    if (llvm::none_of((isInput ? whole : graph).nodes, computesIt)) {
      for (const GraphNode &node : graph.nodes)
        if (node.name == hidden.value && !node.outputs.empty())
          refuse("The property's {0} names the node {1}, and needs a value. Write {2} there.",
                 quote(hidden.name), quote(hidden.value), quote(node.outputs.front()));
      refuse("The property's {0} names {1}, and no node computes a value of that name.\n"
             "A viewer such as Netron shows the names of each node's outputs.",
             quote(hidden.name), quote(hidden.value));
    }
    if (!llvm::is_contained(graph.outputs, hidden.value))
      graph.outputs.push_back(hidden.value);
  }
}

void checkOutputShapes(const Graph &graph, ArrayRef<Tensor> outputs,
                       const DeclaredNetwork &network) {
  for (const auto [declared, name, output] : llvm::zip(network.outputs, graph.outputs, outputs))
    checkShape(declared, name, output.dims());
  for (const DeclaredTensor &hidden : network.hidden)
    checkShape(hidden, hidden.value,
               outputs[llvm::find(graph.outputs, hidden.value) - graph.outputs.begin()].dims());
}

void checkIsEqual(const DeclaredNetwork &network, ArrayRef<DeclaredNetwork> all,
                  ArrayRef<Model> models) {
  const Model &own = models[network.model];
  for (const DeclaredNetwork &other : all)
    if (const Model &original = models[other.model];
        other.name == network.equalTo && other.model != network.model &&
        !(hasSameBytes(own.file, original.file) &&
          llvm::equal(own.externalData, original.externalData, hasSameBytes)))
      refuse("The property declares {0} equal to {1}, whose model {2} differs from this one.\n"
             "Give no model for {0}, or declare it isomorphic-to.",
             quote(network.name), quote(other.name), printable(original.file.path));
}

} // namespace approx::importer
