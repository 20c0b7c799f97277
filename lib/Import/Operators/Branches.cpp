// `If`, `Loop` and `Scan`, where shapes and weights decide which nodes run. PyTorch writes an `If`
// to squeeze an axis of unknown size.
#include "Disputes.h"
#include "GraphImport.h"
#include "Sequences.h"
#include "Table.h"

namespace approx::importer {
namespace {

using Tensors = std::vector<Tensor>;

/// The parameters, and then the values that it reads from outside.
Tensors operandsOf(Node &node, const Branch &branch, Tensors operands = {}) {
  if (operands.size() != branch.parameters)
    refuse("Its graph has {0} inputs, and is given {1}.", branch.parameters, operands.size());
  for (size_t index = branch.parameters; index < branch.graph->inputs.size(); ++index)
    operands.push_back(node.inputOrInfinity(branch.firstInput + index - branch.parameters));
  return operands;
}

Tensors run(Node &node, const Branch &branch, Tensors parameters = {}) {
  try {
    return importGraph(*branch.graph, operandsOf(node, branch, std::move(parameters)), node.emit);
  } catch (const NodeRefusal &inner) {
    refuse("It takes a branch with the node {0}.\n{1}", inner.node, inner.cause);
  }
}

bool holds(const Tensor &condition) {
  if (!condition.isConstant())
    refuse("Its condition depends on the model's input, which is not supported.");
  if (condition.count() != 1 || condition.type().isFloat())
    refuse("Its condition must be one truth value.");
  return condition.elements()[0].value != 0;
}

Outputs takeBranch(Node &node) {
  const bool isThen = holds(node.input(0));
  operandsOf(node, node.attribute<Branch>(isThen ? "else_branch" : "then_branch"));
  return run(node, node.attribute<Branch>(isThen ? "then_branch" : "else_branch"));
}

/// Runs a body again and again. Its first results are carried to the next step, and the others are
/// gathered.
class Repetition {
public:
  Repetition(Node &node, const Branch &body, Tensors first)
      : carried(std::move(first)), node(node), body(body) {
    if (body.graph->outputs.size() < carried.size())
      refuse("Its body has fewer outputs than it carries from step to step.");
    gathered.resize(body.graph->outputs.size() - carried.size());
    // They count as read even if there is no step.
    operandsOf(node, body, Tensors(body.parameters, Tensor::scalar({})));
  }

  void step(const Tensors &before, const Tensors &after) {
    constexpr int64_t kMostNodes = 1 << 16;
    int64_t &nodes = node.emit.nodesInLoops;
    nodes += std::max<int64_t>(1, std::ssize(body.graph->nodes));
    if (nodes > kMostNodes)
      refuse("The steps of the model's loops have more than {0} nodes in all, which is the limit.",
             kMostNodes);
    Tensors parameters = before;
    llvm::append_range(parameters, llvm::concat<const Tensor>(carried, after));
    const Tensors results = run(node, body, std::move(parameters));
    std::copy_n(results.begin(), carried.size(), carried.begin());
    for (auto [items, result] : llvm::zip(gathered, llvm::drop_begin(results, carried.size())))
      items.push_back(result);
  }

  Tensors carried;
  std::vector<Tensors> gathered;

private:
  Node &node;
  const Branch &body;
};

/// The condition is carried like any other value.
Outputs loop(Node &node) {
  const auto &body = node.attribute<Branch>("body");
  if (body.firstInput < 2)
    refuse("It lacks the places for its number of steps and its condition.");
  const bool hasCondition = node.hasInput(1);
  Tensors first{hasCondition ? node.input(1) : Tensor::scalar({1}, kBool)};
  for (size_t index = 2; index < body.firstInput; ++index)
    first.push_back(node.input(index));
  const int64_t most = node.hasInput(0) ? node.soleInteger(0) : INT64_MAX;
  Repetition steps(node, body, std::move(first));
  for (int64_t step = 0; step < most; ++step) {
    if (!holds(steps.carried.front())) {
      if (!hasCondition)
        refuseDisputed("Its body asks to stop, though the loop was given no condition.",
                       "Give it a condition.");
      break;
    }
    steps.step({Tensor::scalar(exactly(step), kInt64)}, {});
  }
  Tensors results(steps.carried.begin() + 1, steps.carried.end());
  for (const Tensors &items : steps.gathered)
    results.push_back(stacked(node.emit, items));
  return results;
}

Dims listOf(Node &node, llvm::StringRef name, size_t count) {
  const Dims list = node.integers(name, Dims(count, 0));
  if (list.size() != count)
    refuse("Its {0} has {1} entries, and needs {2}.", name, list.size(), count);
  return list;
}

Outputs scan(Node &node) {
  if (node.opset < 9)
    refuse("Its form of opset 8 is not supported. Export the model with a later opset.");
  const auto &body = node.attribute<Branch>("body");
  const int64_t count = node.attribute<int64_t>("num_scan_inputs");
  const int64_t states = static_cast<int64_t>(body.firstInput) - count;
  if (count < 1 || states < 0)
    refuse("Its num_scan_inputs does not fit its inputs.");
  Tensors first;
  for (int64_t index = 0; index < states; ++index)
    first.push_back(node.input(index));
  Tensors sequences;
  Dims along = listOf(node, "scan_input_axes", count);
  for (auto [index, axis] : llvm::enumerate(along)) {
    const Tensor &x = sequences.emplace_back(node.inputWithAxes(states + index, 1));
    axis = resolveAxis(axis, x.rank());
    if (x.dims()[axis] != sequences.front().dims()[along.front()])
      refuse("The inputs that it scans have different lengths.");
  }
  const int64_t length = sequences.front().dims()[along.front()];
  const Dims readsBack = listOf(node, "scan_input_directions", count);
  Repetition steps(node, body, std::move(first));
  for (int64_t step = 0; step < length; ++step) {
    Tensors items;
    for (const auto [sequence, axis, goesBack] : llvm::zip(sequences, along, readsBack))
      items.push_back(itemOf(node.emit, sequence, goesBack != 0 ? length - 1 - step : step, axis));
    steps.step({}, items);
  }
  Tensors results = steps.carried;
  const Dims axes = listOf(node, "scan_output_axes", steps.gathered.size());
  const Dims writesBack = listOf(node, "scan_output_directions", steps.gathered.size());
  for (auto [items, axis, goesBack] : llvm::zip(steps.gathered, axes, writesBack)) {
    if (goesBack != 0)
      std::ranges::reverse(items);
    results.push_back(stacked(node.emit, items, axis));
  }
  return results;
}

} // namespace

std::vector<Operator> branchOperators() {
  return {
      {"If", takeBranch, Variables::Any, "The condition must be constant"},
      {"Loop", loop, Variables::Any, "The number of steps must be constant"},
      {"Scan", scan, Variables::Any, "From opset 9"},
  };
}

} // namespace approx::importer
