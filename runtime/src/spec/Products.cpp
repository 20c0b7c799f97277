// Bounds the sums of a problem's constraints, which may hold products.
#include "spec/Problem.h"

namespace approx::runtime::verify {
namespace {

using vnnlib::Term;

/// Zero times an infinite end is zero: the values themselves are finite.
Interval times(Interval a, Interval b) {
  Interval product{HUGE_VAL, -HUGE_VAL};
  for (const double x : {a.lower, a.upper})
    for (const double y : {b.lower, b.upper}) {
      const bool isZero = x == 0 || y == 0;
      product.lower = std::min(product.lower, isZero ? 0 : multiplyDown(x, y));
      product.upper = std::max(product.upper, isZero ? 0 : multiplyUp(x, y));
    }
  return product;
}

Interval rangeOf(const Problem &problem, vnnlib::Product product, const Box &inputs,
                 const Box &outputs) {
  const bool isSquare = product.left == product.right;
  const Interval left = problem.rangeOf(product.left, inputs, outputs);
  const Interval right = isSquare ? left : problem.rangeOf(product.right, inputs, outputs);
  const auto mayBeUndefined = [&](int32_t factor, Interval range) {
    return problem.property.constraints[factor].readsOutputs() && !std::isfinite(range.lower) &&
           !std::isfinite(range.upper);
  };
  if (mayBeUndefined(product.left, left) || mayBeUndefined(product.right, right))
    return {};
  const Interval size{left.mignitude(), left.magnitude()};
  return isSquare ? times(size, size) : times(left, right);
}

/// With a = m + r and b = n + s, the product a b is n a + m b - m n + r s.
struct Tangent {
  void add(int32_t index, Number factor) {
    const vnnlib::Property &property = problem.property;
    const vnnlib::Constraint &constraint = property.constraints[index];
    constant = constant + factor * constraint.constant;
    for (const auto terms : {property.inputTerms(constraint), property.outputTerms(constraint)})
      for (const Term &term : terms) {
        Number &weight = weights[{term.isOutput, term.index}];
        weight = weight + factor * term.weight;
      }
    for (const Term &term : property.productTerms(constraint))
      add(property.products[term.index], factor * term.weight);
  }

  void add(vnnlib::Product product, Number factor) {
    const Number a = centered(problem.rangeOf(product.left, inputs, outputs));
    const Number b = centered(problem.rangeOf(product.right, inputs, outputs));
    const double reach = multiplyUp(a.error, b.error);
    const bool isSquare = product.left == product.right;
    const Number rest = isSquare ? Number{0.5} * Number{reach, reach} : Number{0, reach};
    constant = constant + factor * (rest - Number{a.value} * Number{b.value});
    add(product.left, factor * Number{isSquare ? 2 * b.value : b.value});
    if (!isSquare)
      add(product.right, factor * Number{a.value});
  }

  const Problem &problem;
  const Box &inputs;
  const Box &outputs;
  Number constant{};
  std::map<std::pair<bool, int32_t>, Number> weights{};
};

} // namespace

Interval Problem::rangeOf(int32_t index, const Box &inputs, const Box &outputs) const {
  const vnnlib::Constraint &constraint = property.constraints[index];
  Interval sum{constraint.constant.low(), constraint.constant.high()};
  for (const Term &term : property.inputTerms(constraint))
    sum = plusTerm(sum, term.weight, inputs.at(term.index));
  for (const Term &term : property.outputTerms(constraint))
    sum = plusTerm(sum, term.weight, outputs.at(term.index));
  for (const Term &term : property.productTerms(constraint))
    sum = plusTerm(sum, term.weight,
                   verify::rangeOf(*this, property.products[term.index], inputs, outputs));
  return sum;
}

LinearSum Problem::relaxProducts(int32_t index, const Box &inputs, const Box &outputs,
                                 std::vector<Term> &storage) const {
  Tangent tangent{*this, inputs, outputs};
  tangent.add(index, Number{1});
  storage.clear();
  double size = std::abs(tangent.constant.value) + tangent.constant.error;
  size_t onInputs = 0;
  for (const auto &[variable, weight] : tangent.weights) {
    storage.push_back({variable.first, variable.second, weight});
    size += std::abs(weight.value) + weight.error;
    onInputs += !variable.first;
  }
  if (!(size <= vnnlib::kLargestNumber))
    return {{0, HUGE_VAL}, {}, {}};
  return {tangent.constant, std::span(storage).first(onInputs),
          std::span(storage).subspan(onInputs)};
}

} // namespace approx::runtime::verify
