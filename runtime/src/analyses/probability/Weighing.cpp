// Branch and bound on boxes of a random input. The box with the most undecided mass is halved
// first.
#include "analyses/probability/Halver.h"
#include "exec/Budget.h"
#include "exec/Policy.h"
#include "exec/Shard.h"
#include "search/Frontier.h"
#include "support/Json.h"
#include "support/Memory.h"

#include <utility>

namespace approx::runtime::probability {
namespace {

using verify::Frontier;

/// Queries that are searched together. Each is one of a frontier's regions.
struct Search {
  const ProbabilityProblem &problem;
  const Plan &plan;
  std::atomic<int64_t> room; ///< Bytes left for boxes that wait.
  std::deque<Ledger> ledgers{};
  std::atomic<int64_t> over = 0; ///< How many of those are.
  /// The boxes of a query that has had so many bounds are put off until the next round.
  int64_t turn = INT64_MAX;
  std::vector<std::vector<Subproblem>> putOff{}; ///< For each query.
  std::mutex mutex{};                            ///< Guards those.
};

class Weigher {
public:
  Weigher(Search &search, Frontier &frontier, Worker &worker)
      : search(search), frontier(frontier), executor(worker.executor),
        batch(worker.device().batchSize()),
        halver(search.problem, search.plan, worker, search.ledgers) {}

  void run() {
    while (frontier.exchange(hand)) {
      const int64_t dealt = hand.regions + std::ssize(hand.subproblems);
      if (hand.regions > 0)
        begin();
      else
        advance();
      hand.settled = executor.isStopped() ? 0 : dealt;
      if (search.over == std::ssize(search.ledgers))
        frontier.close();
    }
  }

private:
  void begin() {
    if (search.ledgers[hand.firstRegion].runs() == 0)
      return halver.begin(hand.firstRegion, hand.regions,
                          [&](const auto &outcome) { replace(outcome); });
    const std::scoped_lock lock(search.mutex);
    for (std::vector<Subproblem> &boxes :
         std::span(search.putOff).subspan(hand.firstRegion, hand.regions))
      std::ranges::move(std::exchange(boxes, {}), std::back_inserter(hand.followUps));
  }

  void advance() {
    const bool isFull = search.room < 0;
    std::vector<Subproblem> open;
    for (Subproblem &box : hand.subproblems) {
      const Ledger &ledger = search.ledgers[box.region];
      if (!ledger.isOver() && ledger.runs() > search.turn) {
        const std::scoped_lock lock(search.mutex);
        search.putOff[box.region].push_back(std::move(box));
        continue;
      }
      search.room += box.bytes();
      if (halver.keepIfOpen(box))
        open.push_back(std::move(box));
    }
    if (isFull)
      deepen(open);
    else
      halver.halve(open, [&](const auto &outcome) { replace(outcome); });
  }

  void replace(const Halver::Outcome &outcome) {
    search.over +=
        search.ledgers[outcome.region].replace(outcome.before, outcome.after, outcome.bounds);
    for (Subproblem &box : outcome.boxes)
      if (box.priority > 0)
        search.room -= hand.followUps.emplace_back(std::move(box)).bytes();
  }

  /// With no room for more boxes, each is searched depth first, and keeps only its parts' masses.
  /// If its turn comes again, it starts afresh and goes deeper.
  void deepen(std::vector<Subproblem> &roots) {
    constexpr double kDeeper = 8; // So that repeating the last search costs little beside this one.
    struct Descent {
      std::vector<OpenEvent> masses;
      double largest = 0; ///< Of the undecided masses that it has left.
      int64_t bounds = 0;
    };
    std::vector<Descent> descents;
    std::vector<Subproblem> stack = roots;
    for (Subproblem &root : stack) {
      root.round = static_cast<int>(descents.size());
      descents.push_back({root.weighing.events});
    }
    const auto descend = [&](const Halver::Outcome &outcome) {
      const int root = outcome.boxes.front().round;
      Descent &descent = descents[root];
      exchangeMasses(descent.masses, outcome.before, outcome.after);
      descent.bounds += outcome.bounds;
      for (Subproblem &box : outcome.boxes)
        if (box.priority <= roots[root].priority / kDeeper)
          descent.largest = std::max(descent.largest, box.priority);
        else if (halver.keepIfOpen(box))
          stack.push_back(std::move(box));
    };
    while (!stack.empty() && !executor.isStopped()) {
      const auto first = stack.end() - std::min(batch, std::ssize(stack));
      std::vector<Subproblem> some(std::move_iterator(first), std::move_iterator(stack.end()));
      stack.erase(first, stack.end());
      halver.halve(some, descend);
    }
    for (size_t i = 0; i < roots.size(); ++i) {
      const std::vector<OpenEvent> before =
          std::exchange(roots[i].weighing.events, descents[i].masses);
      roots[i].priority = descents[i].largest;
      replace({roots[i].region, before, descents[i].masses, std::span(&roots[i], 1),
               descents[i].bounds});
    }
  }

