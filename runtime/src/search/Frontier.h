// The subproblems that wait for a worker, and the count that says when a proof is complete.
#pragma once

#include "exec/Executor.h"
#include "search/Subproblem.h"

#include <map>

namespace approx::runtime::verify {

/// The subproblem that came nearest to a witness goes first. Once `room` is full the search goes
/// depth first, which adds only a few batches for each level.
class Frontier {
public:
  /// What passes between the frontier and a worker.
  struct Hand {
    std::vector<Subproblem> subproblems; ///< To do. Several have one step, and any one root.
    int32_t firstRegion = 0;             ///< To begin: `regions` of them, from this one on.
    int32_t regions = 0;

    std::vector<Subproblem> followUps; ///< Handed back.
    /// Handed back: how many of those subproblems and input regions are refuted, or covered by
    /// `followUps`.
    int64_t settled = 0;
    int64_t mostNodes = 1; ///< That the worker wants at once.
  };

  Frontier(Executor &executor, int64_t regions, int64_t room)
      : executor(executor), regions(regions), room(room), unsettled(regions) {}

  /// Takes what the worker hands back, and waits for more to give it. False when there is no more.
  bool exchange(Hand &hand);

  /// Ends the search, and stops the programs that are running.
  void close();

  /// Once the workers have returned: whether every part of every input region was refuted.
  bool isProved() const { return unsettled == 0; }

  struct Progress {
    int64_t open = 0;
    double share = 0;         ///< At most how many input regions' worth those are.
    double worst = -HUGE_VAL; ///< Their largest excess.

    void add(const Subproblem &subproblem);
    void add(const Progress &other);
  };

  /// What is still open. Any thread may ask.
  Progress progress() const;
  int64_t regionCount() const { return regions; }

private:
  /// It is small, since a heap moves it often.
  struct Entry {
    double priority;
    int64_t bytes;
    std::unique_ptr<Subproblem> subproblem;
  };

  void push(Entry entry);
  void deal(Hand &hand);
  int64_t available() const { return regions - begun + std::ssize(heap) + std::ssize(stack); }

  Executor &executor;
  const int64_t regions;
  int64_t room;

  mutable std::mutex mutex;
  std::condition_variable changed;
  std::vector<Entry> heap;
  std::vector<Entry> stack;
  int64_t begun = 0;
  int64_t unsettled;
  Progress abandoned; ///< What workers neither refuted nor handed back.
  std::map<const Hand *, Progress> held;
  bool closed = false;
};

} // namespace approx::runtime::verify
