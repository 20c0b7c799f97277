// The subproblems that wait for a worker, and the count that says when a proof is complete.
#pragma once

#include "exec/Executor.h"
#include "search/Subproblem.h"

namespace approx::runtime::verify {

/// The subproblem that came nearest to a witness goes first. Once `room` is full the search goes
/// depth first, which adds only a few batches for each level.
class Frontier {
public:
  /// What passes between the frontier and a worker.
  struct Hand {
    std::vector<Subproblem> subproblems; ///< To do. Several come together only with Step::Bound.
    int32_t firstRegion = 0;             ///< To begin: `regions` of them, from this one on.
    int32_t regions = 0;

    std::vector<Subproblem> followUps; ///< Handed back.
    /// Handed back: how many of those subproblems and input regions are refuted, or covered by
    /// `followUps`.
    int64_t settled = 0;
    bool isHeld = false;
  };

  Frontier(Executor &executor, int64_t regions, int64_t room)
      : executor(executor), regions(regions), room(room), unsettled(regions) {}

  /// Takes what the worker hands back, and waits for more to give it. False when there is no more.
  bool exchange(Hand &hand);

  /// Ends the search, and stops the programs that are running.
  void close();

  /// Once the workers have returned: whether every part of every input region was refuted.
  bool isProved() const { return unsettled == 0; }

  /// Likewise: how far the proof got.
  int64_t openBoxes() const { return unsettled; }
  double provedShare() const;

private:
  void push(Subproblem subproblem);
  void deal(Hand &hand);
  int64_t available() const { return regions - begun + std::ssize(heap) + std::ssize(stack); }

  Executor &executor;
  const int64_t regions;
  int64_t room;

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Subproblem> heap;
  std::vector<Subproblem> stack;
  int64_t begun = 0;
  int64_t unsettled;
  /// How many input regions' worth workers neither refuted nor handed back.
  double abandoned = 0;
  int busy = 0;
  bool closed = false;
};

} // namespace approx::runtime::verify
