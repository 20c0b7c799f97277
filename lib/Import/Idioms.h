// What the files that recognise groups of nodes share.
#pragma once

#include "Graph.h"

#include <llvm/ADT/StringMap.h>

namespace approx::importer {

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

/// Makes one node of `product`, if it is c x (1 + tanh(a x + b x^3)) for some value x that
/// `varies`, and for a and b about as in a GELU.
void fuseGelu(const Graph &graph, const Producers &producers,
              llvm::function_ref<bool(llvm::StringRef)> varies, GraphNode &product);

} // namespace approx::importer
