#include "spec/Differences.h"

#include "support/Memory.h"

#include <map>

namespace approx::runtime::verify {
namespace {

using vnnlib::Constraint;
using vnnlib::Term;

/// A wider difference gains little from being bounded layer by layer.
constexpr double kMostWidth = 0.25;

/// The bounds of each input that differs become constraints on two inputs, and each of those is a
/// row.
constexpr int64_t kMostDiffering = APPROX_FEW_INPUTS;

/// Puts x + d for each input of the second half. In a bound on a copy it puts x, which keeps it a
/// bound.
vnnlib::Property substituted(const Problem &problem, int32_t half) {
  vnnlib::Property property = problem.property;
  property.terms.clear();
  for (Constraint &constraint : property.constraints) {
    const std::span inputs = problem.property.inputTerms(constraint);
    const std::span outputs = problem.property.outputTerms(constraint);
    const std::span products = problem.property.productTerms(constraint);
    std::map<int32_t, Number> weights;
    for (const Term &term : inputs) {
      const int32_t first = term.index % half;
      weights[first] = weights[first] + term.weight;
      if (term.index >= half && (inputs.size() > 1 || !problem.equalities.tie(first, term.index)))
        weights[term.index] = term.weight;
    }
    constraint.firstTerm = std::ssize(property.terms);
    for (const auto &[index, weight] : weights)
      if (!weight.isZero())
        property.terms.push_back({false, index, weight});
    constraint.inputs = static_cast<int32_t>(std::ssize(property.terms) - constraint.firstTerm);
    for (const std::span rest : {outputs, products})
      property.terms.insert(property.terms.end(), rest.begin(), rest.end());
  }
  return property;
}

} // namespace

int64_t differingInputs(const Problem &problem, int64_t inputs) {
  int64_t count = 0;
  for (int64_t first = 0; first < inputs / 2; ++first)
    count += problem.equalities.tie(first, inputs / 2 + first) ? 0 : 1;
  return count;
}

std::optional<Problem> inDifferences(const Problem &problem, int64_t inputs) {
  const auto half = static_cast<int32_t>(inputs / 2);
  if (problem.property.networks.size() != 2 || differingInputs(problem, inputs) > kMostDiffering)
    return std::nullopt;
  vnnlib::Property property = substituted(problem, half);
  // A copy may follow from several equalities, none of which is a bound on its difference.
  for (int32_t first = 0; first < half; ++first)
    for (const double sign : {1.0, -1.0})
      if (problem.equalities.tie(first, half + first)) {
        property.formula.common.push_back(static_cast<int32_t>(property.constraints.size()));
        property.constraints.push_back({{}, 0, std::ssize(property.terms), 1, 0, false});
        property.terms.push_back({false, half + first, {sign}});
      }
  Allowance allowance(usableMemory(), 0);
  std::optional<Problem> restated(std::in_place, std::move(property), inputs, allowance);
  const std::optional<Box> box =
      restated->regions.empty() ? std::nullopt : boxAround(restated->endsOf(0));
  if (!box)
    return std::nullopt;
  double widest = 0;
  for (int32_t first = 0; first < half; ++first)
    widest = std::max(widest, box->width(first));
  for (int32_t first = 0; first < half; ++first)
    if (!std::isfinite(box->width(half + first)) || box->width(half + first) > kMostWidth * widest)
      return std::nullopt;
  return restated;
}

} // namespace approx::runtime::verify
