#include "search/Nearest.h"

#include "numeric/Norm.h"
#include "search/Bracket.h"
#include "spec/Region.h"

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

/// By how much a rival should beat the label, where the two have these values.
double leadToSeek(const WitnessRules &rules, double ofLabel, double ofRival) {
  return 2 * rules.comfortableMargin(std::max(std::abs(ofLabel), std::abs(ofRival)));
}

/// Follows the boundary at which one rival gains that lead, towards the centre. Its `value` and its
/// rival's margin are how far the rival is short of the lead.
struct Chase : Climber {
  Rival rival{};
  std::vector<double> narrow; ///< Where the rival's lead was largest, until it has been enough.
  double narrowLead = 0;
  std::vector<double> best; ///< A point at which the rival had the lead.
  double bestDistance = 0;
  double bestReach = HUGE_VAL; ///< About how far the boundary is on the way to it.

  /// Lower is better.
  std::pair<double, double> promise() const { return {bestReach, value / rival.margin}; }

  /// Call it after each evaluation.
  void aimAt(double lead) {
    if (best.empty() && -value > narrowLead) {
      narrowLead = -value;
      narrow = point;
    }
    value += lead;
  }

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
    else if (gap <= 0) // The centre itself is on the boundary.
      gap = kFirstBlindRadius;
    // Once the rival has won somewhere, only nearer points are of use.
    double radius = kOvershoot * (distance + gap);
    if (!best.empty())
      radius = std::min(radius, bestDistance * (1 - kGain * length));
    descend(arena, radius * length + (best.empty() ? std::max(gap, 0.0) : 0), radius);
  }
};

/// Leaves the most promising first.
void pursue(Attack &attack, const WitnessRules &rules, const Arena &arena, int64_t label,
            std::vector<Chase> &chases) {
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed): runs should repeat.
  const auto keepBest = [&](size_t count) {
    std::erase_if(chases, [](const Chase &chase) { return std::isnan(chase.promise().second); });
    std::ranges::sort(chases, {}, &Chase::promise);
    chases.resize(std::min(chases.size(), count));
  };
  const auto steer = [&](Chase &chase, double length) {
    chase.dropBlocked(arena);
    chase.aimAt(leadToSeek(rules, chase.outputs[label], chase.outputs[chase.rival.output]));
    chase.step(arena, length, random);
    return true;
  };
  attack.climb(chases, {kFirstSteps, 1, kStepDecay}, steer);
  keepBest(kLastRivals);
  attack.climb(chases, {kSteps - kFirstSteps, std::pow(kStepDecay, kFirstSteps), kStepDecay},
               steer);
  keepBest(kLastRivals);
}

/// The best counterexample that has been confirmed.
struct Best {
  Counterexample found;
  double comfort = 0; ///< Its rival's lead, as a share of the one sought, and at most 1.

  void offer(std::vector<double> point, double distance, double share) {
    share = std::min(share, 1.0);
    if (share > comfort || (share == comfort && distance < found.distance))
      *this = {{std::move(point), distance}, share};
  }
  bool isComfortable() const { return comfort == 1; }
};

/// Tries points on the ray from the centre through `towards`, and offers those that it confirms.
struct LineSearch {
  Bounder &bounder;
  const WitnessRules &rules;
  const Arena &arena;
  int64_t label;
  Rival rival;
  std::span<const double> towards;
  Best &best;

  /// How far the rival is short of the lead there, at most.
  double marginAt(double share) const {
    std::vector<double> point(towards.size());
    for (size_t i = 0; i < point.size(); ++i) {
      const std::optional<double> value = rules.formatOf(i).roundWithin(
          arena.center[i] + share * (towards[i] - arena.center[i]), arena.low[i], arena.high[i]);
      if (!value)
        return HUGE_VAL;
      point[i] = *value;
    }
    const approx_region region = regionAt(point);
    Query query;
    query.region = &region;
    query.label = label;
    query.rows = {rival.output};
    query.precision = APPROX_PRECISION_F64;
    bounder.bound(APPROX_METHOD_IBP, {&query});
    const double margin = query.upper.front();
    const double lead =
        leadToSeek(rules, query.outputUpper[label], query.outputUpper[rival.output]);
    if (margin < 0) {
      const double distance = distanceUp(arena.norm, point, arena.center);
      best.offer(std::move(point), distance, -margin / lead);
    }
    return margin + lead;
  }

  void run() const {
    constexpr double kTolerance = 0x1p-14;
    constexpr int kMostProbes = 20;
    constexpr double kFurthest = 64;
    Bracket bracket(0, HUGE_VAL, HUGE_VAL, kTolerance);
    const auto losesAt = [&](double share) {
      const double margin = marginAt(share);
      // With the lead at the centre, there is nothing to interpolate.
      bracket.learn(share, !(margin < 0), rival.margin > DBL_MIN ? 1 - margin / rival.margin : NAN);
      return margin < 0;
    };
    // Rounding to the inputs' types can undo a narrow loss, and then it is sought further out.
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

Counterexample findNearest(Attack &attack, Bounder &bounder, const WitnessRules &rules,
                           const Arena &arena, int64_t label, std::vector<Rival> rivals,
                           std::span<const double> outputs) {
  std::erase_if(rivals, [&](const Rival &rival) {
    return rival.output == label || !std::isfinite(rival.margin);
  });
  std::ranges::sort(rivals, {}, &Rival::margin);
  rivals.resize(std::min(rivals.size(), kFirstRivals));
  Best best;
  const auto ray = [&](Rival rival, std::span<const double> towards) {
    return LineSearch{bounder, rules, arena, label, rival, towards, best};
  };
  if (!rivals.empty() && rivals.front().margin < 0 &&
      ray(rivals.front(), arena.center).marginAt(0) < 0)
    return best.found;

  std::vector<Chase> chases;
  for (const Rival &rival : rivals) {
    Chase &chase = chases.emplace_back();
    const double lead = leadToSeek(rules, outputs[label], outputs[rival.output]);
    chase.rival = {rival.output, std::max(rival.margin + lead, DBL_MIN)};
    chase.point = arena.center;
    chase.form.resize(outputs.size());
    chase.form[label] = 1;
    chase.form[rival.output] = -1;
  }
  pursue(attack, rules, arena, label, chases);
  for (const Chase &chase : chases)
    if (!chase.best.empty() && (!best.isComfortable() || chase.bestReach < best.found.distance))
      ray(chase.rival, chase.best).run();
  for (const Chase &chase : chases)
    if (!chase.narrow.empty() && !best.isComfortable())
      ray(chase.rival, chase.narrow).marginAt(1);
  return best.found;
}

} // namespace approx::runtime
