#include "spec/Equalities.h"

#include "spec/Problem.h"

#include <ranges>
#include <utility>

namespace approx::runtime::verify {
namespace {

using vnnlib::Term;

Interval rangeOf(Number constant, std::span<const Term> terms, const Box &box) {
  Interval sum{constant.low(), constant.high()};
  for (const Term &term : terms)
    sum = plusTerm(sum, term.weight, box.at(term.index));
  return sum;
}

bool cut(Box &box, size_t input, Interval range) {
  if (range.lower > box.upper[input] || range.upper < box.lower[input])
    return false;
  raiseTo(box.lower[input], range.lower);
  cutTo(box.upper[input], range.upper);
  return true;
}

bool isModest(Number number) {
  return std::abs(number.value) + number.error <= vnnlib::kLargestNumber;
}

} // namespace

bool Equalities::add(Number constant, std::span<const Term> terms, Allowance &allowance) {
  constexpr int64_t kMostWork = 1 << 20;
  constexpr double kLeastPivot = 1e-3; // As a share of the largest weight.
  // Defined inputs come first, in the order of their definitions.
  std::map<std::pair<int32_t, int32_t>, Number> sum;
  const auto weightOf = [&](int32_t input) -> Number & {
    ++work;
    return sum[{defines(input) ? places[input] : INT32_MAX, input}];
  };
  for (const Term &term : terms)
    weightOf(term.index) = term.weight;
  while (!sum.empty() && sum.begin()->first.first != INT32_MAX && work <= kMostWork) {
    const Definition &known = definitions[sum.begin()->first.first];
    const Number factor = sum.extract(sum.begin()).mapped();
    constant = constant + factor * known.constant;
    for (const Term &term : known.terms) {
      Number &weight = weightOf(term.index);
      weight = weight + factor * term.weight;
    }
  }
  double largest = 0;
  for (const auto &[key, weight] : sum)
    largest = std::max(largest, std::abs(weight.value));
  // Dividing by a small weight is likelier to be exact, as a witness needs.
  Term pivot{false, -1, {HUGE_VAL}};
  for (const auto &[key, weight] : sum)
    if (const double size = std::abs(weight.value); size >= kLeastPivot * largest &&
                                                    size * kLeastPivot > weight.error &&
                                                    size <= std::abs(pivot.weight.value))
      pivot = {false, key.second, weight};
  if (pivot.index < 0 || work > kMostWork)
    return false;
  Definition definition{pivot.index, -constant / pivot.weight, {}};
  for (const auto &[key, weight] : sum)
    if (key.second != pivot.index && !weight.isZero())
      definition.terms.push_back({false, key.second, -weight / pivot.weight});
  if (!isModest(definition.constant) ||
      !std::ranges::all_of(definition.terms, isModest, &Term::weight))
    return false;
  allowance.spend(2 * (sizeof(Definition) + sum.size() * sizeof(Term)));
  places.resize(std::max<size_t>(places.size(), pivot.index + 1), -1);
  places[pivot.index] = static_cast<int32_t>(definitions.size());
  definitions.push_back(std::move(definition));
  return true;
}

bool Equalities::tie(size_t first, size_t second) const {
  const auto copies = [&](size_t input, size_t source) {
    if (!defines(input))
      return false;
    const auto &[_, constant, terms] = definitions[places[input]];
    return constant.isZero() && terms.size() == 1 && std::cmp_equal(terms[0].index, source) &&
           terms[0].weight.value == 1 && terms[0].weight.error == 0;
  };
  return copies(first, second) || copies(second, first);
}

void Equalities::complete(std::span<double> point) const {
  for (const auto &[input, constant, terms] : std::views::reverse(definitions)) {
    point[input] = constant.value;
    for (const Term &term : terms)
      point[input] += term.weight.value * point[term.index];
  }
}

void Equalities::enclose(Box &box) const {
  for (const auto &[input, constant, terms] : std::views::reverse(definitions)) {
    const Interval range = rangeOf(constant, terms, box);
    box.lower[input] = range.lower;
    box.upper[input] = range.upper;
  }
}

bool Equalities::narrow(Box &box) const {
  for (const auto &[input, constant, terms] : definitions) {
    if (terms.size() != 1 || terms[0].weight.mayBeZero())
      continue;
    const Term inverse{false, input, Number{1} / terms[0].weight};
    const Number offset = -constant / terms[0].weight;
    if (isModest(inverse.weight) && isModest(offset) &&
        !cut(box, terms[0].index, rangeOf(offset, {&inverse, 1}, box)))
      return false;
  }
  return std::ranges::all_of(std::views::reverse(definitions), [&](const Definition &known) {
    return cut(box, known.input, rangeOf(known.constant, known.terms, box));
  });
}

} // namespace approx::runtime::verify
