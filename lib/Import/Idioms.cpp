// Groups of nodes that exporters write, and that cannot be imported one by one.
#include "Idioms.h"

#include <llvm/ADT/StringSet.h>

namespace approx::importer {
namespace {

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

/// Mul(Sign(x), Relu(Abs(x))) is x. PyTorch's LPPool has it for the sake of its gradient at 0.
void dropSignAndSize(const Producers &producers, GraphNode &product) {
  const GraphNode *sign = producers.of(product.inputs[0], "Sign", 1);
  const GraphNode *relu = producers.of(product.inputs[1], "Relu", 1);
  const GraphNode *size = relu ? producers.of(relu->inputs[0], "Abs", 1) : nullptr;
  if (!sign || !size || sign->inputs != size->inputs)
    return;
  product.op = "Identity";
  product.inputs = sign->inputs;
}

/// Where(Abs(x) > limit, x - Sign(x) * shift, x * factor), which is PyTorch's Softshrink.
void fuseShrink(const Producers &producers, GraphNode &where) {
  const GraphNode *test = producers.of(where.inputs[0], "Greater", 2);
  const GraphNode *outside = producers.of(where.inputs[1], "Sub", 2);
  const GraphNode *inside = producers.of(where.inputs[2], "Mul", 2);
  const GraphNode *shift = outside ? producers.of(outside->inputs[1], "Mul", 2) : nullptr;
  if (!test || !inside || !shift)
    return;
  const std::string x = outside->inputs[0];
  const auto isOfX = [&](const GraphNode *node) { return node && node->inputs[0] == x; };
  if (!isOfX(inside) || !isOfX(producers.of(test->inputs[0], "Abs", 1)) ||
      !isOfX(producers.of(shift->inputs[0], "Sign", 1)))
    return;
  where.domain = kIdiomDomain;
  where.op = "Shrink";
  where.inputs = {x, test->inputs[1], shift->inputs[1], inside->inputs[1]};
}

/// The values that depend on the elements of the model's input.
llvm::StringSet<> variablesOf(const Graph &graph) {
  llvm::StringSet<> names;
  for (const GraphInput &input : graph.inputs)
    names.insert(input.name);
  for (const GraphNode &node : graph.nodes)
    if (node.op != "Shape" && node.op != "Size" &&
        llvm::any_of(node.inputs, [&](const std::string &name) { return names.contains(name); }))
      names.insert_range(node.outputs);
  names.erase("");
  return names;
}

/// Where(IsNaN(x), other, x) is x wherever that is defined. PyTorch's attention has it for rows
/// that are wholly masked.
void dropNanGuard(const Producers &producers, const llvm::StringSet<> &variables,
                  GraphNode &where) {
  const GraphNode *test = producers.of(where.inputs[0], "IsNaN", 1);
  if (!test || test->inputs[0] != where.inputs[2] || !variables.contains(where.inputs[2]))
    return;
  where.domain = kIdiomDomain;
  where.op = "NanGuard";
  where.inputs = {where.inputs[2], where.inputs[1]};
}

/// Makes Switch(x, limit, above, below) of a node that gives `chosen` where `condition` holds and
/// `otherwise` elsewhere, if the condition compares a variable x with a limit. Its attribute
/// `or_equal` says that the limit itself counts as above.
void fuseSwitch(const Producers &producers, const llvm::StringSet<> &variables, GraphNode &node,
                std::string condition, std::string chosen, std::string otherwise) {
  if (const GraphNode *negation = producers.of(condition, "Not", 1)) {
    condition = negation->inputs[0];
    std::swap(chosen, otherwise);
  }
  for (const llvm::StringRef op : {"Greater", "GreaterOrEqual", "Less", "LessOrEqual"})
    if (const GraphNode *test = producers.of(condition, op, 2)) {
      const bool isMirrored = !variables.contains(test->inputs[0]);
      const std::string x = test->inputs[isMirrored ? 1 : 0];
      if (!variables.contains(x))
        return;
      const bool asksIfBelow = op.starts_with("Less") != isMirrored;
      if (asksIfBelow)
        std::swap(chosen, otherwise);
      node.attributes["or_equal"] =
          std::make_shared<AttributeValue>(int64_t{op.ends_with("Equal") != asksIfBelow});
      node.domain = kIdiomDomain;
      node.op = "Switch";
      node.inputs = {x, test->inputs[isMirrored ? 0 : 1], chosen, otherwise};
    }
}

} // namespace

void replaceIdioms(Graph &graph) {
  const Producers producers(graph);
  const auto isLabel = [&](const std::string &name) { return isPredictedLabel(producers, name); };
  if (llvm::any_of(graph.outputs, isLabel) && !llvm::all_of(graph.outputs, isLabel)) {
    const auto label = llvm::find_if(graph.outputs, isLabel);
    graph.omittedLabel = std::all_of(label, graph.outputs.end(), isLabel) ? "" : *label;
    std::erase_if(graph.outputs, isLabel);
  }
  const llvm::StringSet<> variables = variablesOf(graph);
  for (GraphNode &node : graph.nodes) {
    const auto is = [&](llvm::StringRef op, size_t inputs) {
      return !node.outputs.empty() && producers.of(node.outputs.front(), op, inputs) == &node;
    };
    if (is("Where", 3))
      dropNanGuard(producers, variables, node);
    if (is("Where", 3))
      fuseSoftplus(producers, node);
    if (is("Where", 3))
      fuseShrink(producers, node);
    if (is("Where", 3))
      fuseSwitch(producers, variables, node, node.inputs[0], node.inputs[1], node.inputs[2]);
    if (is("Mul", 2))
      dropSignAndSize(producers, node);
    if (is("Mul", 2))
      fuseGelu(graph, producers, [&](llvm::StringRef x) { return variables.contains(x); }, node);
    // tf2onnx multiplies each side by its condition.
    for (const size_t side : {0, 1})
      if (const GraphNode *mask = is("Mul", 2) ? producers.of(node.inputs[side]) : nullptr;
          mask && mask->op == "Cast" && mask->domain.empty() && mask->inputs.size() == 1)
        fuseSwitch(producers, variables, node, mask->inputs[0], node.inputs[1 - side], "");
  }
}

} // namespace approx::importer
