// `If`, where shapes and weights decide it. PyTorch writes one to squeeze an axis of unknown size.
#include "GraphImport.h"
#include "Table.h"

namespace approx::importer {
namespace {

std::vector<Tensor> operandsOf(Node &node, const Branch &branch) {
  std::vector<Tensor> operands;
  operands.reserve(branch.graph->inputs.size());
  for (size_t index = 0; index < branch.graph->inputs.size(); ++index)
    operands.push_back(node.inputOrInfinity(branch.firstInput + index));
  return operands;
}

Outputs takeBranch(Node &node) {
  if (!node.input(0).isConstant())
    refuse("Its condition depends on the model's input, which is not supported.");
  const bool holds = node.soleInteger(0) != 0;
  operandsOf(node, node.attribute<Branch>(holds ? "else_branch" : "then_branch"));
  const auto &taken = node.attribute<Branch>(holds ? "then_branch" : "else_branch");
  try {
    return importGraph(*taken.graph, operandsOf(node, taken), node.emit);
  } catch (const NodeRefusal &inner) {
    refuse("It takes a branch with the node {0}.\n{1}", inner.node, inner.cause);
  }
}

} // namespace

std::vector<Operator> branchOperators() {
  return {{"If", takeBranch, Variables::Any, "The condition must be constant"}};
}

} // namespace approx::importer
