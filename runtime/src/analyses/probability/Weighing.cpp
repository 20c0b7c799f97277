// Branch and bound on boxes of a random input. The box with the most undecided mass is halved
// first.
#include "analyses/probability/Scales.h"
#include "exec/Budget.h"
#include "exec/Policy.h"
#include "exec/Shard.h"
#include "search/Frontier.h"
#include "search/Splitter.h"
#include "support/Json.h"
#include "support/Memory.h"

namespace approx::runtime::probability {
namespace {

using verify::Frontier;

/// Up to here a box's middle and width are exact.
constexpr double kNarrowest = 0x1p-44;

/// What the workers of one search share. Each query is one of the frontier's regions.
struct Search {
  const ProbabilityProblem &problem;
  const Plan &plan;
  Frontier frontier;
  std::deque<Ledger> ledgers{};
  std::vector<std::atomic<bool>> counted{}; ///< Among those that are `over`.
  std::atomic<int64_t> over = 0;
};

double gapOf(std::span<const Planes> planes) {
  double gap = 0;
  for (const Planes &pair : planes)
    gap += pair.gap();
  return gap;
}

/// Both halves hold their parent's. A share in proportion would ask a half that is all but exact
/// for as many more digits as its sibling.
void shareAllowance(Subproblem &one, Subproblem &other) {
  Subproblem &lesser = one.priority < other.priority ? one : other;
  Subproblem &greater = one.priority < other.priority ? other : one;
  const double share = std::max(0.25, lesser.priority / (one.priority + other.priority));
  lesser.weighing.allowance = std::min(lesser.priority, share * lesser.weighing.allowance);
  greater.weighing.allowance -= lesser.weighing.allowance;
}

class Weigher {
public:
  Weigher(Search &search, Worker &worker)
      : search(search), problem(search.problem), executor(worker.executor),
        finder(problem, search.plan, worker), scales(problem) {}

  void run() {
    while (search.frontier.exchange(hand)) {
      const int64_t dealt = hand.regions + std::ssize(hand.subproblems);
      if (hand.regions > 0)
        begin();
      std::erase_if(hand.subproblems, [&](Subproblem &box) { return !isWorthSplitting(box); });
      measure();
      split();
      hand.settled = executor.isStopped() ? 0 : dealt;
      if (search.over == std::ssize(search.ledgers))
        search.frontier.close();
    }
  }

private:
  Ledger &ledgerOf(const Subproblem &box) { return search.ledgers[box.region]; }

  void ask(const Subproblem &about, const Box &box) {
    finder.add(ledgerOf(about), box, about.weighing.truths, about.needsF64);
  }

  /// False if the call has been stopped, and then some have no planes.
  bool findPlanes() {
    finder.run();
    return !executor.isStopped();
  }

