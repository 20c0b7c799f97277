#include "Drivers/Verify/Lane.h"

#include "Drivers/Verify/Attacker.h"
#include "Drivers/Verify/Splitter.h"

namespace approx::runtime::verify {
namespace {

constexpr const char *kBranching = "branch-and-bound";

/// Of each run of alpha-CROWN on a zone with many inputs.
constexpr int kTuningSteps[] = {5, 30, 150};
/// On such a zone.
constexpr int kAttackRounds = 12;
/// Elsewhere this many bounds pay for one attack, which then takes about a tenth of the time.
constexpr int64_t kBoxesPerAttack = 300;
constexpr int64_t kFirstAttacks = 8;
/// float32 serves while a bound is this many times its rounding error above the true values.
constexpr double kRoundingsPerGap = 8;

/// False if either is NaN.
bool isClearOf(double value, double noise) { return std::isfinite(value) && value > noise; }

bool hasManyInputs(const Cell &cell) { return cell.box.varying() > kFewInputs; }

/// Splitting among many inputs goes on only while each level takes a share off the excess.
bool keepsPace(const Cell &cell, double excess) {
  constexpr double kPace = 0.93;
  constexpr int kFreeLevels = 3;
  return excess < cell.firstExcess * std::pow(kPace, cell.depth - kFreeLevels);
}

class Lane {
public:
  Lane(Search &search, int lane)
      : search(search), problem(search.setting.problem), method(search.setting.plan.method),
        relaxer(problem, search.setting.plan, search.supervisor, lane), refuter(problem, relaxer),
        splitter(relaxer), tester(search, lane) {
    if (search.setting.attacks)
      attacker.emplace(search, tester, lane);
  }

  void run() {
    while (search.frontier.exchange(hand)) {
      for (int32_t zone = hand.firstZone; zone < hand.firstZone + hand.zones; ++zone)
        begin(zone);
      if (hand.cells.empty())
        continue;
      if (Cell &first = hand.cells.front(); first.step == Step::Attack)
        attack(first);
      else if (first.step == Step::Tune)
        tune(first);
      else
        bound();
    }
  }

private:
  void begin(int32_t zone) {
    std::optional<Box> box = boxAround(problem.endsOf(zone));
    if (!box) {
      ++hand.settled;
      return;
    }
    Cell &cell = hand.cells.emplace_back();
    cell.zone = zone;
    cell.box = std::move(*box);
    for (const int32_t id : problem.zones[zone].cases)
      cell.cases.push_back({id});
  }

  /// Hands back a cell that covers all that is left of the one that was dealt.
  void requeue(Cell &cell) {
    hand.followUps.push_back(std::move(cell));
    ++hand.settled;
  }

  /// Every other one starts afresh in the whole zone.
  void addAttack(const Cell &cell) {
    Cell &copy = hand.followUps.emplace_back(cell);
    copy.step = Step::Attack;
    copy.round = 0;
    if (attacks++ % 2 == 1)
      copy.box = boxAround(problem.endsOf(cell.zone)).value_or(cell.box);
    copy.priority = HUGE_VAL;
  }

  void attack(Cell &cell) {
    if (attacker)
      attacker->attack(cell);
    if (cell.depth == 0 && hasManyInputs(cell) && ++cell.round < kAttackRounds) {
      cell.priority = cell.round < 2 ? HUGE_VAL : -HUGE_VAL;
      hand.followUps.push_back(std::move(cell));
    }
  }

  void tune(Cell &cell) {
    search.method = methodName(APPROX_METHOD_ALPHA_CROWN);
    ++search.boxes;
    const int steps = kTuningSteps[cell.round++];
    const Finding &finding = refuter.examine({&cell, 1}, APPROX_METHOD_ALPHA_CROWN, steps).front();
    if (cell.cases.empty()) {
      ++hand.settled;
      return;
    }
    for (OpenCase &open : cell.cases)
      open.plane = {}; // It is flat, and would hide the slopes that choose a split.
    // The longest run gains little, so it is only for what the others nearly proved.
    const bool isPromising = cell.round < 2 || finding.excess < cell.firstExcess / 8;
    if (cell.round == std::ssize(kTuningSteps) || !isPromising ||
        finding.ending != APPROX_ENDING_DONE)
      cell.step = Step::Bound;
    requeue(cell);
  }

  void bound() {
    if (search.boxes == 0)
      search.method = methodName(method);
    search.boxes += std::ssize(hand.cells);
    credit += std::ssize(hand.cells);
    const std::span findings = refuter.examine(hand.cells, method);
    survivors.clear();
    for (size_t i = 0; i < findings.size(); ++i)
      if (hand.cells[i].cases.empty())
        ++hand.settled;
      else
        survivors.push_back({&hand.cells[i], &findings[i], 0});
    if (!tryPoints())
      return;
    search.boxes += splitter.measure(survivors, method);
    for (const Survivor &survivor : survivors)
      follow(survivor);
  }

