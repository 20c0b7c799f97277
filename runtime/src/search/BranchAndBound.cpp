// One worker's part of the search: bounds, attacks and splits the subproblems that it is dealt.
#include "exec/Policy.h"
#include "search/Disjunctions.h"
#include "search/NeuronSplitter.h"
#include "search/Splitter.h"

#include <utility>

namespace approx::runtime::verify {
namespace {

constexpr const char *kBranching = "branch-and-bound";

/// On an input region with many inputs. More follow as its neurons are split.
constexpr int kAttackRounds = 2;
/// Elsewhere this many bounds pay for one attack, which then takes about a tenth of the time.
constexpr int64_t kBoxesPerAttack = 300;
/// A witness gets less likely as the search goes on, so after each so many bounds they cost more.
constexpr int64_t kBoxesOfPatience = 2000;
constexpr int64_t kMostDearer = 8;
constexpr int64_t kFirstAttacks = 8;
/// How far attacks go along an unbounded input, in turn.
constexpr double kReaches[] = {1, 4, 32, 1e3, 1e6};

/// Where an input has no bound, the box ends this far past its other end, or past 0.
void cutOffTails(Box &box, double reach) {
  for (size_t i = 0; i < box.size(); ++i) {
    const Interval ends = box.at(i);
    if (std::isinf(ends.lower))
      box.lower[i] = std::min(ends.upper, 0.0) - reach;
    if (std::isinf(ends.upper))
      box.upper[i] = std::max(ends.lower, 0.0) + reach;
  }
}

/// How many neurons could be split.
int64_t activationsOf(const approx_verifier &verifier) {
  const bool hasAny = hasProgram(verifier, ProgramId::BetaCrown);
  return hasAny ? sizeOf(*programOf(verifier, ProgramId::BetaCrown).code, Field::Slot) : 0;
}

class SearchWorker {
public:
  SearchWorker(Search &search, Worker &worker)
      : search(search), worker(worker), problem(search.setting.problem),
        method(search.setting.plan.method), relaxer(problem, search.setting.plan, worker),
        refuter(problem, relaxer), splitter(problem, relaxer), falsifier(search, worker),
        neurons(search, worker, relaxer, falsifier, hand),
        activations(activationsOf(worker.executor.verifier)),
        splitsJumps(hasJumps(worker.executor.verifier) && problem.property.products.empty()) {}

  void run() {
    while (search.frontier.exchange(hand)) {
      for (int32_t region = hand.firstRegion; region < hand.firstRegion + hand.regions; ++region)
        begin(region);
      if (hand.subproblems.empty())
        continue;
      Subproblem &first = hand.subproblems.front();
      if (first.step == Step::Bound)
        bound();
      else if (first.step == Step::SplitNeuron)
        neurons.expand();
      else if (first.step == Step::Refine)
        neurons.refine();
      else if (first.step == Step::Solve)
        neurons.solve();
      else if (first.step == Step::Tighten)
        neurons.tighten(first);
      else if (first.node.root)
        neurons.attack(first);
      else
        attack(first);
    }
  }

private:
  bool hasManyInputs(const Subproblem &subproblem) const {
    return !splittingPays(problem.freeInputs(subproblem.box));
  }

  bool hasIdleWorkers() const { return worker.device().workers() > std::ssize(problem.regions); }

  void begin(int32_t region) {
    std::optional<Box> box = boxAround(problem.endsOf(region));
    if (!box) {
      ++hand.settled;
      return;
    }
    Subproblem &subproblem = hand.subproblems.emplace_back();
    subproblem.region = region;
    subproblem.box = std::move(*box);
    for (const int32_t id : problem.regions[region].cases)
      subproblem.cases.push_back(openCase(problem, id));
    // A worker that would be idle attacks while the first bound is found.
    if (search.setting.attacks && hasIdleWorkers() && hasManyInputs(subproblem)) {
      addAttack(subproblem);
      requeue(subproblem);
      hand.subproblems.pop_back();
    }
  }

  /// Hands back a subproblem that covers all that is left of the one that was dealt.
  void requeue(Subproblem &subproblem) {
    hand.followUps.push_back(std::move(subproblem));
    ++hand.settled;
  }

