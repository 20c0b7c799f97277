// Imports the nodes of one graph.
#pragma once

#include "Emitter.h"
#include "Graph.h"

namespace approx::importer {

/// The first node that cannot be imported.
struct NodeRefusal : std::exception {
  /// `"name" (Op, opset 17)`
  std::string node;
  std::string cause;
  /// A value at which the model could be cut to leave the node out, or empty.
  std::string cut;
  /// The later nodes that are unsupported, described like `node`.
  std::vector<std::string> others;
};

/// The values that `graph.outputs` names. Nodes that they do not depend on are ignored.
/// Throws `NodeRefusal`, or `Refusal` for a fault of the whole graph.
std::vector<Tensor> importGraph(const Graph &graph, llvm::ArrayRef<Tensor> inputs,
                                Emitter &emitter);

} // namespace approx::importer
