// A case of the property that has not been refuted.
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

inline bool readsOutputs(const Problem &problem, const Combination &combination) {
  return std::ranges::any_of(combination, [&](const Weighted &entry) {
    return entry.weight > 0 && problem.property.constraints[entry.constraint].readsOutputs();
  });
}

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

} // namespace approx::runtime::verify
