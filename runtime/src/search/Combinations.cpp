#include "search/Combinations.h"

#include <utility>

namespace approx::runtime::verify {

void Combinations::writeForm(const Combination &combination, const Box &box, const Box &ranges,
                             std::span<double> form) {
  std::ranges::fill(form, 0);
  for (const auto &[constraint, weight] : combination)
    if (weight > 0)
      for (const vnnlib::Term &term : problem.linearOn(constraint, box, ranges, terms).outputs)
        form[term.index] += weight * term.weight.value;
}

void Combinations::complete(const Combination &combination, const Box &box, const Box &ranges,
                            const Box &outputs, double bound, std::span<const double> slopes,
                            AffineBound &affine) {
  affine.slopes.assign(box.size(), 0);
  std::ranges::copy(slopes, affine.slopes.begin());
  // The program's bound is the top of the affine one.
  affine.constant = 0;
  affine.constant = bound - affine.top(box);
  double size = std::abs(bound);
  for (size_t i = 0; i < box.size(); ++i)
    size += 2 * std::abs(affine.slopes[i]) * box.magnitude(i);

  int64_t steps = 0;
  const auto raise = [&](double amount) {
    affine.constant += amount;
    size += std::abs(amount);
    steps += 2;
  };
  const auto addInputs = [&](double weight, Number constant, std::span<const vnnlib::Term> inputs) {
    raise(weight * (weight < 0 ? constant.low() : constant.high()));
    for (const vnnlib::Term &term : inputs) {
      affine.slopes[term.index] += weight * term.weight.value;
      size += std::abs(weight * term.weight.value) * box.magnitude(term.index);
      raise(std::abs(weight) * term.weight.error * box.magnitude(term.index));
    }
  };
  for (const auto &[index, weight] : combination) {
    if (weight == 0)
      continue;
    const LinearSum sum = problem.linearOn(index, box, ranges, terms);
    addInputs(weight, sum.constant, sum.inputs);
    for (const vnnlib::Term &term : sum.outputs) {
      // How far the coefficient that the program was given can be from the real one.
      const double error =
          weight * (term.weight.error + sumError(4, std::abs(term.weight.value))) + DBL_MIN;
      raise(error * outputs.at(term.index).magnitude());
    }
  }
  // From here on it holds only where the equalities do, and has slopes only on the free inputs.
  for (const auto &[input, constant, inputs] : problem.equalities.definitions)
    addInputs(std::exchange(affine.slopes[input], 0), constant, inputs);
  affine.allowForRounding(size, steps);
}

Combination Combinations::mix(std::span<const Combination *const> combinations,
                              std::span<const double> weights) {
  weighted.clear();
  for (size_t k = 0; k < combinations.size(); ++k)
    for (const auto &[constraint, weight] : *combinations[k]) {
      if (!(weight * weights[k] > 0))
        continue;
      const auto same = std::ranges::find(weighted, constraint, &Weighted::constraint);
      Weighted &entry =
          same == weighted.end() ? weighted.emplace_back(Weighted{constraint, 0}) : *same;
      entry.weight += weight * weights[k];
    }
  std::ranges::sort(weighted, std::greater(), [&](const Weighted &entry) {
    return entry.weight / problem.scaleOf(entry.constraint);
  });
  Combination combination{};
  std::copy_n(weighted.begin(), std::min(weighted.size(), combination.size()), combination.begin());
  return combination;
}

} // namespace approx::runtime::verify
