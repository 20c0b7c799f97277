#include "search/Disjunctions.h"

namespace approx::runtime::verify {
namespace {

/// Adds an alternative to the only case of a subproblem. False if that leaves no box.
bool take(const Problem &problem, const vnnlib::Conjunction &alternative, Subproblem &subproblem) {
  OpenCase &open = subproblem.cases.front();
  Box &box = subproblem.box;
  open.isConsistent = false;
  for (const int32_t part : alternative) {
    if (part < 0) {
      open.pending.push_back(problem.property.disjunctions[~part]);
      continue;
    }
    const std::optional<Bound> bound = problem.boundIn(part);
    // A node keeps its root's box.
    if (!bound || bound->end.isOpen || !problem.boxSuffices(*bound) || subproblem.node.root)
      open.chosen.push_back(part);
    if (!bound)
      continue;
    const size_t input = bound->place / 2;
    if (bound->place % 2 == 0)
      raiseTo(box.lower[input], bound->end.outer);
    else
      cutTo(box.upper[input], 0 - bound->end.outer);
    if (box.lower[input] > box.upper[input])
      return false;
  }
  return true;
}

} // namespace

OpenCase openCase(const Problem &problem, int32_t id) {
  OpenCase open{id};
  problem.forEachPart(id, [&](int32_t part) {
    if (part < 0)
      open.pending.push_back(problem.property.disjunctions[~part]);
  });
  return open;
}

std::optional<size_t> mostViolated(const Problem &problem, const OpenCase &open, Values input,
                                   Values output) {
  if (open.pending.empty())
    return std::nullopt;
  double least = 0;
  open.forEachConstraint(problem, [&](int32_t constraint) {
    least = std::min(least, valueOf(problem, constraint, input, output));
  });
  std::optional<size_t> worst;
  for (size_t k = 0; k < open.pending.size(); ++k)
    if (const double value = marginOf(problem, open.pending[k], input, output).value;
        value < least) {
      least = value;
      worst = k;
    }
  return worst;
}

std::vector<Subproblem> branchOn(const Problem &problem, Subproblem &subproblem, size_t place,
                                 size_t disjunction) {
  std::vector<OpenCase> others = std::move(subproblem.cases);
  subproblem.cases = {others[place]};
  others.erase(others.begin() + place);
  std::vector<vnnlib::Disjunction> &pending = subproblem.cases.front().pending;
  const auto [begin, end] = pending[disjunction];
  pending.erase(pending.begin() + disjunction);
  const int32_t middle = begin + (end - begin) / 2;
  std::vector<Subproblem> children;
  for (const vnnlib::Disjunction half : {vnnlib::Disjunction{begin, middle}, {middle, end}}) {
    Subproblem child = subproblem;
    if (half.end - half.begin > 1)
      child.cases.front().pending.push_back(half);
    else if (!take(problem, problem.property.alternatives[half.begin], child))
      continue;
    children.push_back(std::move(child));
  }
  subproblem.cases = std::move(others);
  return children;
}

} // namespace approx::runtime::verify
