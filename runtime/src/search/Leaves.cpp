// The neuron splitter's work on nodes that splitting will not settle.
#include "exec/Policy.h"
#include "search/Disjunctions.h"
#include "search/NeuronSplitter.h"

namespace approx::runtime::verify {

/// Solves the node's linear program, and tries its solution as a witness. True if that refutes the
/// node, or it has branched on a disjunction instead.
bool NeuronSplitter::isSettledBySolving(Subproblem &node) {
  const bool isLeaf = node.node.candidates.empty();
  // Only this program sees the equalities between inputs, so splits count for little without it.
  const bool hasEqualities = !problem.equalities.definitions.empty();
  const std::optional<Solution> solution =
      linearProgram.solve(node, isLeaf || node.node.goal->isPlain || hasEqualities ||
                                    splittingPays(node.node.root->whole.box.varying()));
  if (!solution || solution->excess < 0)
    return solution.has_value();
  const Values point = solution->point;
  const Values output = tryPoint(node, point);
  if (output.empty())
    return false;
  OpenCase open = node.node.goal->open;
  std::optional<size_t> disjunction = mostViolated(problem, open, point, output);
  if (isLeaf && !disjunction && !open.pending.empty())
    disjunction = 0;
  if (disjunction && search.maySplit()) {
    branch(node, *disjunction);
    return true;
  }
  if (isLeaf) {
    falsifier.settleTie(node.node.root->whole, point);
  } else if (!node.node.goal->isPlain && readsOutputs(problem, solution->combination)) {
    open.combination = solution->combination;
    node.node.goal = std::make_shared<Goal>(goalOf(open, *node.node.root));
    node.excess = solution->excess;
  }
  return false;
}

/// Returns the outputs there, unless the search was stopped.
Values NeuronSplitter::tryPoint(const Subproblem &node, Values point) {
  Points &points = falsifier.points;
  const auto write = [&](int64_t, PointRecord record) {
    std::ranges::copy(point, record.input().begin());
  };
  if (worker.run(points, 1, write) == 0)
    return {};
  const Margin margin = marginOf(problem, node.node.goal->open.id, point, points[0].output());
  falsifier.confirm(node.region, margin, point, search.method);
  return points[0].output();
}

void NeuronSplitter::branch(const Subproblem &node, size_t disjunction) {
  Subproblem withCase = node;
  withCase.box = node.node.root->whole.box;
  withCase.cases = {node.node.goal->open};
  for (Subproblem &child : branchOn(problem, withCase, 0, disjunction)) {
    child.node.goal = std::make_shared<Goal>(goalOf(child.cases.front(), *child.node.root));
    child.box = {};
    child.cases.clear();
    child.step = Step::Solve;
    child.priority = ++child.depth;
    hand.followUps.push_back(std::move(child));
  }
}

void NeuronSplitter::solve() {
  search.boxes += std::ssize(hand.subproblems);
  for (Subproblem &node : hand.subproblems)
    follow(node);
  hand.settled += std::ssize(hand.subproblems);
  hand.subproblems.clear();
}

} // namespace approx::runtime::verify
