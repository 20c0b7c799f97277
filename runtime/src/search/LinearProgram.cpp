#include "search/LinearProgram.h"

namespace approx::runtime::verify {
namespace {

/// Splits, and constraints on inputs alone, need no margin. So steep, they limit no other row's.
constexpr double kSteep = 256;

/// By how much it varies over the box.
double riseOf(const AffineBound &affine, const Box &box) {
  double rise = 0;
  for (size_t i = 0; i < box.size(); ++i)
    rise += std::abs(affine.slopes[i]) * box.width(i);
  return rise;
}

/// Between jumps a row is level, and splits must then be steep beside this.
double heightOf(const AffineBound &affine, const Box &box) {
  const double top = affine.top(box);
  return std::isfinite(top) ? top : 0;
}

/// Multiplies by a power of two, so that it rises by about that much.
void rescale(AffineBound &affine, const Box &box, double rise) {
  const double ratio = rise / riseOf(affine, box);
  if (!std::isnormal(ratio))
    return;
  const double factor = std::ldexp(1, std::ilogb(ratio));
  affine.constant *= factor;
  for (double &slope : affine.slopes)
    slope *= factor;
}

} // namespace

// The rows are the goal as it was tuned, each constraint alone, and each split alone.
bool LinearProgram::boundRows(const Subproblem &subproblem, std::span<const Split> splits) {
  const Node &node = subproblem.node;
  Root &root = *node.root;
  const Combination &tuned = node.goal->open.combination;
  rows.assign(readsOutputs(problem, tuned) ? 1 : 0, tuned);
  const size_t firstUntuned = rows.size();
  node.goal->open.forEachConstraint(problem, [&](int32_t constraint) {
    const bool readsOutputs = problem.property.constraints[constraint].readsOutputs();
    rows.push_back({{{constraint, problem.scaleOf(constraint) * (readsOutputs ? 1 : kSteep)}}});
  });
  const size_t firstSplit = rows.size();
  rows.resize(firstSplit + splits.size());
  const Box &box = root.whole.box;
  const std::shared_ptr<const LayerBounds> layers = root.layers();
  const size_t lanes = betaCrown.lanes(subproblem.needsF64);
  double highestRise = 0;
  affineBounds.resize(rows.size());
  for (size_t first = 0; first < rows.size(); first += lanes) {
    const int64_t count = std::min(lanes, rows.size() - first);
    if (!betaCrown.begin(root, count, subproblem.needsF64, true))
      return false;
    for (int64_t lane = 0; lane < count; ++lane) {
      const size_t row = first + lane;
      const Record record = betaCrown.write(lane, node, {});
      combinations.writeForm(rows[row], box, layers->outputs, record[Field::Form]);
      if (row >= firstUntuned)
        std::ranges::fill(record[Field::Beta], 0);
      if (row >= firstSplit) {
        const Split &split = splits[row - firstSplit];
        record[Field::Beta][split.neuron] = split.isAbove ? 1 : -1;
      }
    }
    if (!betaCrown.run(0))
      return false;
    for (int64_t lane = 0; lane < count; ++lane) {
      AffineBound &affine = affineBounds[first + lane];
      combinations.complete(rows[first + lane], box, layers->outputs, betaCrown.outputs(lane),
                            betaCrown.bound(lane), betaCrown[lane][Field::Slopes], affine);
      if (first + lane >= firstSplit)
        rescale(affine, box, kSteep * highestRise);
      else if (readsOutputs(problem, rows[first + lane]))
        highestRise = std::max({highestRise, riseOf(affine, box), heightOf(affine, box)});
      affine.allowForRounding(box, std::ssize(rows));
    }
  }
  return true;
}

std::optional<Solution> LinearProgram::solve(const Subproblem &subproblem, bool withSplits) {
  constexpr size_t kMostSlopes = 1 << 20;
  const Box &box = subproblem.node.root->whole.box;
  std::vector<Split> splits = subproblem.node.splits;
  // A row is made from its neuron's range, so one for each side is enough.
  const auto sideOf = [](const Split &split) { return std::pair(split.neuron, split.isAbove); };
  std::ranges::sort(splits, {}, sideOf);
  splits.erase(std::ranges::unique(splits, {}, sideOf).begin(), splits.end());
  if (!withSplits || splits.size() * box.size() > kMostSlopes)
    splits.clear();
  if (!boundRows(subproblem, splits))
    return std::nullopt;
  std::vector<const AffineBound *> finite;
  std::vector<const Combination *> theirs;
  for (size_t row = 0; row < rows.size(); ++row)
    if (affineBounds[row].constant < HUGE_VAL) {
      finite.push_back(&affineBounds[row]);
      theirs.push_back(&rows[row]);
    }
  if (finite.empty())
    return Solution{HUGE_VAL, problem.middleOf(box)};
  simplex.solve(finite, box, [&] { return executor.status() != APPROX_ENDING_DONE; });
  AffineBound mixture;
  mixture.mix(finite, simplex.weights);
  Solution solution{mixture.top(box), simplex.point, combinations.mix(theirs, simplex.weights)};
  problem.equalities.complete(solution.point);
  return solution;
}

} // namespace approx::runtime::verify
