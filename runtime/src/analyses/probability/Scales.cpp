#include "analyses/probability/Scales.h"

#include "exec/Policy.h"
#include "numeric/HalfSpace.h"

#include <utility>

namespace approx::runtime::probability {
namespace {

Chance chanceOf(approx_truth truth) {
  return truth == APPROX_UNKNOWN ? Chance{} : Chance::of(truth == APPROX_HOLDS);
}

approx_truth truthOf(Chance chance) {
  return chance.holds == 1 ? APPROX_HOLDS : chance.fails == 1 ? APPROX_FAILS : APPROX_UNKNOWN;
}

/// The part, as the planes of the whole see it, or a little more.
Box scaledWithin(const Box &whole, Box part) {
  for (size_t i = 0; i < part.size(); ++i) {
    const double half = whole.width(i) / 2;
    part.lower[i] = (part.lower[i] - whole.middle(i)) / half - sumError(2, 1);
    part.upper[i] = (part.upper[i] - whole.middle(i)) / half + sumError(2, 1);
  }
  return part;
}

/// A corner of the box in which the plane is probably negative, if it has one.
std::optional<Box> cornerBelow(Box box, const verify::AffineBound &plane) {
  constexpr double kSteps = 1024; // So that the corner's ends are short numbers.
  const double size = steepnessOf(plane.slopes);
  const double share = std::floor(kSteps * (size - plane.constant) / (2 * size) - 0.5) / kSteps;
  if (!(share > 0) || share >= 1)
    return std::nullopt;
  for (size_t i = 0; i < box.size(); ++i)
    if (plane.slopes[i] > 0)
      box.upper[i] = box.lower[i] + share * box.width(i);
    else if (plane.slopes[i] < 0)
      box.lower[i] = box.upper[i] - share * box.width(i);
  return box;
}

} // namespace

void Scales::weigh(Subproblem &box, std::span<const Planes> planes, Ledger &ledger,
                   std::vector<OpenEvent> &weighed) {
  const RandomInput &input = ledger.input;
  std::vector<int8_t> &truths = box.weighing.truths;
  chances.resize(truths.size());
  std::ranges::transform(truths, chances.begin(),
                         [](int8_t truth) { return chanceOf(static_cast<approx_truth>(truth)); });
  for (const Planes &pair : planes) {
    const auto shareBelow = [&](const verify::AffineBound &plane) {
      return input.shareBelow(box.box, plane.constant, plane.slopes);
    };
    chances[pair.atom] = pair.truth != APPROX_UNKNOWN
                             ? chanceOf(pair.truth)
                             : Chance{shareBelow(pair.aboveOpposite), shareBelow(pair.above)};
    truths[pair.atom] = truthOf(chances[pair.atom]);
  }

  mass = input.massDown(box.box);
  box.priority = 0;
  std::vector<OpenEvent> &events = box.weighing.events;
  size_t kept = 0;
  for (OpenEvent entry : events) {
    Chance chance = problem.chanceOf(ledger.query, entry.event, chances);
    if (!chance.isDecided() && !problem.usesThresholds())
      chance = {std::max(chance.holds, shareOfAll(true, box.box, planes, ledger)),
                std::max(chance.fails, shareOfAll(false, box.box, planes, ledger))};
    entry.holds = toMass(std::max(multiplyDown(mass, chance.holds), 0.0));
    entry.fails = toMass(std::max(multiplyDown(mass, chance.fails), 0.0));
    weighed.push_back(entry);
    keepWhere(APPROX_FAILS, chance.fails, box.box, planes, ledger, entry.event);
    if (problem.spec)
      keepWhere(APPROX_HOLDS, chance.holds, box.box, planes, ledger, entry.event);
    if (ledger.isMapped(entry.event))
      ledger.paint(entry.event, box.box, [&](const Box &part) {
        return truthOnPart(box.box, part, planes, ledger.query, entry.event);
      });
    if (chance.isDecided())
      continue;
    events[kept++] = entry;
    box.priority += ledger.isNarrow(entry.event) ? 0 : mass * (1 - chance.holds - chance.fails);
  }
  events.resize(kept);
  guide(box, box.priority / mass, planes, input);
}

// Adding up what each atom leaves in doubt counts it several times where their borders run
// together.
double Scales::shareOfAll(bool truth, const Box &box, std::span<const Planes> planes,
                          const Ledger &ledger) {
  inPart = chances;
  int open = 0;
  for (const Planes &pair : planes) {
    const Chance own = chances[pair.atom];
    if (own.isDecided())
      continue;
    if ((truth ? own.holds : own.fails) == 0)
      return 0;
    inPart[pair.atom] = Chance::of(truth);
    ++open;
  }
  const Chance then = problem.chanceOf(ledger.query, 0, inPart);
  if (open < 2 || (truth ? then.holds : then.fails) < 1)
    return 0;
  bool isFirst = true;
  for (const Planes &pair : planes) {
    const verify::AffineBound &plane = truth ? pair.aboveOpposite : pair.above;
    if (!chances[pair.atom].isDecided())
      std::exchange(isFirst, false) ? void(joint = plane) : joint.cover(plane);
  }
  return ledger.input.shareBelow(box, joint.constant, joint.slopes);
}

// Halving an axis narrows the gap between the planes, which the search measures. It also helps
// where the mass of a half-space is only bounded: along a normal axis, and among many.
void Scales::guide(Subproblem &box, double undecidedShare, std::span<const Planes> planes,
                   const RandomInput &input) const {
  const bool hasMany = !splittingPays(static_cast<int64_t>(input.axes()));
  std::vector<double> &leaning = box.weighing.leaning;
  leaning.assign(hasMany || input.isNormal() ? input.axes() : 0, 0);
  box.excess = 0;
  double steepness = 0;
  for (const Planes &pair : planes) {
    if (chances[pair.atom].isDecided())
      continue;
    box.excess += pair.gap();
    steepness += steepnessOf(pair.above.slopes);
    for (size_t axis = 0; axis < leaning.size(); ++axis)
      leaning[axis] +=
          std::abs(pair.above.slopes[axis]) + std::abs(pair.aboveOpposite.slopes[axis]);
  }
  box.weighing.blur = std::max(box.excess, undecidedShare * steepness);
  for (size_t axis = 0; !hasMany && axis < leaning.size(); ++axis)
    leaning[axis] *= std::min(unevenness(box.box.at(axis)), 1.0);
}

void Scales::keepWhere(approx_truth truth, double share, const Box &box,
                       std::span<const Planes> planes, Ledger &ledger, int64_t event) {
  constexpr size_t kMostTried = 16;
  Likeliest &kept = truth == APPROX_FAILS ? ledger.violations : ledger.matches;
  if (share * mass <= kept.least())
    return;
  if (share == 1)
    return kept.add({event, mass, box});
  size_t tried = 0;
  for (const Planes &pair : planes) {
    if ((problem.usesThresholds() && pair.atom != event) || chances[pair.atom].isDecided() ||
        ++tried > kMostTried)
      continue;
    for (const verify::AffineBound *plane : {&pair.above, &pair.aboveOpposite})
      if (const std::optional<Box> part = cornerBelow(box, *plane);
          part && truthOnPart(box, *part, planes, ledger.query, event) == truth)
        kept.addPart({event, ledger.input.massDown(*part), *part});
  }
}

approx_truth Scales::truthOnPart(const Box &whole, const Box &part, std::span<const Planes> planes,
                                 int64_t query, int64_t event) {
  const Box scaled = scaledWithin(whole, part);
  inPart = chances;
  for (const Planes &pair : planes)
    if (!inPart[pair.atom].isDecided() && (!problem.usesThresholds() || pair.atom == event))
      inPart[pair.atom] = {pair.aboveOpposite.top(scaled) < 0 ? 1.0 : 0.0,
                           pair.above.top(scaled) < 0 ? 1.0 : 0.0};
  return truthOf(problem.chanceOf(query, event, inPart));
}

} // namespace approx::runtime::probability
