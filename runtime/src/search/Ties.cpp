// The falsifier's work where a case can hold only with no margin, or only between floats.
#include "search/Contradiction.h"
#include "search/Falsifier.h"

#include <bit>

namespace approx::runtime::verify {
namespace {

/// A power of two of about the size of an input's values.
double unitOf(const Box &region, size_t input, double value) {
  const double size = std::max({std::abs(value), std::min(region.width(input), 1.0), DBL_MIN});
  return std::ldexp(1, std::ilogb(size));
}

double roundTo(double value, double grid) { return std::nearbyint(value / grid) * grid; }

/// Holds a real point near this one that the ends and the equalities allow. A free input that is
/// fixed has the same value in each such point.
std::optional<Box> allowedNear(const Problem &problem, const Ends &ends, Values point) {
  Box box{{point.begin(), point.end()}, {point.begin(), point.end()}};
  for (size_t i = 0; i < box.size(); ++i) {
    const End &low = ends[2 * i];
    const End &high = ends[2 * i + 1];
    if (low.inner <= -high.inner) {
      box.lower[i] = box.upper[i] = std::clamp(point[i], low.inner, -high.inner);
    } else if (low.written == -high.written && !low.isOpen && !high.isOpen) {
      box.lower[i] = low.outer;
      box.upper[i] = -high.outer;
    } else {
      return std::nullopt;
    }
  }
  problem.equalities.enclose(box);
  for (const Equalities::Definition &known : problem.equalities.definitions)
    if (const size_t i = known.input;
        box.lower[i] < ends[2 * i].inner || box.upper[i] > -ends[2 * i + 1].inner)
      return std::nullopt;
  return box.isBounded() ? std::optional(box) : std::nullopt;
}

} // namespace

void Falsifier::settleTie(const Subproblem &subproblem, Values start) {
  constexpr int64_t kWork = int64_t{1} << 24;
  constexpr int kGrids = 16;
  constexpr int64_t kMostTrials = 128;
  constexpr int kUnrounded = 2;
  constexpr uint64_t kFirstTies = 4;
  ++ties;
  if (ties > kFirstTies && !std::has_single_bit(ties))
    return;
  const int64_t trials =
      std::clamp<int64_t>(kWork / std::max<int64_t>(1, points.signature.work()), 4, kMostTrials);
  const Ends ends = problem.endsOf(subproblem.region);
  Box region = boxAround(ends).value_or(subproblem.box);
  problem.equalities.narrow(region);
  std::vector<size_t> free;
  for (size_t i = 0; i < region.size(); ++i)
    if (problem.isFree(subproblem.box, i))
      free.push_back(i);
  for (size_t i = 0; free.empty() && i < region.size(); ++i)
    if (problem.isFree(region, i))
      free.push_back(i);
  for (int trial = 0; trial < trials && search.bestComfort() < 0; ++trial) {
    // The grids get finer, and after one turn the points are scattered over them.
    const int turn = trial - kUnrounded;
    std::vector<double> point(start.begin(), start.end());
    for (size_t i = 0; turn >= 0 && i < point.size(); ++i) {
      const double grid = std::ldexp(unitOf(region, i, start[i]), -(turn % kGrids));
      const double steps = turn < kGrids ? 0 : static_cast<double>(random() % 9) - 4;
      point[i] =
          std::clamp(roundTo(start[i], grid) + steps * grid, region.lower[i], region.upper[i]);
    }
    std::array<std::vector<double>, 2> sides{point, point};
    if (!free.empty()) {
      const size_t i = free[random() % free.size()];
      solveAlong(subproblem, region, i, point);
      const double unit = unitOf(region, i, point[i]);
      sides = {point, point};
      sides[0][i] -= 0x1p-36 * unit;
      sides[1][i] += 0x1p-36 * unit;
      point[i] = roundTo(point[i], 0x1p-28 * unit);
    }
    problem.equalities.complete(point);
    const std::vector<double> output = evaluate(point);
    if (output.empty())
      return;
    Margin margin = marginOf(problem, subproblem.cases, point, output);
    if (!(comfortOf(margin) > -1))
      continue;
    margin.value = std::max(margin.value, 0.0); // Rounding may be all that made it negative.
    confirm(subproblem.region, margin, point, search.method);
    if (search.hasRealWitness)
      continue;
    vnnlib::Conjunction constraints;
    marginOf(problem, margin.id, point, output, &constraints);
    if (holdsBetween(constraints, ends, sides)) {
      search.hasRealWitness = true;
      search.giveUpProof(APPROX_ENDING_STALLED);
    }
  }
}

bool Falsifier::refutesPoint(Subproblem &subproblem) {
  const Box &box = subproblem.box;
  if (box.lower != box.upper)
    return false;
  bool isExact = false;
  const std::vector<double> output = evaluate(box.lower, &isExact);
  if (!isExact || output.empty())
    return false;
  const auto isFalse = [&](const OpenCase &open) {
    return open.isFalseOn(problem, box, {output, output});
  };
  if (!std::ranges::all_of(subproblem.cases, isFalse))
    return false;
  subproblem.cases.clear();
  return true;
}

void Falsifier::solveAlong(const Subproblem &subproblem, const Box &region, size_t input,
                           std::vector<double> &point) {
  constexpr int kMostSteps = 6;
  for (int step = 0; step < kMostSteps; ++step) {
    problem.equalities.complete(point);
    const std::vector<double> output = evaluate(point);
    if (output.empty())
      return;
    const Margin margin = marginOf(problem, subproblem.cases, point, output);
    if (margin.value >= 0 || margin.weakest < 0)
      return;
    const double nudge = std::copysign(0x1p-20 * unitOf(region, input, point[input]),
                                       region.middle(input) - point[input]);
    std::vector<double> beside = point;
    beside[input] += nudge;
    problem.equalities.complete(beside);
    const std::vector<double> nudged = evaluate(beside);
    if (nudged.empty())
      return;
    const double move =
        nudge * margin.value / (margin.value - valueOf(problem, margin.weakest, beside, nudged));
    const double next = std::clamp(point[input] + move, region.lower[input], region.upper[input]);
    if (!std::isfinite(move) || !std::isfinite(next) || next == point[input])
      return;
    point[input] = next;
  }
}

// All constraints but one equality hold on the whole segment, and that one changes sign along it.
bool Falsifier::holdsBetween(const vnnlib::Conjunction &constraints, const Ends &ends,
                             const std::array<std::vector<double>, 2> &sides) {
  for (size_t k = 0; k < problem.solved.size(); k += 2)
    if (!formEquality(problem, problem.solved[k], problem.solved[k + 1]))
      return false;
  const std::optional<Box> from = allowedNear(problem, ends, sides[0]);
  const std::optional<Box> to = allowedNear(problem, ends, sides[1]);
  if (!from || !to)
    return false;
  Box hull = *from;
  hull.widenTo(*to);
  const Box outputs = enclose(hull);
  vnnlib::Conjunction left = constraints;
  std::erase_if(left, [&](int32_t index) { return problem.isTrueOn(index, hull, outputs); });
  if (left.empty())
    return true;
  const Box atFrom = enclose(*from);
  const Box atTo = enclose(*to);
  const auto holdsAtAnEnd = [&](int32_t index) {
    return problem.isTrueOn(index, *from, atFrom) || problem.isTrueOn(index, *to, atTo);
  };
  const bool isEquality = left.size() == 2 && formEquality(problem, left[0], left[1]) &&
                          search.setting.types.isContinuous && outputs.isBounded();
  return (left.size() == 1 || isEquality) && std::ranges::all_of(left, holdsAtAnEnd);
}

} // namespace approx::runtime::verify
