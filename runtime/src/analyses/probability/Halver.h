// Halves boxes along the axes that loosen their planes most, and weighs the halves.
#pragma once

#include "analyses/probability/Scales.h"

namespace approx::runtime::probability {

class Halver {
public:
  /// The `boxes` take the place of one whose masses were `before`. Theirs are `after`, and each
  /// one's priority is what it leaves undecided.
  struct Outcome {
    int32_t region;
    std::span<const OpenEvent> before, after;
    std::span<Subproblem> boxes;
    int64_t bounds;
  };
  using Take = std::function<void(const Outcome &)>;

  /// A box's region is its place among the `ledgers`.
  Halver(const ProbabilityProblem &problem, const Plan &plan, Worker &worker,
         std::deque<Ledger> &ledgers)
      : problem(problem), plan(plan), executor(worker.executor), ledgers(ledgers),
        finder(problem, plan, worker), scales(problem) {}

  /// Forgets the events that need no more work. False if halving the box would serve no other.
  bool keepIfOpen(Subproblem &box) const;

  // These two take nothing if the call is stopped first.
  void begin(int32_t firstRegion, int32_t regions, const Take &take);
  void halve(std::span<Subproblem> boxes, const Take &take);

private:
  void ask(const Subproblem &about, const Box &box);
  bool findPlanes();
  void readRounding(Subproblem &box, size_t slot);
  void addProbes(const Subproblem &box);
  void readProbes(Subproblem &box, size_t &slot);
  void measure(std::span<Subproblem> boxes);
  Outcome weigh(std::span<const OpenEvent> before, size_t first, size_t count, int64_t bounds);

  const ProbabilityProblem &problem;
  const Plan &plan;
  const Executor &executor;
  std::deque<Ledger> &ledgers;
  PlaneFinder finder;
  Scales scales;
  std::vector<Subproblem> halves;
  std::vector<OpenEvent> weighed;
};

} // namespace approx::runtime::probability
