// Groups of nodes that exporters write, and that cannot be imported one by one.
#include "Graph.h"

#include <llvm/ADT/StringMap.h>

namespace approx::importer {
namespace {

class Producers {
public:
  explicit Producers(const Graph &graph) {
    for (const GraphNode &node : graph.nodes)
      for (const std::string &name : node.outputs)
        nodes[name] = &node;
  }

  const GraphNode *of(llvm::StringRef value) const { return nodes.lookup(value); }

  /// Null unless a plain use of `op` with so many inputs computes the value.
  const GraphNode *of(llvm::StringRef value, llvm::StringRef op, size_t inputs) const {
    const GraphNode *node = of(value);
    const bool isPlain = node && node->domain.empty() && node->attributes.empty();
    return isPlain && node->op == op && node->inputs.size() == inputs ? node : nullptr;
  }

private:
  llvm::StringMap<const GraphNode *> nodes;
};

/// Whether a few steps, each on its first input but for the class's name, lead back to a choice of
/// the best class.
bool isPredictedLabel(const Producers &producers, llvm::StringRef value) {
  constexpr int kMostSteps = 8;
  for (int step = 0; step < kMostSteps; ++step) {
    const GraphNode *node = producers.of(value);
    if (!node || node->inputs.empty())
      return false;
    if (node->op == "ArgMax" || node->op == "LinearClassifier")
      return value == node->outputs.front();
    if (!llvm::is_contained({"ArrayFeatureExtractor", "Cast", "Identity", "Reshape"}, node->op))
      return false;
    value = node->op == "ArrayFeatureExtractor" ? node->inputs.back() : node->inputs.front();
  }
  return false;
}

/// Where(a > threshold, x, softplus(a)) with a = x, or with a = x * beta and a division by beta.
void fuseSoftplus(const Producers &producers, GraphNode &where) {
  const std::string x = where.inputs[1];
  const GraphNode *test = producers.of(where.inputs[0], "Greater", 2);
  const GraphNode *division = producers.of(where.inputs[2], "Div", 2);
  const GraphNode *softplus =
      producers.of(division ? division->inputs[0] : where.inputs[2], "Softplus", 1);
  if (!test || !softplus || test->inputs[0] != softplus->inputs[0])
    return;
  const GraphNode *product = producers.of(test->inputs[0], "Mul", 2);
  if (division ? !product || product->inputs[0] != x : test->inputs[0] != x)
    return;
  where.domain = kIdiomDomain;
  where.op = "ThresholdSoftplus";
  where.inputs = {x, test->inputs[1]};
  if (division)
    where.inputs.insert(where.inputs.end(), {product->inputs[1], division->inputs[1]});
}

} // namespace

void replaceIdioms(Graph &graph) {
  const Producers producers(graph);
  const auto isLabel = [&](const std::string &name) { return isPredictedLabel(producers, name); };
  if (!llvm::all_of(graph.outputs, isLabel))
    std::erase_if(graph.outputs, isLabel);
  for (GraphNode &node : graph.nodes)
    if (!node.outputs.empty() && producers.of(node.outputs.front(), "Where", 3) == &node)
      fuseSoftplus(producers, node);
}

} // namespace approx::importer