  /// Every other one starts afresh in the whole input region.
  void addAttack(const Subproblem &subproblem) {
    Subproblem &copy = hand.followUps.emplace_back(subproblem);
    copy.step = Step::Attack;
    copy.round = 0;
    if (attacks++ % 2 == 1)
      copy.box = boxAround(problem.endsOf(subproblem.region)).value_or(subproblem.box);
    problem.equalities.narrow(copy.box);
    cutOffTails(copy.box, kReaches[attacks % std::size(kReaches)]);
    copy.priority = HUGE_VAL;
  }

  void attack(Subproblem &subproblem) {
    falsifier.attack(subproblem);
    if (subproblem.depth == 0 && hasManyInputs(subproblem) && ++subproblem.round < kAttackRounds) {
      hand.followUps.push_back(std::move(subproblem));
    }
  }

  void bound() {
    if (search.boxes == 0)
      search.method = methodName(method);
    search.boxes += std::ssize(hand.subproblems);
    credit += std::ssize(hand.subproblems);
    const bool isLikelyRoot = hand.subproblems.size() == 1 && method == APPROX_METHOD_CROWN &&
                              hasManyInputs(hand.subproblems.front());
    const std::span findings = refuter.examine(hand.subproblems, method, isLikelyRoot);
    for (const Finding &finding : findings)
      search.noteRoom(finding.leastRoom);
    survivors.clear();
    for (size_t i = 0; i < findings.size(); ++i)
      if (hand.subproblems[i].cases.empty())
        ++hand.settled;
      else
        survivors.push_back({&hand.subproblems[i], &findings[i], 0});
    if (!tryPoints())
      return;
    const auto unmeasured = std::ranges::stable_partition(
        survivors, [&](const Survivor &survivor) { return !needsJumpsForBound(survivor); });
    search.boxes += splitter.measure({survivors.begin(), unmeasured.begin()}, method);
    for (const Survivor &survivor : survivors)
      follow(survivor);
  }

  /// Evaluates each survivor at its middle, and where its affine bounds are highest.
  bool tryPoints() {
    Points &points = falsifier.points;
    const auto write = [&](int64_t point, PointRecord record) {
      const Survivor &survivor = survivors[point / 2];
      if (point % 2 == 0)
        std::ranges::copy(problem.middleOf(survivor.subproblem->box), record.input().begin());
      else
        std::ranges::copy(survivor.finding->point, record.input().begin());
    };
    if (worker.run(points, 2 * std::ssize(survivors), write) < 2 * std::ssize(survivors))
      return false;
    for (int64_t k = 0; k < std::ssize(survivors); ++k) {
      Subproblem &subproblem = *survivors[k].subproblem;
      for (const auto &[constraint, weight] : survivors[k].finding->combination)
        if (weight > 0)
          survivors[k].atMiddle +=
              weight / problem.scaleOf(constraint) *
              valueOf(problem, constraint, points[2 * k].input(), points[2 * k].output());
      std::array<Margin, 2> margins;
      for (const int side : {0, 1}) {
        const int64_t point = 2 * k + side;
        margins[side] =
            marginOf(problem, subproblem.cases, points[point].input(), points[point].output());
        if (const int32_t weakest = margins[side].weakest; weakest >= 0)
          survivors[k].weakest = {{{weakest, problem.scaleOf(weakest)}}};
      }
      survivors[k].disjunction =
          mostViolated(problem, subproblem.cases[survivors[k].finding->place],
                       points[2 * k + 1].input(), points[2 * k + 1].output());
      // The first witness that is good enough ends the search.
      const int better = margins[1].value > margins[0].value ? 1 : 0;
      subproblem.priority = margins[better].value;
      for (const int side : {better, 1 - better})
        falsifier.confirm(subproblem.region, margins[side], points[2 * k + side].input(),
                          search.method);
    }
    return search.executor.status() == APPROX_ENDING_DONE;
  }