  /// Evaluates each survivor at its middle, and where its planes are highest.
  bool tryPoints() {
    Batch &points = tester.points;
    points.reset(2 * std::ssize(survivors));
    for (int64_t k = 0; k < std::ssize(survivors); ++k) {
      std::ranges::copy(survivors[k].cell->box.middle(), points.arguments(2 * k).begin());
      std::ranges::copy(survivors[k].finding->point, points.arguments(2 * k + 1).begin());
    }
    if (!tester.evaluate(points))
      return false;
    for (int64_t k = 0; k < std::ssize(survivors); ++k) {
      Cell &cell = *survivors[k].cell;
      for (const auto &[constraint, weight] : survivors[k].finding->blend)
        if (weight > 0)
          survivors[k].atMiddle +=
              weight / problem.scaleOf(constraint) *
              valueOf(problem, constraint, points.arguments(2 * k), points.results(2 * k));
      std::array<Margin, 2> margins;
      for (const int side : {0, 1}) {
        const int64_t point = 2 * k + side;
        margins[side] =
            marginOf(problem, cell.cases, points.arguments(point), points.results(point));
        if (const int32_t weakest = margins[side].weakest; weakest >= 0)
          survivors[k].weakest = {{{weakest, problem.scaleOf(weakest)}}};
      }
      // The first witness that is good enough ends the search.
      const int better = margins[1].value > margins[0].value ? 1 : 0;
      cell.priority = margins[better].value;
      for (const int side : {better, 1 - better})
        tester.confirm(cell.zone, margins[side], points.arguments(2 * k + side), search.method);
    }
    return search.supervisor.ending() == APPROX_ENDING_DONE;
  }

  /// Decides what becomes of a cell that is still open.
  void follow(const Survivor &survivor) {
    Cell &cell = *survivor.cell;
    const double excess = survivor.finding->excess;
    if (survivor.finding->ending != APPROX_ENDING_DONE)
      return search.giveUpProof(survivor.finding->ending);
    const double gap = excess - std::min(cell.priority, 0.0);
    if (!cell.needsF64 && !isClearOf(gap, kRoundingsPerGap * cell.rounding)) {
      cell.needsF64 = true;
      if (!isClearOf(excess, 2 * cell.rounding)) {
        cell.effect.clear(); // Rounding may be all that left it open.
        return requeue(cell);
      }
    }
    const bool isNew = std::isnan(cell.firstExcess);
    if (isNew)
      cell.firstExcess = excess;
    const bool hasMany = hasManyInputs(cell);
    if (attacker && (credit >= kBoxesPerAttack || (isNew && hasMany))) {
      credit -= kBoxesPerAttack;
      addAttack(cell);
      credit = isNew ? credit : 0;
    }
    if (isNew && hasMany) {
      cell.step = Step::Tune;
      return requeue(cell);
    }
    const std::optional<size_t> input = Splitter::choose(survivor);
    if (!input || isStalled(cell, excess) || (hasMany && !keepsPace(cell, excess)) ||
        !search.maySplit())
      return search.giveUpProof(APPROX_ENDING_STALLED);
    // Against the gap, so that a large cell on a plateau does not wait behind many small ones.
    cell.priority = std::isfinite(gap) && gap > 0 ? cell.priority / gap : -HUGE_VAL;
    split(cell, *input);
  }

  /// Whether the cell can be neither refuted nor made to yield a witness.
  bool isStalled(const Cell &cell, double excess) const {
    const double noise = 4 * cell.rounding / kF32OverF64;
    const bool isTied = std::isfinite(noise) && excess <= noise && cell.priority >= -noise;
    const bool isHopeless = cell.priority >= 0 || !std::isfinite(excess);
    return isTied || (isHopeless && search.setting.types.isWithinOneStep(cell.box));
  }

  void split(Cell &cell, size_t input) {
    if (cell.depth++ == 0)
      search.method = kBranching;
    const double middle = cell.box.middle(input);
    hand.followUps.emplace_back(cell).box.upper[input] = middle;
    cell.box.lower[input] = middle;
    requeue(cell);
  }

  Search &search;
  const Problem &problem;
  const approx_method method;
  Relaxer relaxer;
  Refuter refuter;
  Splitter splitter;
  Tester tester;
  std::optional<Attacker> attacker;
  Frontier::Hand hand;
  int64_t attacks = 0;
  std::vector<Survivor> survivors;
  int64_t credit = kFirstAttacks * kBoxesPerAttack;
};

} // namespace

void searchOnLane(Search &search, int lane) { Lane(search, lane).run(); }

} // namespace approx::runtime::verify
