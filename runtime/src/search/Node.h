// What a subproblem holds once it is split at neurons.
#pragma once

#include "search/OpenCase.h"

#include <cmath>
#include <memory>

namespace approx::runtime::verify {

class Root;

/// What a node must show to be negative, since its case cannot hold otherwise.
struct Goal {
  OpenCase open;            ///< Its combination is the one that is bounded.
  std::vector<double> form; ///< That combination's coefficients on the outputs.
  double rest = 0;          ///< Not below all else in it, anywhere in the root's box.
  /// Whether it is one constraint on the outputs alone, so that the form says everything.
  bool isPlain = false;

  int tightenings = 0; ///< That its root had had when its first node was bounded.
  /// Its proof has begun again, so its nodes are not needed. The root's mutex guards it.
  mutable bool isReplaced = false;
};

/// Keeps one of the root's unstable neurons on one side of a point.
struct Split {
  int32_t neuron;
  bool isAbove;
  double point;
};

/// A split that may pay.
struct Candidate {
  int32_t neuron;
  double point;
  double cost; ///< About what the neuron's relaxation adds to the bound.
  double jump; ///< As the program gives it: 0, or its layer's number with the sign of the point's
               ///< side.

  /// The part that does not get a jump ends one float short of it.
  Split sideOf(bool isAbove) const {
    const bool isOpen = isAbove ? jump < 0 : jump > 0;
    return {neuron, isAbove,
            isOpen ? std::nextafter(point, isAbove ? HUGE_VAL : -HUGE_VAL) : point};
  }
};

struct Node {
  std::shared_ptr<Root> root; ///< Null in a subproblem of any other kind.
  std::shared_ptr<const Goal> goal;
  std::vector<Split> splits;
  /// Null, or for each unstable neuron a range that its first `refinedSplits` splits imply.
  std::shared_ptr<const Box> ranges;
  size_t refinedSplits = 0;
  double fallPerSplit = 0; ///< Of the excess, lately.
  /// Where beta-CROWN left off: all the slopes, then the multipliers, then their rates.
  std::shared_ptr<const std::vector<float>> duals;
  double pace = 0.5;    ///< Scales their steps. It falls when those have made a bound worse.
  double totalCost = 0; ///< Of all that could be candidates.
  int nearMisses = 0;   ///< How many of its ancestors' bounds were within float32's rounding of 0.
  std::vector<Candidate> candidates; ///< The best first.
  bool beginsWithJumps = false;      ///< Nothing before its candidates can be split.
  size_t wordsOfRoot = 0;            ///< Its first nodes share the count of a root's memory.

  size_t words() const {
    return wordsOfRoot + 2 * splits.capacity() + 4 * candidates.capacity() +
           (duals ? duals->size() / 2 : 0) + (ranges ? 2 * ranges->size() : 0);
  }
};

} // namespace approx::runtime::verify
