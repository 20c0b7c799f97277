#include "spec/Problem.h"

#include <algorithm>
#include <unordered_map>

namespace approx::runtime::verify {
namespace {

using vnnlib::Constraint;

using vnnlib::Term;

/// Keeps the rows of one box, and the time between two looks at the clock, small.
constexpr size_t kMostCasesInRegion = 256;

/// Its product with any weight is far from overflow.
constexpr double kLargestEnd = 1e150;

template <typename... Parts>
void appendBytes(std::string &key, const Parts &...parts) {
  (key.append(reinterpret_cast<const char *>(&parts), sizeof parts), ...);
}

/// The same for constraints whose sums, times `sign`, have the same numbers.
std::string keyOf(const vnnlib::Property &property, const Constraint &constraint, double sign) {
  std::string key;
  const auto add = [&](int32_t index, Number number) {
    appendBytes(key, index, sign * number.value + 0, number.error);
  };
  appendBytes(key, constraint.inputs, constraint.outputs, constraint.isStrict);
  add(constraint.places, constraint.constant);
  for (const auto terms : {property.inputTerms(constraint), property.outputTerms(constraint),
                           property.productTerms(constraint)})
    for (const Term &term : terms)
      add(term.index, term.weight);
  return key;
}

/// Gives constraints that say the same the same index. A disjunction keeps its own.
class Interner {
public:
  explicit Interner(const vnnlib::Property &property)
      : property(property), known(property.constraints.size(), -1) {}