  void begin() {
    finder.clear();
    halves.assign(hand.regions, {});
    for (int32_t i = 0; i < hand.regions; ++i) {
      Subproblem &root = halves[i];
      root.region = hand.firstRegion + i;
      const Ledger &ledger = ledgerOf(root);
      root.box = ledger.input.whole();
      root.weighing.truths.assign(problem.atoms(), APPROX_UNKNOWN);
      if (ledger.label >= 0)
        root.weighing.truths[ledger.label] = APPROX_HOLDS;
      for (int32_t event = 0; event < problem.events(); ++event)
        root.weighing.events.push_back({event, 0, 0});
      root.needsF64 = search.plan.precision == APPROX_PRECISION_F64;
      ask(root, {root.box.middle(), root.box.middle()});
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
        enter({}, i, 1, 2);
  }

  /// Forgets the events that need no more work, whose masses stay in the ledger.
  bool isWorthSplitting(Subproblem &box) {
    Ledger &ledger = ledgerOf(box);
    verify::Weighing &weighing = box.weighing;
    std::erase_if(weighing.events, [&](const OpenEvent &entry) {
      if (ledger.isNarrow(entry.event) && problem.usesThresholds())
        weighing.truths[entry.event] = APPROX_HOLDS; // Nothing reads it again.
      return ledger.isNarrow(entry.event);
    });
    if (ledger.isOver() || weighing.events.empty())
      return false;
    // With no room to put it off, a box is finished now, and only as well as the width needs.
    if (hand.isDeep && weighing.allowance < 0)
      weighing.allowance = ledger.allowanceFor(box.priority);
    const bool isEnough = box.priority <= weighing.allowance;
    const bool isAllRounding =
        box.needsF64 && weighing.blur <= kRoundings * box.rounding / kF32OverF64;
    if (!isEnough && !isAllRounding && axisToSplit(box))
      return true;
    ledger.retire(box.priority, isEnough ? APPROX_ENDING_MEMORY : APPROX_ENDING_STALLED);
    return false;
  }

  /// A measurement costs a bound for each axis, and serves all of a box's descendants.
  static bool isWorthMeasuring(const Subproblem &box) {
    const auto axes = static_cast<int>(box.box.size());
    return splittingPays(axes) && axes > 1 && std::isfinite(box.excess) &&
           (box.effect.empty() || box.depth - box.effectDepth >= std::max(kLevelsApart, axes));
  }

  /// float64's matters only to a tiny box.
  static bool measuresRounding(const Subproblem &box) {
    constexpr int kHalvingsOfEach = 10;
    return !box.needsF64 || box.depth >= kHalvingsOfEach * std::ssize(box.box.lower);
  }

  /// From the planes at a single point, whose gap is all rounding.
  void readRounding(Subproblem &box, size_t slot) {
    box.rounding =
        verify::positivePart(gapOf(finder.planesOf(slot)) * (box.needsF64 ? kF32OverF64 : 1));
  }

  // The box with each axis halved in turn, and then its middle alone.
  void addProbes(const Subproblem &box) {
    for (size_t axis = 0; axis < box.box.size(); ++axis) {
      Box narrower = box.box;
      narrower.lower[axis] += box.box.width(axis) / 4;
      narrower.upper[axis] -= box.box.width(axis) / 4;
      ask(box, narrower);
    }
    if (measuresRounding(box))
      ask(box, {box.box.middle(), box.box.middle()});
  }

  void readProbes(Subproblem &box, size_t &slot) {
    std::vector<double> gains(box.box.size());
    for (double &gain : gains)
      gain = verify::positivePart(box.excess - gapOf(finder.planesOf(slot++)));
    if (measuresRounding(box))
      readRounding(box, slot++);
    box.effect.resize(gains.size());
    box.effectDepth = box.depth;
    verify::setEffects(box, gains, box.excess);
  }

  void measure() {
    finder.clear();
    for (const Subproblem &box : hand.subproblems)
      if (isWorthMeasuring(box))
        addProbes(box);
    if (!findPlanes())
      return;
    size_t slot = 0;
    for (Subproblem &box : hand.subproblems)
      if (isWorthMeasuring(box))
        readProbes(box, slot);
  }

  static std::optional<size_t> axisToSplit(const Subproblem &box) {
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

  void split() {
    finder.clear();
    halves.clear();
    for (const Subproblem &box : hand.subproblems) {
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
      for (size_t i = 0; i < hand.subproblems.size(); ++i) {
        const Subproblem &box = hand.subproblems[i];
        const bool wasMeasured = !box.effect.empty() && box.effectDepth == box.depth;
        enter(box.weighing.events, 2 * i, 2, 2 + (wasMeasured ? std::ssize(box.effect) : 0));
      }
  }

  /// Puts `count` of the `halves`, from `first` on, in the place of a box with these masses.
  void enter(std::span<const OpenEvent> before, size_t first, size_t count, int64_t bounds) {
    const std::span<Subproblem> boxes = std::span(halves).subspan(first, count);
    const int32_t region = boxes.front().region;
    Ledger &ledger = search.ledgers[region];
    weighed.clear();
    for (size_t i = 0; i < count; ++i) {
      if (finder.status(first + i) == APPROX_ENDING_MEMORY)
        ledger.retire(0, APPROX_ENDING_MEMORY);
      scales.weigh(boxes[i], finder.planesOf(first + i), ledger, weighed);
    }
    if (boxes.front().weighing.allowance > 0)
      shareAllowance(boxes.front(), boxes.back());
    ledger.replace(before, weighed, bounds);
    if (ledger.isOver() && !search.counted[region].exchange(true))
      ++search.over;
    for (Subproblem &box : boxes)
      if (!box.weighing.events.empty() && box.priority > 0)
        hand.followUps.push_back(std::move(box));
  }

  static constexpr int kLevelsApart = 6;
  static constexpr double kRoundings = 8;

  Search &search;
  const ProbabilityProblem &problem;
  Executor &executor;
  PlaneFinder finder;
  Scales scales;
  Frontier::Hand hand;
  std::vector<Subproblem> halves;
  std::vector<OpenEvent> weighed;
};

Plan planFor(const approx_verifier &verifier, const ProbabilityProblem &problem) {
  const bool hasDirections = problem.request.directions.columns != 0;
  const approx_module &module = verifier.module;
  // Small boxes have few unstable neurons, so a forward pass is as tight as CROWN and twice as
  // quick.
  const approx_method method =
      hasDirections || problem.mostAxes <= APPROX_FEW_INPUTS
          ? APPROX_METHOD_FORWARD
          : cheapestMethod(Use::Pruning, module.input_size, problem.mostAxes,
                           parseDescription(module.description).neurons);
  Plan plan(verifier, {method, hasDirections ? APPROX_PRECISION_F64 : APPROX_PRECISION_AUTO, 0}, {},
            {}, INT32_MAX, 2 * problem.atoms());
  plan.keepsSlopes = true;
  return plan;
}

Needs needsOf(const ProbabilityProblem &problem, const Plan &plan) {
  const approx_module &module = problem.module;
  Needs needs = plan.needs();
  const int64_t generators = problem.request.directions.rows * module.input_size;
  if (generators > 0) {
    const Program program = programOf(plan.verifier, ProgramId::Directions);
    needs.programs = {program.code};
    needs.extraArguments += generators;
  }
  // Each box that a worker is dealt makes a bound for each axis, or two.
  const int64_t bounds =
      splittingPays(problem.mostAxes) ? std::max<int64_t>(problem.mostAxes, 2) : 2;
  needs.extraArguments *= bounds;
  needs.bytesPerQuery =
      bounds * int64_t{sizeof(double)} *
      ((problem.atoms() + 4) * module.input_size + 4 * module.output_size + generators);
  return needs;
}

/// About ten seconds of one core, and more if the caller has set a time.
int64_t patienceFor(const Needs &needs, const ProbabilityProblem &problem,
                    const approx_options &options) {
  constexpr int64_t kLeastWithFewAxes = 20'000;
  constexpr int64_t kWork = int64_t{1} << 30;
  constexpr int64_t kMoreUnderTimeout = 64;
  const int64_t affordable =
      std::clamp<int64_t>(kWork / (needs.programs.front()->work + 1), 16, 200'000);
  return std::max(affordable, splittingPays(problem.mostAxes) ? kLeastWithFewAxes : 0) *
         (options.timeout > 0 ? kMoreUnderTimeout : 1);
}

} // namespace

void weighBoxes(approx_verifier &verifier, const ProbabilityProblem &problem,
                const approx_options &given, const DeliverEstimate &deliver) {
  constexpr int64_t kMostRoom = 1024 * kMegabyte;
  const auto began = std::chrono::steady_clock::now();
  const Plan plan = planFor(verifier, problem);
  const Needs needs = needsOf(problem, plan);
  const Shard shard = shardOf(given, problem.queries);
  const int64_t limit = given.memory > 0 ? given.memory : usableMemory();
  const int64_t spare =
      std::max<int64_t>(limit - given.memory_held - leastMemory(verifier.module, needs, 32), 0);
  const int64_t room = std::min(spare / 2, kMostRoom);
  // Queries that are searched together share the time fairly, and an eighth of the room.
  const int64_t ledgerBytes = 4096 + 64 * problem.events() + 16 * problem.module.input_size +
                              32 * problem.coordinates * (APPROX_MOST_VIOLATIONS + 1);
  const int64_t together = std::max<int64_t>(room / 8 / ledgerBytes, 1);
  bool isCancelled = false;
  for (int64_t first = shard.first; first < shard.end; first += together) {
    const int64_t end = std::min(first + together, shard.end);
    const std::vector<int64_t> labels =
        labelsOf(verifier, problem, first, end, withTimeLeft(given, began));
    approx_options options = withTimeLeft(given, began);
    options.memory_held += room;
    Executor executor(verifier, options, needs);
    Search search{problem, plan, Frontier(executor, end - first, room - room / 8)};
    search.counted = std::vector<std::atomic<bool>>(end - first);
    for (int64_t query = first; query < end; ++query) {
      const bool isMapped = problem.request.report && query - shard.first < kMappedQueries;
      search.ledgers.emplace_back(problem, query, labels[query - first], isMapped).patience =
          patienceFor(needs, problem, given);
    }
    // The frontier itself cancels the call when it runs out of boxes.
    if (isCancelled || (problem.usesLabel() && std::ranges::min(labels) < 0))
      executor.cancel();
    else
      executor.run(Executor::Job{shard.size(),
                                 [&](Worker &worker) { Weigher(search, worker).run(); },
                                 [&] { return first - shard.first + search.over.load(); },
                                 [&] { search.frontier.close(); }});
    const approx_ending late = limitReached(given, began);
    const bool wasStopped = !search.frontier.isProved() && search.over < end - first;
    isCancelled |= wasStopped && late != APPROX_ENDING_TIMEOUT;
    const approx_ending stop = !wasStopped   ? APPROX_ENDING_DONE
                               : isCancelled ? APPROX_ENDING_CANCELLED
                                             : late;
    for (Ledger &ledger : search.ledgers) {
      Estimate estimate = ledger.close(stop);
      estimate.common.method = "branch-and-bound";
      estimate.common.device = executor.device().name();
      deliver(estimate);
    }
  }
}

} // namespace approx::runtime::probability
