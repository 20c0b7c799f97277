#include "search/Refuter.h"

#include "search/Contradiction.h"

namespace approx::runtime::verify {
namespace {

constexpr size_t kMostKeptSlopes = 1 << 14;

/// A constraint on inputs alone needs no margin. At its own scale, a narrow band between two inputs
/// would be the lowest row, and would hide which input makes the others loose.
double weightOf(const Problem &problem, int32_t constraint) {
  constexpr double kSteep = 1 << 16;
  const bool readsOutputs = problem.property.constraints[constraint].readsOutputs();
  return problem.scaleOf(constraint) * (readsOutputs ? 1 : kSteep);
}

} // namespace

std::span<const Finding> Refuter::examine(std::span<Subproblem> subproblems, approx_method method,
                                          bool keepsLayers) {
  relaxer.clear();
  allRows.clear();
  nextRow = 0;
  for (Subproblem &subproblem : subproblems)
    pose(subproblem);
  findings.resize(std::max(findings.size(), subproblems.size()));
  findings.front().layers = keepsLayers ? relaxer.runKeepingLayers() : LayerBounds();
  if (!keepsLayers)
    relaxer.run(method);
  for (size_t slot = 0; slot < subproblems.size(); ++slot)
    judge(slot, subproblems[slot], findings[slot]);
  return std::span(findings).first(subproblems.size());
}

void Refuter::pose(Subproblem &subproblem) {
  if (!problem.equalities.narrow(subproblem.box))
    subproblem.cases.clear();
  relaxer.addBox(subproblem.box, subproblem.needsF64);
  for (const OpenCase &open : subproblem.cases) {
    open.forEachConstraint(problem, [&](int32_t constraint) {
      if (rowOf[constraint] < 0)
        rowOf[constraint] = relaxer.addRow({{{constraint, weightOf(problem, constraint)}}});
      allRows.push_back(rowOf[constraint]);
    });
    if (open.combination[1].weight > 0)
      allRows.push_back(relaxer.addRow(open.combination));
    allRows.push_back(-1);
  }
  for (const OpenCase &open : subproblem.cases)
    open.forEachConstraint(problem, [&](int32_t constraint) { rowOf[constraint] = -1; });
}

void Refuter::judge(size_t slot, Subproblem &subproblem, Finding &finding) {
  const std::span affineBounds = relaxer.affineBounds(slot);
  const Box &outputs = relaxer.outputs(slot);
  finding.status = relaxer.query(slot).status;
  finding.leastRoom = HUGE_VAL;
  double size = 0;
  for (size_t i = 0; i < outputs.size() && subproblem.depth == 0; ++i)
    size = std::max(size, outputs.magnitude(i));
  const bool measuresRoom = size > 0 && size < HUGE_VAL;
  size_t kept = 0;
  const bool keepsAffineBounds = subproblem.cases.size() * subproblem.box.size() <= kMostKeptSlopes;
  for (OpenCase &open : subproblem.cases) {
    part = subproblem.box;
    rows.clear();
    for (int32_t row = 0; (row = allRows[nextRow++]) >= 0;)
      rows.push_back(
          {affineBounds[row].top(part), &affineBounds[row], &relaxer.combination(slot, row)});
    rows.push_back({open.affine.top(part), &open.affine, &open.combination});
    const double top = measuresRoom ? std::ranges::min(rows, {}, &Row::top).top : 0;
    if (top < 0)
      finding.leastRoom = std::min(finding.leastRoom, -top / size);
    if (open.isFalseOn(problem, part, outputs) || !mayHold())
      continue;
    if (!open.isConsistent && contradictsItself(problem, open, subproblem.box))
      continue;
    open.isConsistent = true;
    open.combination = mixedCombination();
    const double excess = mixture.top(part);
    if (kept == 0 || excess > finding.excess) {
      finding.excess = excess;
      finding.combination = open.combination;
      finding.affine = mixture;
      finding.point = simplex.point;
      problem.equalities.complete(finding.point);
      finding.place = kept;
    }
    if (kept == 0)
      hull = part;
    else
      hull.widenTo(part);
    if (keepsAffineBounds) {
      open.affine = mixture;
      open.affine.allowForRounding(subproblem.box);
    }
    if (OpenCase &place = subproblem.cases[kept++]; &place != &open)
      place = std::move(open);
  }
  subproblem.cases.resize(kept);
  if (kept > 0)
    subproblem.box = hull;
}

bool Refuter::mayHold() {
  std::erase_if(rows, [](const Row &row) { return row.top == HUGE_VAL; });
  if (rows.empty()) {
    mixture = {HUGE_VAL, std::vector<double>(part.size())};
    simplex.point = part.isBounded() ? part.lower : part.middle();
    return true;
  }
  std::ranges::sort(rows, {}, &Row::top);
  if (!std::ranges::all_of(rows, [&](const Row &row) { return row.affine->shrink(part); }))
    return false;
  rows.resize(std::min(rows.size(), kMostMixed));
  std::array<const AffineBound *, kMostMixed> places{};
  std::ranges::transform(rows, places.begin(), &Row::affine);
  const std::span lowest = std::span(places).first(rows.size());
  simplex.solve(lowest, part);
  mixture.mix(lowest, simplex.weights);
  return mixture.shrink(part);
}

Combination Refuter::mixedCombination() {
  std::array<const Combination *, kMostMixed> theirs{};
  const size_t count = rows.size();
  std::ranges::transform(rows, theirs.begin(), &Row::combination);
  return combinations.mix(std::span(theirs).first(count), simplex.weights);
}

} // namespace approx::runtime::verify