  int32_t operator()(int32_t index) {
    if (index < 0)
      return index;
    if (known[index] < 0)
      known[index] =
          first.try_emplace(keyOf(property, property.constraints[index], 1), index).first->second;
    return known[index];
  }

private:
  const vnnlib::Property &property;
  std::vector<int32_t> known;
  std::unordered_map<std::string, int32_t> first;
};

/// What `term + rest >= 0` says about the term's input.
std::optional<Bound> solve(const Term &term, Number rest, bool isStrict) {
  if (term.weight.mayBeZero())
    return std::nullopt;
  const bool isUpper = term.weight.value < 0;
  const Number least = -rest / (isUpper ? -term.weight : term.weight);
  if (!(std::abs(least.value) + least.error <= 2 * vnnlib::kLargestNumber))
    return std::nullopt;
  const auto inside = [&](double end) { return isStrict ? stepUp(end) : end; };
  return Bound{2 * term.index + isUpper,
               {least.low(), inside(least.high()), inside(least.value), isStrict}};
}

/// Not below the term's product with any value from `lower` to `upper`.
double termCeiling(Number weight, double lower, double upper) {
  const double end = weight.value > 0 ? upper : lower;
  const double size = weight.error > 0 ? std::max(std::abs(lower), std::abs(upper)) : 0;
  const bool isInRange = std::abs(end) <= kLargestEnd && size <= kLargestEnd;
  if (!isInRange)
    return HUGE_VAL;
  return addUp(multiplyUp(weight.value, end), multiplyUp(weight.error, size));
}

/// What a constraint on several inputs says about one of them, given the ends of the others.
std::optional<Bound> solveAmong(std::span<const Term> terms, const Term &term, Number constant,
                                const Ends &ends) {
  double rest = constant.high();
  for (const Term &other : terms)
    if (&other != &term)
      rest = addUp(rest, termCeiling(other.weight, ends[2 * size_t(other.index)].outer,
                                     -ends[2 * size_t(other.index) + 1].outer));
  return std::isfinite(rest) ? solve(term, {rest}, false) : std::nullopt;
}

void sortUnique(vnnlib::Conjunction &constraints) {
  std::ranges::sort(constraints);
  constraints.erase(std::ranges::unique(constraints).begin(), constraints.end());
}

} // namespace

int64_t Box::varying() const {
  int64_t count = 0;
  for (size_t i = 0; i < size(); ++i)
    count += varies(i);
  return count;
}

std::vector<double> Box::middle() const {
  std::vector<double> point(size());
  for (size_t i = 0; i < size(); ++i)
    point[i] = middle(i);
  return point;
}

bool Box::isBounded() const {
  for (size_t i = 0; i < size(); ++i)
    if (!std::isfinite(width(i)))
      return false;
  return true;
}

void Box::widenTo(const Box &other) {
  for (size_t i = 0; i < size(); ++i) {
    lower[i] = std::min(lower[i], other.lower[i]);
    upper[i] = std::max(upper[i], other.upper[i]);
  }
}

Interval plusTerm(Interval sum, Number weight, Interval x) {
  return {0 - addUp(-sum.lower, termCeiling(-weight, x.lower, x.upper)),
          addUp(sum.upper, termCeiling(weight, x.lower, x.upper))};
}

void End::tighten(const End &other) {
  if (other.outer >= outer)
    isOpen = other.isOpen || (isOpen && other.outer == outer);
  outer = std::max(outer, other.outer);
  inner = std::max(inner, other.inner);
  written = std::max(written, other.written);
}

std::optional<Box> boxAround(const Ends &ends) {
  Box box;
  for (size_t place = 0; place < ends.size(); place += 2) {
    const double lower = box.lower.emplace_back(ends[place].outer);
    const double upper = box.upper.emplace_back(0 - ends[place + 1].outer);
    if (lower > upper || (lower == upper && (ends[place].isOpen || ends[place + 1].isOpen)))
      return std::nullopt;
  }
  return box;
}

Problem::Problem(vnnlib::Property parsed, int64_t inputs, Allowance &allowance)
    : property(std::move(parsed)), common(2 * inputs) {
  for (const Constraint &constraint : property.constraints) {
    double size = 0;
    for (const auto terms : {property.inputTerms(constraint), property.outputTerms(constraint),
                             property.productTerms(constraint)})
      for (const Term &term : terms)
        size += std::abs(term.weight.value);
    hasOutputFactors |= constraint.hasOutputFactor;
    scales.push_back(size > 0 ? std::clamp(1 / size, 1e-50, 1e50) : 1);
  }
  Interner intern(property);
  for (const int32_t constraint : property.formula.common)
    if (const std::optional<Bound> bound = boundIn(constraint))
      common[bound->place].tighten(bound->end);
    else
      shared.push_back(intern(constraint));
  sortUnique(shared);
  solveEqualities(allowance);
  for (const int32_t constraint : property.formula.common)
    if (const auto bound = solved.empty() ? std::nullopt : boundIn(constraint);
        bound && !boxSuffices(*bound))
      shared.push_back(constraint);
  for (int32_t place = 0; place < std::ssize(common); ++place)
    if (std::isinf(common[place].outer))
      openEnds.push_back(place);

  std::unordered_map<std::string, size_t> regionWith;
  for (const vnnlib::Conjunction &constraints : property.formula.cases) {
    const auto id = static_cast<int32_t>(cases.size());
    InputRegion region{{}, {id}};
    vnnlib::Conjunction &rest = cases.emplace_back();
    for (const int32_t constraint : constraints) {
      const std::optional<Bound> bound = boundIn(constraint);
      if (bound)
        region.bounds.push_back(*bound);
      if (!bound || !boxSuffices(*bound))
        rest.push_back(intern(constraint));
    }
    sortUnique(rest);
    if (hasOpenEnd(region))
      boundOpenEnds(region, id);
    std::string key;
    for (const auto &[place, end] : region.bounds)
      appendBytes(key, place, end.outer, end.inner, end.written, end.isOpen);
    const auto [found, isNew] = regionWith.try_emplace(std::move(key), regions.size());
    allowance.spend(int64_t{64} * (1 + std::ssize(rest) / 8));
    if (!isNew && regions[found->second].cases.size() < kMostCasesInRegion) {
      regions[found->second].cases.push_back(id);
      continue;
    }
    allowance.spend(3 * (sizeof(InputRegion) + region.bounds.size() * sizeof(Bound)));
    found->second = regions.size();
    regions.push_back(std::move(region));
  }
  countRows();
}

void Problem::solveEqualities(Allowance &allowance) {
  std::unordered_map<std::string, int32_t> unpaired;
  for (const int32_t index : shared) {
    if (index < 0)
      continue;
    const Constraint &constraint = property.constraints[index];
    if (constraint.isStrict || constraint.outputs > 0 || constraint.products > 0)
      continue;
    const auto opposite = unpaired.find(keyOf(property, constraint, -1));
    if (opposite == unpaired.end())
      unpaired.emplace(keyOf(property, constraint, 1), index);
    else if (equalities.add(constraint.constant, property.inputTerms(constraint), allowance))
      solved.insert(solved.end(), {opposite->second, index});
  }
  vnnlib::Conjunction sorted = solved;
  sortUnique(sorted);
  std::erase_if(shared, [&](int32_t index) { return std::ranges::binary_search(sorted, index); });
}

// A disjunction counts as one row, for the alternative that the search takes.
void Problem::countRows() {
  for (const InputRegion &region : regions) {
    vnnlib::Conjunction constraints;
    int64_t combinations = 0;
    for (const int32_t id : region.cases) {
      constraints.insert(constraints.end(), cases[id].begin(), cases[id].end());
      combinations += shared.size() + cases[id].size() > 1;
    }
    sortUnique(constraints);
    mostRows = std::max(mostRows, std::ssize(shared) + std::ssize(constraints) + combinations);
  }
}

std::optional<Bound> Problem::boundIn(int32_t index) const {
  if (index < 0)
    return std::nullopt;
  const Constraint &constraint = property.constraints[index];
  if (constraint.inputs != 1 || constraint.outputs != 0 || constraint.products != 0)
    return std::nullopt;
  std::optional<Bound> bound =
      solve(property.inputTerms(constraint).front(), constraint.constant, constraint.isStrict);
  // Ends that an assertion's rounding blurs fix no input, whose nearest value would be a witness.
  if (bound && !property.variables.empty() && property.variables.front().format)
    bound->end.written = bound->end.inner;
  return bound;
}

bool Problem::hasOpenEnd(const InputRegion &region) const {
  std::vector<int32_t> places(region.bounds.size());
  std::ranges::transform(region.bounds, places.begin(), &Bound::place);
  std::ranges::sort(places);
  return !std::ranges::includes(places, openEnds);
}

void Problem::boundOpenEnds(InputRegion &region, int32_t id) const {
  constexpr int kMostPasses = 8;
  constexpr int32_t kMostTerms = 1024;
  Ends ends = common;
  for (const Bound &bound : region.bounds)
    ends[bound.place].tighten(bound.end);
  const Ends given = ends;
  const auto propagate = [&](int32_t index) {
    const Constraint &constraint = property.constraints[index];
    if (constraint.outputs > 0 || constraint.products > 0 || constraint.inputs > kMostTerms)
      return;
    const std::span terms = property.inputTerms(constraint);
    for (const Term &term : terms) {
      if (std::isfinite(given[2 * size_t(term.index) + (term.weight.value < 0)].outer))
        continue;
      if (const std::optional<Bound> bound = solveAmong(terms, term, constraint.constant, ends);
          bound && bound->end.outer > ends[bound->place].outer)
        ends[bound->place].tighten(region.bounds.emplace_back(*bound).end);
    }
  };
  for (int pass = 0; pass < kMostPasses && hasOpenEnd(region); ++pass) {
    forEachConstraint(id, propagate);
    std::ranges::for_each(solved, propagate);
  }
}

Ends Problem::endsOf(int32_t region) const {
  Ends ends = common;
  for (const Bound &bound : regions[region].bounds)
    ends[bound.place].tighten(bound.end);
  return ends;
}

int64_t Problem::freeInputs(const Box &box) const {
  int64_t count = 0;
  for (size_t i = 0; i < box.size(); ++i)
    count += isFree(box, i);
  return count;
}

std::vector<double> Problem::middleOf(const Box &box) const {
  std::vector<double> point = box.middle();
  equalities.complete(point);
  return point;
}

} // namespace approx::runtime::verify
