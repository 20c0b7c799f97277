#include "search/Relaxer.h"

#include "spec/Region.h"

#include <utility>

namespace approx::runtime::verify {

void Relaxer::addBox(const Box &box, bool needsF64) {
  Item &item = queries.size() < items.size() ? items[queries.size()] : items.emplace_back();
  item.box = &box;
  item.combinations.clear();
  item.region = regionBetween(box.lower, box.upper);
  if (!box.isBounded()) {
    item.centered = box;
    for (size_t i = 0; i < box.size(); ++i) {
      const Number around = std::isfinite(box.width(i)) ? centered(box.at(i)) : Number{0, HUGE_VAL};
      item.centered.lower[i] = around.value;
      item.centered.upper[i] = around.error;
    }
    item.region = regionBetween(item.centered.lower, item.centered.upper);
    std::swap(item.region.lower, item.region.center);
    std::swap(item.region.upper, item.region.eps);
  }
  Query &query = *queries.emplace_back(&item.query);
  query.region = &item.region;
  query.objective = &item.objective;
  query.rows.clear();
  query.onlyLower = true;
  query.precision = needsF64 || plan.precision == APPROX_PRECISION_F64 ? APPROX_PRECISION_F64
                                                                       : APPROX_PRECISION_F32;
}

int32_t Relaxer::addRow(const Combination &combination) {
  Item &item = items[queries.size() - 1];
  item.query.rows.push_back(std::ssize(item.combinations));
  item.combinations.push_back(combination);
  return static_cast<int32_t>(item.combinations.size() - 1);
}

void Relaxer::run(approx_method method, int steps) {
  if (problem.hasOutputFactors) {
    const int64_t size = plan.verifier.module.output_size;
    for (size_t slot = 0; slot < queries.size(); ++slot)
      items[slot].outputRanges = {std::vector(size, -HUGE_VAL), std::vector(size, HUGE_VAL)};
    runRows(method, steps);
    for (size_t slot = 0; slot < queries.size(); ++slot)
      items[slot].outputRanges = outputs(slot);
  }
  runRows(method, steps);
}

void Relaxer::runRows(approx_method method, int steps) {
  const int64_t outputs = plan.verifier.module.output_size;
  for (size_t slot = 0; slot < queries.size(); ++slot) {
    Item &item = items[slot];
    // A query bounds rows from below, so it is given their negatives.
    item.coefficients.assign(item.combinations.size() * outputs, 0);
    for (size_t row = 0; row < item.combinations.size(); ++row)
      for (const auto &[constraint, weight] : item.combinations[row])
        if (weight > 0)
          for (const vnnlib::Term &term :
               problem.linearOn(constraint, *item.box, item.outputRanges, terms).outputs)
            item.coefficients[row * outputs + term.index] -= weight * term.weight.value;
    item.objective = {item.coefficients.data(), APPROX_FLOAT64, std::ssize(item.combinations),
                      outputs, 0};
    item.query.begin(outputs);
  }
  bounder.run(method, queries, steps);
}

const Box &Relaxer::outputs(size_t slot) {
  lastOutputs.lower = query(slot).outputLower;
  lastOutputs.upper = query(slot).outputUpper;
  return lastOutputs;
}

std::span<const AffineBound> Relaxer::affineBounds(size_t slot) {
  const Item &item = items[slot];
  lastAffineBounds.resize(std::max(lastAffineBounds.size(), item.combinations.size()));
  for (size_t row = 0; row < item.combinations.size(); ++row)
    fillAffineBound(item, row, lastAffineBounds[row]);
  return std::span(lastAffineBounds).first(item.combinations.size());
}

void Relaxer::fillAffineBound(const Item &item, size_t row, AffineBound &affine) {
  const Box &box = *item.box;
  const Query &query = item.query;
  const vnnlib::Property &property = problem.property;
  const auto outputsIn = [&](const Weighted &entry) {
    return entry.weight > 0 && property.constraints[entry.constraint].readsOutputs();
  };
  const bool readsOutputs = std::ranges::any_of(item.combinations[row], outputsIn);
  affine.slopes.assign(box.size(), 0);
  if (readsOutputs && !query.slopes.empty())
    std::ranges::copy(std::span(query.slopes).subspan(row * box.size(), box.size()),
                      affine.slopes.begin());
  // The program's bound is the top of the affine one.
  const double bound = readsOutputs ? -query.lower[row] : 0;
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
  for (const auto &[index, weight] : item.combinations[row]) {
    if (weight == 0)
      continue;
    const LinearSum sum = problem.linearOn(index, box, item.outputRanges, terms);
    addInputs(weight, sum.constant, sum.inputs);
    for (const vnnlib::Term &term : sum.outputs) {
      // How far the coefficient that the program was given can be from the real one.
      const double error =
          weight * (term.weight.error + sumError(4, std::abs(term.weight.value))) + DBL_MIN;
      raise(error * std::max(-query.outputLower[term.index], query.outputUpper[term.index]));
    }
  }
  // From here on it holds only where the equalities do, and has slopes only on the free inputs.
  for (const auto &[input, constant, inputs] : problem.equalities.definitions)
    addInputs(std::exchange(affine.slopes[input], 0), constant, inputs);
  affine.allowForRounding(size, steps);
}

} // namespace approx::runtime::verify