  /// Decides what becomes of a subproblem that is still open.
  void follow(const Survivor &survivor) {
    Subproblem &subproblem = *survivor.subproblem;
    const double excess = subproblem.excess = survivor.finding->excess;
    if (survivor.finding->status != APPROX_ENDING_DONE)
      return search.giveUpProof(survivor.finding->status);
    const double gap = excess - std::min(subproblem.priority, 0.0);
    if (!subproblem.box.isBounded())
      return followUnbounded(survivor);
    const bool needsJumps = needsJumpsForBound(survivor);
    if (!subproblem.needsF64 && !survivor.disjunction && !needsJumps &&
        !float32Serves(Use::Pruning, gap, subproblem.rounding)) {
      subproblem.needsF64 = true;
      if (!float32Serves(Use::Decided, excess, subproblem.rounding)) {
        subproblem.effect.clear(); // Rounding may be all that left it open.
        return requeue(subproblem);
      }
    }
    const bool isNew = std::exchange(subproblem.isNew, false);
    const bool hasMany = hasManyInputs(subproblem);
    const int64_t price =
        kBoxesPerAttack * std::min<int64_t>(1 + search.boxes / kBoxesOfPatience, kMostDearer);
    const bool isUnattacked =
        isNew && (!subproblem.cases.front().chosen.empty() || !hasIdleWorkers());
    if (search.setting.attacks && (hasMany ? isUnattacked : credit >= price)) {
      credit = isNew ? credit - kBoxesPerAttack : 0;
      addAttack(subproblem);
    }
    if (survivor.disjunction)
      return branch(survivor, *survivor.disjunction);
    const std::optional<size_t> input = needsJumps ? std::nullopt : splitter.choose(survivor);
    if (hasMany || isHeldByJump(subproblem, input.has_value()) ||
        (input && prefersNeurons(survivor, *input, isNew))) {
      search.method = kBranching;
      return neurons.begin(subproblem, survivor.finding->layers);
    }
    if (!input && falsifier.refutesPoint(subproblem)) {
      ++hand.settled;
      return;
    }
    const bool isStuck = !input || isStalled(subproblem, excess);
    if (isStuck || mayBeTied(subproblem, excess))
      falsifier.settleTie(subproblem, survivor.finding->point);
    if (isStuck || !search.maySplit())
      return branchOrGiveUp(survivor);
    // Against the gap, so that a large subproblem on a plateau does not wait behind many small
    // ones.
    subproblem.priority = std::isfinite(gap) && gap > 0 ? subproblem.priority / gap : -HUGE_VAL;
    split(subproblem, *input);
  }

  /// Where few inputs vary. Only halving them shrinks a product's error, and finds single points.
  bool prefersNeurons(const Survivor &survivor, size_t input, bool isNew) const {
    const Subproblem &subproblem = *survivor.subproblem;
    if (activations == 0 || !problem.property.products.empty() ||
        !std::isfinite(subproblem.excess) || mayBeTied(subproblem, subproblem.excess))
      return false;
    const int64_t free = problem.freeInputs(subproblem.box);
    if (isNew && free > APPROX_FEW_INPUTS / 2 && halvingIsSlow(Splitter::gainOf(survivor, input)))
      return true;
    return search.setting.types.isPiecewise && kinksCostMore(subproblem.depth, free, activations);
  }

  /// Where a box has no bound at all, its jumps are tried before its inputs.
  bool needsJumpsForBound(const Survivor &survivor) const {
    return splitsJumps && !std::isfinite(survivor.finding->excess) &&
           !survivor.subproblem->progress.isUndefined;
  }

  /// No halving frees a box of a jump that runs through it, so its excess stops falling.
  bool isHeldByJump(Subproblem &subproblem, bool canHalve) const {
    constexpr double kShareLeft = 0.75;
    if (!splitsJumps)
      return false;
    Subproblem::Progress &progress = subproblem.progress;
    if (subproblem.excess < kShareLeft * progress.excess)
      progress = {subproblem.depth, subproblem.excess, progress.isUndefined};
    const int64_t patience = 2 * problem.freeInputs(subproblem.box);
    return subproblem.depth > progress.depth + patience || (!progress.isUndefined && !canHalve);
  }