  Search &search;
  Frontier &frontier;
  Executor &executor;
  const int64_t batch;
  Halver halver;
  Frontier::Hand hand;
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

/// Under a timeout several queries take turns, so that a hopeless one cannot have all the time.
/// `done` is how many of the call's `queries` came before these. Returns why it stopped, and where
/// it ran.
approx_result runRounds(approx_verifier &verifier, Search &search, const Needs &needs,
                        const approx_options &given, int64_t done, int64_t queries) {
  constexpr int64_t kFirstTurn = 64;
  constexpr int64_t kGrowth = 4;
  const auto began = std::chrono::steady_clock::now();
  const int64_t count = std::ssize(search.ledgers);
  search.putOff.resize(count);
  for (search.turn = given.timeout > 0 && count > 1 ? kFirstTurn : INT64_MAX;;
       search.turn *= kGrowth) {
    const approx_options options = withTimeLeft(given, began);
    Executor executor(verifier, options, needs);
    Frontier frontier(executor, count, INT64_MAX);
    executor.run(
        Executor::Job{queries, [&](Worker &worker) { Weigher(search, frontier, worker).run(); },
                      [&] { return done + search.over.load(); }, [&] { frontier.close(); }});
    // The frontier itself cancels a round that is over.
    const bool isOver = search.over == count;
    if (!frontier.isProved() || isOver ||
        std::ranges::all_of(search.putOff, &std::vector<Subproblem>::empty))
      return {0, frontier.isProved() || isOver ? APPROX_ENDING_DONE : executor.status(),
              "branch-and-bound", executor.device().name()};
  }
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
  // Queries that are searched together have an eighth of the room for their ledgers.
  const int64_t ledgerBytes = 4096 + 64 * problem.events() + 16 * problem.module.input_size +
                              32 * problem.coordinates * (APPROX_MOST_BOXES + 2);
  const int64_t together = std::max<int64_t>(room / 8 / ledgerBytes, 1);
  static constexpr int32_t kCancelled = 1;
  approx_options whole = given;
  for (int64_t first = shard.first; first < shard.end; first += together) {
    const int64_t end = std::min(first + together, shard.end);
    const std::vector<int64_t> labels =
        labelsOf(verifier, problem, first, end, withTimeLeft(whole, began));
    approx_options options = withTimeLeft(whole, began);
    options.memory_held += room;
    if (options.timeout > DBL_MIN)
      options.timeout *= static_cast<double>(end - first) / static_cast<double>(shard.end - first);
    if (problem.usesLabel() && std::ranges::min(labels) < 0) // A stop came before they were found.
      options.timeout = DBL_MIN;
    Search search{problem, plan, room - room / 8};
    for (int64_t query = first; query < end; ++query) {
      const bool isMapped = problem.request.report && query - shard.first < kMappedQueries;
      search.ledgers.emplace_back(problem, query, labels[query - first], isMapped).patience =
          patienceFor(needs, problem, given);
    }
    const approx_result ran =
        runRounds(verifier, search, needs, options, first - shard.first, shard.size());
    if (ran.ending == APPROX_ENDING_CANCELLED)
      whole.cancel = &kCancelled;
    for (Ledger &ledger : search.ledgers) {
      Estimate estimate = ledger.close(ran.ending);
      estimate.common.method = ran.method;
      estimate.common.device = ran.device;
      deliver(estimate);
    }
  }
}

} // namespace approx::runtime::probability
