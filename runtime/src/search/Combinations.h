// A combination of constraints as a row for a program, and that row's bound as an affine one.
#pragma once

#include "search/OpenCase.h"

namespace approx::runtime::verify {

/// `ranges` hold the outputs over the box. Only products read them, and a form and its bound must
/// be given the same.
class Combinations {
public:
  explicit Combinations(const Problem &problem) : problem(problem) {}

  /// Its coefficients on the outputs.
  void writeForm(const Combination &combination, const Box &box, const Box &ranges,
                 std::span<double> form);

  /// Adds all else to a program's bound on that form, and to its slopes if it gave any. `outputs`
  /// hold too, and may be tighter.
  void complete(const Combination &combination, const Box &box, const Box &ranges,
                const Box &outputs, double bound, std::span<const double> slopes,
                AffineBound &affine);

  /// The heaviest constraints of a weighted sum of combinations.
  Combination mix(std::span<const Combination *const> combinations,
                  std::span<const double> weights);

private:
  const Problem &problem;
  std::vector<vnnlib::Term> terms;
  std::vector<Weighted> weighted;
};

} // namespace approx::runtime::verify
