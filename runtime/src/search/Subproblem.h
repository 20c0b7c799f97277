// A piece of the search: a box of inputs, and the cases that may still hold somewhere in it. Or
// a node: one case, in the part of a root's box where some neurons keep to ranges.
#pragma once

#include "search/Node.h"
#include "spec/Query.h"

namespace approx::runtime::verify {

enum class Step {
  Bound,
  SplitNeuron,
  Refine,
  Solve,   ///< A node that has taken alternatives gets its linear program.
  Stalled, ///< Nothing more can be done for it, so it stays open.
  // These are done on a copy, which is no part of the proof.
  Attack,
  Tighten ///< The hidden bounds of its root.
};

/// In units of 2^-62, so that sums are exact.
using Mass = int64_t;

/// How much probability an event is proved to hold with, and to fail with.
struct OpenEvent {
  int32_t event;
  Mass holds, fails;
};

/// What a box has in place of cases, when the search is for probabilities.
struct Weighing {
  std::vector<OpenEvent> events;
  std::vector<int8_t> truths;  ///< An approx_truth for each atom.
  std::vector<double> leaning; ///< For each axis, what halving it may gain beside its effect.
  double blur = HUGE_VAL;      ///< About how far outputs change across what is undecided.
};

struct Subproblem {
  int32_t region = 0;
  Box box;
  std::vector<OpenCase> cases;
  Node node; ///< If it has a root, there is no box and there are no cases.
  Weighing weighing;
  Step step = Step::Bound;
  int round = 0; ///< How often it has had this step.
  int depth = 0;

  // The rest guides the search, and has no bearing on soundness. Children inherit it.
  double priority = 0;      ///< How near to a witness a point in it came.
  double excess = HUGE_VAL; ///< How far from refuted it, or else its parent, was found to be.
  double share = 1;         ///< Of its input region, before `depth` halvings.
  bool isNew = true;        ///< No bound has left it or its parent open.
  bool needsF64 = false;
  double rounding = 0;        ///< About what float32 adds to a bound.
  std::vector<double> effect; ///< How much each input loosens the bound, for each unit of width.
  int effectDepth = 0;        ///< Where that was measured.

  /// Where halving last took a good share off the excess.
  struct Progress {
    int depth = 0;
    double excess = HUGE_VAL;
    bool isUndefined = false; ///< Splitting neurons has not bounded it.
  } progress;

  bool isCopy() const { return step >= Step::Attack; }

  /// False once it has been refuted, or moved from.
  bool isOpen() const { return !cases.empty() || node.root; }

  int64_t bytes() const {
    constexpr size_t kHeapOverhead = 96;
    size_t words = node.words() + 3 * weighing.events.capacity() + weighing.truths.size() / 8 +
                   weighing.leaning.size();
    for (const OpenCase &open : cases)
      words += open.affine.slopes.capacity() + open.chosen.capacity() + open.pending.capacity();
    return static_cast<int64_t>(2 * sizeof(Subproblem) + kHeapOverhead +
                                2 * box.size() * sizeof(double) +
                                cases.capacity() * sizeof(OpenCase) + words * sizeof(double) +
                                effect.size() * sizeof(double));
  }
};

} // namespace approx::runtime::verify