  /// Such a box has no affine bounds. Its tails are cut off ever further out, the nearest first.
  void followUnbounded(const Survivor &survivor) {
    Subproblem &subproblem = *survivor.subproblem;
    const Box &box = subproblem.box;
    if (survivor.disjunction)
      return branch(survivor, *survivor.disjunction);
    if (search.setting.attacks && attacks < kFirstAttacks)
      for (size_t k = 0; k < std::size(kReaches); ++k)
        addAttack(subproblem);
    std::optional<size_t> input;
    double nearest = FLT_MAX;
    for (size_t i = 0; i < box.size(); ++i)
      if (problem.isFree(box, i) && std::isinf(box.width(i)) && std::abs(box.middle(i)) < nearest) {
        nearest = std::abs(box.middle(i));
        input = i;
      }
    if (!input || hasManyInputs(subproblem) || !search.maySplit())
      return branchOrGiveUp(survivor);
    // Going far out first soon shows whether a proof is possible. A witness is likelier to be near.
    const bool mayProve = search.whyNoProof() == APPROX_ENDING_DONE;
    subproblem.priority = mayProve ? subproblem.depth : -std::log2(1 + nearest);
    split(subproblem, *input);
  }

  void branchOrGiveUp(const Survivor &survivor) {
    if (survivor.subproblem->cases[survivor.finding->place].pending.empty())
      return search.giveUpProof(APPROX_ENDING_STALLED);
    branch(survivor, 0);
  }

  /// Depth first, since a witness needs an alternative of every disjunction.
  void branch(const Survivor &survivor, size_t disjunction) {
    if (!search.maySplit())
      return search.giveUpProof(APPROX_ENDING_STALLED);
    Subproblem &subproblem = *survivor.subproblem;
    search.method = kBranching;
    for (Subproblem &child : branchOn(problem, subproblem, survivor.finding->place, disjunction)) {
      const auto pending = static_cast<double>(child.cases.front().pending.size());
      child.priority = 1 / (1 + pending);
      if (pending == 0 && child.depth == 0) { // It is as good as an input region of its own.
        child.isNew = true;
        child.round = 0;
      }
      hand.followUps.push_back(std::move(child));
    }
    if (subproblem.cases.empty())
      ++hand.settled;
    else
      requeue(subproblem);
  }

  /// Whether a case can hold only with next to no margin, or a point held that was no witness.
  static bool mayBeTied(const Subproblem &subproblem, double excess) {
    constexpr double kRoundings = 1024;
    return subproblem.priority >= 0 || excess <= kRoundings * subproblem.rounding / kF32OverF64;
  }

  /// Whether the subproblem can be neither refuted nor made to yield a witness.
  bool isStalled(const Subproblem &subproblem, double excess) const {
    const double noise = 4 * subproblem.rounding / kF32OverF64;
    const bool isTied = std::isfinite(noise) && excess <= noise && subproblem.priority >= -noise;
    const bool isHopeless = subproblem.priority >= 0 || !std::isfinite(excess);
    return isTied || (isHopeless && search.setting.types.isWithinOneStep(subproblem.box));
  }

  void split(Subproblem &subproblem, size_t input) {
    if (subproblem.depth++ == 0)
      search.method = kBranching;
    const double middle = subproblem.box.middle(input);
    hand.followUps.emplace_back(subproblem).box.upper[input] = middle;
    subproblem.box.lower[input] = middle;
    requeue(subproblem);
  }

  Search &search;
  Worker &worker;
  const Problem &problem;
  const approx_method method;
  Relaxer relaxer;
  Refuter refuter;
  Splitter splitter;
  Falsifier falsifier;
  Frontier::Hand hand;
  NeuronSplitter neurons;
  const int64_t activations;
  const bool splitsJumps;
  int64_t attacks = 0;
  std::vector<Survivor> survivors;
  int64_t credit = kFirstAttacks * kBoxesPerAttack;
};

} // namespace

void branchAndBound(Search &search, Worker &worker) { SearchWorker(search, worker).run(); }

} // namespace approx::runtime::verify
