#include "analyses/probability/Halver.h"

#include "exec/Policy.h"
#include "search/Splitter.h"

#include <numbers>

namespace approx::runtime::probability {
namespace {

/// Up to here a box's middle and width are exact.
constexpr double kNarrowest = 0x1p-44;
constexpr int kLevelsApart = 6;

double gapOf(std::span<const Planes> planes) {
  double gap = 0;
  for (const Planes &pair : planes)
    gap += pair.gap();
  return gap;
}

/// One with no round coordinates, at which a network may well jump.
Box pointIn(Box box) {
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const double share = std::fmod(std::sqrt(static_cast<double>(axis) + std::numbers::pi), 1);
    box.upper[axis] = box.lower[axis] += share * box.width(axis);
  }
  return box;
}

/// A measurement costs a bound for each axis, and serves all of a box's descendants.
bool isWorthMeasuring(const Subproblem &box) {
  const auto axes = static_cast<int>(box.box.size());
  return splittingPays(axes) && axes > 1 && std::isfinite(box.excess) &&
         (box.effect.empty() || box.depth - box.effectDepth >= std::max(kLevelsApart, axes));
}

/// float64's matters only to a tiny box.
bool measuresRounding(const Subproblem &box) {
  constexpr int kHalvingsOfEach = 10;
  return !box.needsF64 || box.depth >= kHalvingsOfEach * std::ssize(box.box.lower);
}

// Effects were measured on a larger box, and the gap falls faster than the slopes do.
std::optional<size_t> axisToSplit(const Subproblem &box) {
  const std::vector<double> &leaning = box.weighing.leaning;
  std::optional<size_t> chosen;
  std::pair<double, double> best;
  for (size_t axis = 0; axis < box.box.size(); ++axis) {
    const double width = box.box.width(axis);
    const double shrinking =
        std::ldexp(1, (box.effectDepth - box.depth) / std::ssize(box.box.lower));
    const std::pair score{(box.effect.empty() ? 0 : shrinking * box.effect[axis] * width) +
                              (leaning.empty() ? 0 : leaning[axis]),
                          width};
    if (width > kNarrowest && (!chosen || score > best)) {
      chosen = axis;
      best = score;
    }
  }
  return chosen;
}

} // namespace

void Halver::ask(const Subproblem &about, const Box &box) {
  finder.add(ledgers[about.region], box, about.weighing.truths, about.needsF64);
}

/// False if the call has been stopped, and then some have no planes.
bool Halver::findPlanes() {
  finder.run();
  return !executor.isStopped();
}

/// From the planes at a single point, whose gap is all rounding.
void Halver::readRounding(Subproblem &box, size_t slot) {
  box.rounding =
      verify::positivePart(gapOf(finder.planesOf(slot)) * (box.needsF64 ? kF32OverF64 : 1));
}

// The box with each axis halved in turn, and then one point.
void Halver::addProbes(const Subproblem &box) {
  for (size_t axis = 0; axis < box.box.size(); ++axis) {
    Box narrower = box.box;
    narrower.lower[axis] += box.box.width(axis) / 4;
    narrower.upper[axis] -= box.box.width(axis) / 4;
    ask(box, narrower);
  }
  if (measuresRounding(box))
    ask(box, pointIn(box.box));
}

void Halver::readProbes(Subproblem &box, size_t &slot) {
  std::vector<double> gains(box.box.size());
  for (double &gain : gains)
    gain = verify::positivePart(box.excess - gapOf(finder.planesOf(slot++)));
  if (measuresRounding(box))
    readRounding(box, slot++);
  box.effect.resize(gains.size());
  box.effectDepth = box.depth;
  verify::setEffects(box, gains, box.excess);
}

void Halver::measure(std::span<Subproblem> boxes) {
  finder.clear();
  for (const Subproblem &box : boxes)
    if (isWorthMeasuring(box))
      addProbes(box);
  if (!findPlanes())
    return;
  size_t slot = 0;
  for (Subproblem &box : boxes)
    if (isWorthMeasuring(box))
      readProbes(box, slot);
}

void Halver::begin(int32_t firstRegion, int32_t regions, const Take &take) {
  finder.clear();
  halves.assign(regions, {});
  for (int32_t i = 0; i < regions; ++i) {
    Subproblem &root = halves[i];
    root.region = firstRegion + i;
    const Ledger &ledger = ledgers[root.region];
    root.box = ledger.input.whole();
    root.weighing.truths.assign(problem.atoms(), APPROX_UNKNOWN);
    if (ledger.label >= 0)
      root.weighing.truths[ledger.label] = APPROX_HOLDS;
    for (int32_t event = 0; event < problem.events(); ++event)
      root.weighing.events.push_back({event, 0, 0});
    root.needsF64 = plan.precision == APPROX_PRECISION_F64;
    ask(root, pointIn(root.box));
  }
  if (!findPlanes())
    return;
  for (size_t i = 0; i < halves.size(); ++i)
    readRounding(halves[i], i);
  finder.clear();
  for (Subproblem &root : halves) {
    root.needsF64 = true; // It may be the only box.
    ask(root, root.box);
  }
  if (findPlanes())
    for (size_t i = 0; i < halves.size(); ++i)
      take(weigh({}, i, 1, 2));
}

bool Halver::keepIfOpen(Subproblem &box) const {
  constexpr double kRoundings = 8;
  const Ledger &ledger = ledgers[box.region];
  verify::Weighing &weighing = box.weighing;
  std::erase_if(weighing.events, [&](const OpenEvent &entry) {
    const bool isNarrow = ledger.isNarrow(entry.event);
    if (isNarrow && problem.usesThresholds())
      weighing.truths[entry.event] = APPROX_HOLDS; // Nothing reads it again.
    return isNarrow;
  });
  const bool isAllRounding =
      box.needsF64 && weighing.blur <= kRoundings * box.rounding / kF32OverF64;
  return !ledger.isOver() && !weighing.events.empty() && !isAllRounding && axisToSplit(box);
}

void Halver::halve(std::span<Subproblem> boxes, const Take &take) {
  measure(boxes);
  finder.clear();
  halves.clear();
  for (const Subproblem &box : boxes) {
    const size_t axis = axisToSplit(box).value_or(0);
    for (const bool isUpper : {false, true}) {
      Subproblem &half = halves.emplace_back(box);
      (isUpper ? half.box.lower : half.box.upper)[axis] = box.box.middle(axis);
      ++half.depth;
      half.needsF64 = !float32Serves(Use::Pruning, box.excess, box.rounding);
      ask(half, half.box);
    }
  }
  if (findPlanes())
    for (size_t i = 0; i < boxes.size(); ++i) {
      const Subproblem &box = boxes[i];
      const bool wasMeasured = !box.effect.empty() && box.effectDepth == box.depth;
      take(weigh(box.weighing.events, 2 * i, 2, 2 + (wasMeasured ? std::ssize(box.effect) : 0)));
    }
}

Halver::Outcome Halver::weigh(std::span<const OpenEvent> before, size_t first, size_t count,
                              int64_t bounds) {
  const int32_t region = halves[first].region;
  weighed.clear();
  for (size_t slot = first; slot < first + count; ++slot) {
    if (finder.status(slot) == APPROX_ENDING_MEMORY)
      ledgers[region].lacksMemory = true;
    scales.weigh(halves[slot], finder.planesOf(slot), ledgers[region], weighed);
  }
  return {region, before, weighed, std::span(halves).subspan(first, count), bounds};
}

} // namespace approx::runtime::probability
