#include "Drivers/Radius/Nearest.h"

#include "Drivers/Bounds/Region.h"
#include "Drivers/Radius/Bracket.h"
#include "Support/Norm.h"

#include <cfloat>
#include <random>

namespace approx::runtime {
namespace {

/// Many rivals get a few steps, and the most promising get the rest.
constexpr size_t kFirstRivals = 12;
constexpr int kFirstSteps = 12;
constexpr size_t kLastRivals = 4;
constexpr int kSteps = 48;
constexpr double kStepDecay = 0.93;

/// Follows the boundary at which one rival overtakes the label, towards the centre.
struct Chase : Climber {
  Rival rival{};
  std::vector<double> best; ///< A point at which the rival won.
  double bestDistance = 0;
  double bestReach = HUGE_VAL; ///< About how far the boundary is on the way to it.

  /// Lower is better.
  std::pair<double, double> promise() const { return {bestReach, value / rival.margin}; }

  /// `length` is that of the step, as a share of the distance from the centre.
  void step(const Arena &arena, double length, std::minstd_rand &random) {
    constexpr double kOvershoot = 1.1;
    constexpr double kGain = 0.4;
    constexpr double kFirstBlindRadius = 0x1p-10;
    const double distance = arena.distanceTo(point);
    const double reach = distance * rival.margin / (rival.margin - value);
    if (value < 0 && reach < bestReach) {
      bestReach = reach;
      best = point;
      bestDistance = distance;
    }
    // Where the tangent meets the boundary. On a plateau, walk at random.
    double gap = value / steepness(arena);
    if (!std::isfinite(gap)) {
      for (double &slope : gradient)
        slope = random() % 2 == 0 ? 1 : -1;
      gap = value < 0 ? -distance : std::max(distance, kFirstBlindRadius);
    }
    if (distance > 0)
      gap = std::clamp(gap, -distance / 2, distance);
    else if (gap <= 0) // A tie at the centre.
      gap = kFirstBlindRadius;
    // Once the rival has won somewhere, only nearer points are of use.
    double radius = kOvershoot * (distance + gap);
    if (!best.empty())
      radius = std::min(radius, bestDistance * (1 - kGain * length));
    descend(arena, radius * length + (best.empty() ? std::max(gap, 0.0) : 0), radius);
  }
};

/// Leaves the most promising first.
void pursue(Attack &attack, const Arena &arena, std::vector<Chase> &chases) {
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed): runs should repeat.
  const auto keepBest = [&](size_t count) {
    std::erase_if(chases, [](const Chase &chase) { return std::isnan(chase.promise().second); });
    std::ranges::sort(chases, {}, &Chase::promise);
    chases.resize(std::min(chases.size(), count));
  };
  std::vector<Climber *> climbers;
  double length = 1;
  for (int step = 0; step < kSteps; ++step, length *= kStepDecay) {
    if (step == kFirstSteps)
      keepBest(kLastRivals);
    climbers.resize(chases.size());
    std::ranges::transform(chases, climbers.begin(), [](Chase &chase) { return &chase; });
    if (!attack.evaluate(arena, climbers))
      return;
    for (Chase &chase : chases)
      chase.step(arena, length, random);
  }
  keepBest(kLastRivals);
}

/// The centre may be a rounded decimal.
double distanceUp(const Arena &arena, std::span<const double> point) {
  std::vector<double> offset(point.size());
  for (size_t i = 0; i < point.size(); ++i)
    if (point[i] != arena.center[i])
      offset[i] =
          std::abs(point[i] - arena.center[i]) + DBL_EPSILON * std::abs(arena.center[i]) + DBL_MIN;
  const double roundings =
      8 + (arena.norm == APPROX_NORM_INF ? 0 : static_cast<double>(point.size()));
  return lengthIn(arena.norm, offset) * (1 + roundings * DBL_EPSILON);
}

/// Tries points on the ray from the centre through `towards`, and keeps the nearest that it
/// confirms in `nearest`.
struct LineSearch {
  Bounder &bounder;
  const Arena &arena;
  int64_t label;
  Rival rival;
  std::span<const double> towards;
  Counterexample &nearest;

  /// An upper bound on the label's margin there, which is negative at a counterexample.
  double marginAt(double share) const {
    std::vector<double> point(towards.size());
    for (size_t i = 0; i < point.size(); ++i)
      point[i] = arena.center[i] + share * (towards[i] - arena.center[i]);
    if (!arena.roundInward(point))
      return HUGE_VAL;
    const approx_region region = regionAt(point);
    Question question;
    question.region = &region;
    question.label = label;
    question.rows = {rival.output};
    question.precision = APPROX_PRECISION_F64;
    bounder.bound(APPROX_METHOD_IBP, {&question});
    const double margin = question.upper.front();
    if (const double distance = distanceUp(arena, point); margin < 0 && distance < nearest.distance)
      nearest = {std::move(point), distance};
    return margin;
  }

  void run() const {
    constexpr double kTolerance = 0x1p-14;
    constexpr int kMostProbes = 20;
    constexpr double kFurthest = 64;
    Bracket bracket(0, HUGE_VAL, HUGE_VAL, kTolerance);
    const auto losesAt = [&](double share) {
      const double margin = marginAt(share);
      // After a tie at the centre, there is nothing to interpolate.
      bracket.learn(share, !(margin < 0), rival.margin > DBL_MIN ? 1 - margin / rival.margin : NAN);
      return margin < 0;
    };
    // Rounding to float32 can undo a narrow loss, and then it is sought further out.
    double beyond = 0;
    while (!losesAt(1 + beyond)) {
      if (beyond >= kFurthest)
        return;
      beyond = std::max(4 * beyond, 0x1p-10);
    }
    for (int probe = 0; probe < kMostProbes; ++probe)
      if (const std::optional<double> share = bracket.next())
        losesAt(*share);
  }
};

} // namespace

Counterexample findNearest(Attack &attack, Bounder &bounder, const Arena &arena, int64_t label,
                           std::vector<Rival> rivals, int64_t outputs) {
  std::erase_if(rivals, [&](const Rival &rival) {
    return rival.output == label || !std::isfinite(rival.margin);
  });
  std::ranges::sort(rivals, {}, &Rival::margin);
  rivals.resize(std::min(rivals.size(), kFirstRivals));
  Counterexample nearest;
  if (!rivals.empty() && rivals.front().margin < 0 &&
      LineSearch{bounder, arena, label, rivals.front(), arena.center, nearest}.marginAt(0) < 0)
    return nearest;

  std::vector<Chase> chases;
  for (const Rival &rival : rivals) {
    Chase &chase = chases.emplace_back();
    chase.rival = {rival.output, std::max(rival.margin, DBL_MIN)};
    chase.point = arena.center;
    chase.form.resize(outputs);
    chase.form[label] = 1;
    chase.form[rival.output] = -1;
  }
  pursue(attack, arena, chases);
  for (const Chase &chase : chases)
    if (chase.bestReach < nearest.distance)
      LineSearch{bounder, arena, label, chase.rival, chase.best, nearest}.run();
  return nearest;
}

} // namespace approx::runtime
