// Replaces calls of a model's own functions by their bodies.
#include "Graph.h"
#include "Refusal.h"

namespace approx::importer {
namespace {

class Inliner {
public:
  explicit Inliner(llvm::ArrayRef<Function> functions) {
    for (const Function &function : functions)
      definitions[keyOf(function.signature)] = &function;
  }

  void add(const GraphNode &node, int depth) {
    if (++visited > kMostNodes)
      refuse("It has more than {0} nodes, which is the limit.", kMostNodes);
    const auto found = definitions.find(keyOf(node));
    if (found == definitions.end())
      nodes.push_back(node);
    else if (depth == kDeepestCall)
      refuse("Its function {0} calls itself, or calls are nested past the limit of {1}.",
             quote(node.op), kDeepestCall);
    else
      addBody(node, *found->second, depth + 1);
  }

  std::vector<GraphNode> nodes;

private:
  using Key = std::array<std::string, 3>;
  static Key keyOf(const GraphNode &node) { return {node.domain, node.op, node.overload}; }

  /// An attribute that neither the call nor the function's defaults give is left out.
  static Attributes bind(const Attributes &own, const GraphNode &call, const Function &function) {
    Attributes bound;
    for (const auto &[name, attribute] : own) {
      const auto *reference = std::get_if<AttributeReference>(attribute.get());
      if (!reference) {
        bound[name] = attribute;
        continue;
      }
      for (const Attributes *source : {&call.attributes, &function.signature.attributes})
        if (const auto found = source->find(reference->name); found != source->end())
          bound.try_emplace(name, found->second);
    }
    return bound;
  }

  void addBody(const GraphNode &call, const Function &function, int depth) {
    // The count keeps apart the values of calls that share a name.
    const std::string prefix = llvm::formatv("{0}#{1}/", function.signature.op, visited);
    std::map<std::string, std::string> arguments = {{"", ""}};
    for (const auto [index, name] : llvm::enumerate(function.signature.inputs))
      arguments[name] = index < call.inputs.size() ? call.inputs[index] : "";
    const auto rename = [&](std::string &name) {
      const auto found = arguments.find(name);
      name = found == arguments.end() ? prefix + name : found->second;
    };

    for (GraphNode node : function.body) {
      node.name = call.name + "/" + node.name;
      llvm::for_each(node.inputs, rename);
      llvm::for_each(node.outputs, rename);
      node.attributes = bind(node.attributes, call, function);
      add(node, depth);
    }
    for (const auto [inner, outer] : llvm::zip(function.signature.outputs, call.outputs)) {
      nodes.push_back({call.name, "Identity", "", "", {inner}, {outer}, {}});
      rename(nodes.back().inputs.front());
    }
  }

  std::map<Key, const Function *> definitions;
  int64_t visited = 0;
};

} // namespace

std::vector<GraphNode> inlineFunctions(llvm::ArrayRef<GraphNode> nodes,
                                       llvm::ArrayRef<Function> functions) {
  Inliner inliner(functions);
  for (const GraphNode &node : nodes)
    inliner.add(node, 0);
  return std::move(inliner.nodes);
}

} // namespace approx::importer
