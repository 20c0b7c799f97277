#include "search/Splitter.h"

#include "exec/Policy.h"

namespace approx::runtime::verify {
namespace {

/// A measurement costs a bound for each input, so it is for subproblems that will have many
/// descendants.
bool isWorthMeasuring(const Survivor &survivor) {
  constexpr int kLevelsApart = 5;
  constexpr double kFar = 4;
  const Subproblem &subproblem = *survivor.subproblem;
  const int age = subproblem.depth - subproblem.effectDepth;
  const bool isFar = survivor.finding->excess > kFar * -survivor.atMiddle;
  return (subproblem.effect.empty() || age >= 4 * kLevelsApart || (age >= kLevelsApart && isFar)) &&
         !survivor.disjunction && subproblem.box.isBounded();
}

/// The row that is loose, and where.
struct Focus {
  const Combination *row;
  std::vector<double> point;
};

/// Beside a kink, an affine bound can be exact in the middle and far off in a corner.
Focus focusOf(const Problem &problem, const Survivor &survivor) {
  constexpr double kTight = 0.1;
  const Finding &finding = *survivor.finding;
  std::vector<double> middle = problem.middleOf(survivor.subproblem->box);
  if (finding.affine.at(middle) - survivor.atMiddle < kTight * (finding.excess - survivor.atMiddle))
    return {&survivor.weakest, finding.point};
  return {&finding.combination, std::move(middle)};
}

} // namespace

double positivePart(double value) { return std::isfinite(value) ? std::max(value, 0.0) : 0; }

// A bound can jump when a line changes sides, and then halving seems to gain nothing. So what the
// gains leave of the gap unexplained is shared out as the earlier effects say.
void setEffects(Subproblem &subproblem, std::span<const double> gains, double gap) {
  constexpr double kExpectedGain = 0.5;
  constexpr double kLeastShare = 0.02; // So that no input is put off for ever.
  double gained = 0;
  double earlier = 0;
  for (size_t i = 0; i < gains.size(); ++i) {
    gained += gains[i];
    earlier += subproblem.effect[i] * subproblem.box.width(i);
  }
  const double total = std::max(gained, kExpectedGain * gap);
  const double scale = positivePart((total - gained) / earlier);
  for (size_t i = 0; i < gains.size(); ++i)
    subproblem.effect[i] = subproblem.box.varies(i)
                               ? scale * subproblem.effect[i] +
                                     (gains[i] + kLeastShare * total) / subproblem.box.width(i)
                               : 0;
}

int64_t Splitter::measure(std::span<const Survivor> survivors, approx_method method) {
  relaxer.clear();
  probes.clear();
  for (const Survivor &survivor : survivors)
    if (isWorthMeasuring(survivor))
      addProbes(survivor);
  if (probes.empty())
    return 0;
  relaxer.run(method);
  size_t slot = 0;
  for (const Survivor &survivor : survivors)
    if (isWorthMeasuring(survivor))
      readProbes(survivor, slot);
  return std::ssize(probes);
}

// The middle alone, then the box, then the box with each input halved in turn.
void Splitter::addProbes(const Survivor &survivor) {
  const Subproblem &subproblem = *survivor.subproblem;
  const auto add = [&](const Box &box, const Combination &row) -> Box & {
    relaxer.addBox(probes.emplace_back(box), subproblem.needsF64);
    relaxer.addRow(row);
    return probes.back();
  };
  const std::vector<double> middle = problem.middleOf(subproblem.box);
  add({middle, middle}, survivor.finding->combination);
  if (!splittingPays(problem.freeInputs(subproblem.box)))
    return;
  const Focus focus = focusOf(problem, survivor);
  add(subproblem.box, *focus.row);
  for (size_t i = 0; i < subproblem.box.size(); ++i)
    if (problem.isFree(subproblem.box, i)) {
      Box &box = add(subproblem.box, *focus.row);
      box.lower[i] = (box.lower[i] + focus.point[i]) / 2;
      box.upper[i] = (box.upper[i] + focus.point[i]) / 2;
      problem.equalities.narrow(box);
    }
}

void Splitter::readProbes(const Survivor &survivor, size_t &slot) {
  Subproblem &subproblem = *survivor.subproblem;
  const auto nextHeight = [&](const std::vector<double> &point) {
    return relaxer.affineBounds(slot++).front().at(point);
  };
  const bool isF64 = relaxer.query(slot).precision == APPROX_PRECISION_F64;
  subproblem.rounding = (nextHeight(problem.middleOf(subproblem.box)) - survivor.atMiddle) *
                        (isF64 ? kF32OverF64 : 1);
  subproblem.effectDepth = subproblem.depth;
  subproblem.effect.resize(subproblem.box.size());
  if (!splittingPays(problem.freeInputs(subproblem.box)))
    return;
  const Focus focus = focusOf(problem, survivor);
  const double whole = nextHeight(focus.point);
  std::vector<double> gains(subproblem.box.size());
  for (size_t i = 0; i < gains.size(); ++i)
    if (problem.isFree(subproblem.box, i))
      gains[i] = positivePart(whole - nextHeight(focus.point));
  setEffects(subproblem, gains, positivePart(survivor.finding->excess - survivor.atMiddle));
}

double Splitter::gainOf(const Survivor &survivor, size_t input) {
  const Subproblem &subproblem = *survivor.subproblem;
  return subproblem.effect[input] * subproblem.box.width(input) /
         (survivor.finding->excess - survivor.atMiddle);
}

std::optional<size_t> Splitter::choose(const Survivor &survivor) const {
  constexpr double kShareOfRise = 0.1;
  const Subproblem &subproblem = *survivor.subproblem;
  std::optional<size_t> chosen;
  std::pair<double, double> best;
  for (size_t i = 0; i < subproblem.box.size(); ++i) {
    const double width = subproblem.box.width(i);
    const double slope = std::abs(survivor.finding->affine.slopes[i]);
    const std::pair score{(subproblem.effect[i] + kShareOfRise * slope) * width, width};
    if (problem.isFree(subproblem.box, i) && (!chosen || score > best)) {
      chosen = i;
      best = score;
    }
  }
  return chosen;
}

} // namespace approx::runtime::verify
