// A box whose subproblems are split at neurons, and what they all share.
#pragma once

#include "search/Relaxer.h"

#include <atomic>

namespace approx::runtime::verify {

/// How much splitting each neuron has lately lowered the bound, for each unit of its cost.
class PseudoCosts {
public:
  void resize(size_t neurons) { records.resize(neurons); }
  void learn(const Candidate &candidate, double gain);

  /// A neuron that has not been split counts as the average one.
  double expectedGain(const Candidate &candidate) const;

private:
  struct Record {
    double gain = 0;
    double cost = 0;
  };

  std::vector<Record> records;
  Record all;
};

class Root {
public:
  /// The bounds must hold over the subproblem's box.
  Root(Subproblem subproblem, LayerBounds layers);

  /// They only get tighter.
  std::shared_ptr<const LayerBounds> layers() const;
  void tighten(LayerBounds tighter);

  size_t words() const;

  /// Refining a node costs as much as bounding a few for each unstable neuron. Bounds earn that,
  /// and more quickly the more splits a refinement has lately been worth. The first needs the lock.
  void earnRefinement(int64_t nodes);
  bool grantsRefinement(const Subproblem &node);
  void learnRefinement(double splits);

  const Subproblem whole;
  Buffer inputLower;
  Buffer inputUpper;
  Buffer slots;         ///< For each activation's neuron, its number among the unstable ones.
  int64_t unstable = 0; ///< It and `slots` are set before any node is handed on.

  /// Work that is done now and then, between splits.
  struct Chore {
    double due = 0; ///< In `secondsSplitting`. It is infinite while the work is in progress.
    int round = 0;
  };

  /// Makes it due after that much more splitting.
  void repeat(Chore &chore, double seconds) const;

  // The rest guides the search, and has no bearing on soundness.
  mutable std::mutex mutex; ///< Guards all that follows.
  PseudoCosts pseudoCosts;
  double secondsSplitting = 0;
  Chore attack;
  Chore tightening;
  int tightenings = 0; ///< That have ended.
  /// Its box has gone back to have its inputs split, so its nodes are not needed.
  std::atomic<bool> isGivenBack = false;

private:
  double credit = 0;            ///< In nodes.
  double worthOfRefinement = 1; ///< In splits.
  std::shared_ptr<const LayerBounds> tightest;
};

} // namespace approx::runtime::verify
