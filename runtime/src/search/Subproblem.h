// A piece of the search: a box of inputs, and the cases that may still hold somewhere in it.
#pragma once

#include "search/AffineBound.h"

#include <array>

namespace approx::runtime::verify {

struct Weighted {
  int32_t constraint = 0;
  double weight = 0; ///< Not negative.
};

/// A weighted sum of constraints, which is at least zero wherever they all hold. Bounding it as one
/// row is tighter than adding their bounds, since terms cancel before they are relaxed.
using Combination = std::array<Weighted, 4>;

struct OpenCase {
  int32_t id;
  Combination combination{}; ///< The one that came nearest to refuting it.
  /// Above that combination in a larger box, or infinite. A later affine bound is often loose on
  /// the other side of some kink, and then the two together are tight.
  AffineBound affine{};

  /// The constraints of the alternatives that it has taken, and what is left of its disjunctions.
  /// Bounds leave those out.
  vnnlib::Conjunction chosen{};
  std::vector<vnnlib::Disjunction> pending{};
  bool isConsistent = false; ///< No exact contradiction was found between its constraints.

  template <typename Visit>
  void forEachConstraint(const Problem &problem, const Visit &visit) const {
    problem.forEachConstraint(id, visit);
    std::ranges::for_each(chosen, visit);
  }

  /// Unlike an affine bound, this can be exact: it shows that a ReLU is never below zero.
  bool isFalseOn(const Problem &problem, const Box &inputs, const Box &outputs) const {
    bool isFalse = false;
    forEachConstraint(problem,
                      [&](int32_t index) { isFalse |= problem.isFalseOn(index, inputs, outputs); });
    return isFalse;
  }
};

enum class Step {
  Bound,
  Tune,  ///< Bound with alpha-CROWN.
  Attack ///< Such a subproblem is a copy, and no part of the proof.
};

struct Subproblem {
  int32_t region = 0;
  Box box;
  std::vector<OpenCase> cases;
  Step step = Step::Bound;
  int round = 0; ///< How often it has had this step.
  int depth = 0;

  // The rest guides the search, and has no bearing on soundness. Children inherit it.
  double priority = 0;      ///< How near to a witness a point in it came.
  double firstExcess = NAN; ///< How far from refuted its input region was.
  bool needsF64 = false;
  double rounding = 0;        ///< About what float32 adds to a bound.
  std::vector<double> effect; ///< How much each input loosens the bound, for each unit of width.
  int effectDepth = 0;        ///< Where that was measured.

  int64_t bytes() const {
    constexpr size_t kHeapOverhead = 96;
    size_t words = 0;
    for (const OpenCase &open : cases)
      words += open.affine.slopes.capacity() + open.chosen.capacity() + open.pending.capacity();
    return static_cast<int64_t>(2 * sizeof(Subproblem) + kHeapOverhead +
                                2 * box.size() * sizeof(double) +
                                cases.capacity() * sizeof(OpenCase) + words * sizeof(double) +
                                effect.size() * sizeof(double));
  }
};

} // namespace approx::runtime::verify
