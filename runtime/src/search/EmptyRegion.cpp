#include "search/EmptyRegion.h"

#include "search/Falsifier.h"
#include "search/Simplex.h"

#include <algorithm>

namespace approx::runtime::verify {
namespace {

/// Like 0.1 < x < 0.1, where rounding outward leaves room.
bool hasOpenEndsThatMeet(const Ends &ends) {
  for (size_t place = 0; place < ends.size(); place += 2)
    if ((ends[place].isOpen || ends[place + 1].isOpen) &&
        ends[place].written > -ends[place + 1].written)
      return true;
  return false;
}

/// What a strict constraint must hold by, for rounding to tell it from one that is only just false.
double roomFor(const Problem &problem, int32_t index, const Box &box) {
  constexpr double kShareOfTerms = 0x1p-44;
  const vnnlib::Constraint &constraint = problem.property.constraints[index];
  double size = 0;
  if (constraint.isStrict)
    for (const vnnlib::Term &term : problem.property.inputTerms(constraint))
      size += std::abs(term.weight.value) * box.magnitude(term.index);
  return std::isfinite(size) ? kShareOfTerms * size * problem.scaleOf(index) : 0;
}

AffineBound affineAbove(const Problem &problem, int32_t index, const Box &box) {
  const vnnlib::Constraint &constraint = problem.property.constraints[index];
  const double scale = problem.scaleOf(index);
  AffineBound affine{constraint.constant.high(), std::vector<double>(box.size())};
  for (const vnnlib::Term &term : problem.property.inputTerms(constraint)) {
    affine.slopes[term.index] = scale * term.weight.value;
    affine.constant =
        addUp(affine.constant, multiplyUp(term.weight.error, box.magnitude(term.index)));
  }
  affine.constant = scale * affine.constant - roomFor(problem, index, box);
  affine.allowForRounding(box);
  return affine;
}

/// Seeks a point of the box by cutting affine bounds: each round adds the constraint that the last
/// point breaks most, until a weighted sum of those is negative on the whole box.
bool contradictEachOther(const Problem &problem, const vnnlib::Conjunction &constraints,
                         const Box &box) {
  constexpr int kMostRounds = 200;
  std::vector<AffineBound> affineBounds;
  Simplex simplex;
  simplex.point = box.middle();
  const auto slackOf = [&](int32_t index) {
    return valueOf(problem, index, simplex.point, {}) - roomFor(problem, index, box) / 2;
  };
  for (int round = 0; round < kMostRounds && affineBounds.size() < kMostMixed; ++round) {
    const int32_t worst = std::ranges::min(constraints, {}, slackOf);
    if (slackOf(worst) >= 0)
      return false;
    affineBounds.push_back(affineAbove(problem, worst, box));
    if (std::isinf(affineBounds.back().constant))
      return false;
    std::vector<const AffineBound *> places(affineBounds.size());
    std::ranges::transform(affineBounds, places.begin(),
                           [](const AffineBound &affine) { return &affine; });
    simplex.solve(places, box);
    AffineBound mixture;
    mixture.mix(places, simplex.weights);
    if (mixture.top(box) < 0)
      return true;
    for (size_t k = affineBounds.size(); k-- > 0;)
      if (simplex.weights[k] == 0)
        affineBounds.erase(affineBounds.begin() + k);
  }
  return false;
}

/// Whether a constraint or a disjunction is false on the box, whatever the outputs are.
bool isFalseOn(const Problem &problem, int32_t part, const Box &box) {
  const vnnlib::Property &property = problem.property;
  if (part >= 0)
    return !property.constraints[part].readsOutputs() && problem.isFalseOn(part, box, {});
  return std::ranges::all_of(
      property.alternativesOf(property.disjunctions[~part]), [&](const vnnlib::Conjunction &parts) {
        return std::ranges::any_of(parts,
                                   [&](int32_t inner) { return isFalseOn(problem, inner, box); });
      });
}

bool leavesNoInput(const Problem &problem, int32_t id, Box box) {
  vnnlib::Conjunction onInputs = problem.solved;
  bool isFalse = !problem.equalities.narrow(box);
  problem.forEachPart(id, [&](int32_t part) { isFalse |= isFalseOn(problem, part, box); });
  problem.forEachConstraint(id, [&](int32_t index) {
    const vnnlib::Constraint &constraint = problem.property.constraints[index];
    if (constraint.outputs == 0 && constraint.products == 0)
      onInputs.push_back(index);
  });
  return isFalse || (onInputs.size() > 1 && contradictEachOther(problem, onInputs, box));
}

} // namespace

bool hasEmptyRegion(const Problem &problem) {
  for (int32_t region = 0; region < std::ssize(problem.regions); ++region) {
    const Ends ends = problem.endsOf(region);
    const std::optional<Box> box = boxAround(ends);
    if (!box || hasOpenEndsThatMeet(ends))
      continue;
    for (const int32_t id : problem.regions[region].cases)
      if (!leavesNoInput(problem, id, *box))
        return false;
  }
  return true;
}

} // namespace approx::runtime::verify
