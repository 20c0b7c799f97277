#include "search/Contradiction.h"

#include <numeric>

namespace approx::runtime::verify {
namespace {

/// A kind of term (input, output or product), and its index.
using Variable = std::pair<int, int32_t>;
constexpr int kInput = 0;
/// It sorts after all others.
constexpr Variable kConstant{3, 0};

/// A constraint whose numbers have no error. No variable has a weight of zero.
struct Row {
  std::map<Variable, double> weights;
  bool isStrict;

  double weightOf(Variable variable) const {
    const auto found = weights.find(variable);
    return found == weights.end() ? 0 : found->second;
  }
};

/// Decimals become whole numbers. Nothing if they have too many digits.
std::optional<Row> exactRow(const vnnlib::Property &property, int32_t index) {
  const vnnlib::Constraint &constraint = property.constraints[index];
  std::vector<std::pair<Variable, Number>> numbers{{kConstant, constraint.constant}};
  int kind = kInput;
  for (const auto terms : {property.inputTerms(constraint), property.outputTerms(constraint),
                           property.productTerms(constraint)}) {
    for (const vnnlib::Term &term : terms)
      numbers.push_back({{kind, term.index}, term.weight});
    ++kind;
  }
  const bool isRounded =
      std::ranges::any_of(numbers, [](const auto &entry) { return entry.second.error != 0; });
  if (isRounded && constraint.places >= vnnlib::kUnknownPlaces)
    return std::nullopt;
  Number scale{1};
  for (int place = 0; isRounded && place < constraint.places; ++place)
    scale = scale * Number{10};
  Row row{{}, constraint.isStrict};
  for (const auto &[variable, number] : numbers) {
    const Number scaled = number * scale;
    if (!(scaled.error < 0.25))
      return std::nullopt;
    if (const double weight = isRounded ? std::round(scaled.value) : scaled.value; weight != 0)
      row.weights[variable] = weight;
  }
  return row;
}

/// The sum in which a variable cancels, whose weight is positive in `rising` and negative in
/// `falling`. Nothing if that would round.
std::optional<Row> cancel(Variable variable, const Row &rising, const Row &falling) {
  double up = rising.weightOf(variable);
  double down = -falling.weightOf(variable);
  const auto isWhole = [](double x) { return x < 0x1p53 && x == std::floor(x); };
  if (isWhole(up) && isWhole(down)) {
    const auto shared =
        static_cast<double>(std::gcd(static_cast<int64_t>(up), static_cast<int64_t>(down)));
    up /= shared;
    down /= shared;
  }
  Row sum{{}, rising.isStrict || falling.isStrict};
  for (const Row *row : {&rising, &falling})
    for (const auto &[other, unused] : row->weights) {
      const Number weight = Number{down} * Number{rising.weightOf(other)} +
                            Number{up} * Number{falling.weightOf(other)};
      if (weight.error != 0 || !(std::abs(weight.value) <= vnnlib::kLargestNumber))
        return std::nullopt;
      if (weight.value != 0)
        sum.weights[other] = weight.value;
    }
  return sum;
}

/// Fourier-Motzkin elimination. Leaving a row out can only hide a contradiction.
bool isInfeasible(std::vector<Row> rows) {
  int64_t workLeft = 1 << 16;
  while (!rows.empty() && workLeft > 0) {
    Variable first = kConstant;
    for (const Row &row : rows) {
      const Variable leading = row.weights.empty() ? kConstant : row.weights.begin()->first;
      const double constant = row.weightOf(kConstant);
      if (leading == kConstant && (constant < 0 || (constant == 0 && row.isStrict)))
        return true;
      first = std::min(first, leading);
    }
    if (first == kConstant)
      break;
    workLeft -= std::ssize(rows);
    std::vector<Row> rest;
    std::vector<Row> rising;
    std::vector<Row> falling;
    for (Row &row : rows) {
      const double weight = row.weightOf(first);
      (weight > 0 ? rising : weight < 0 ? falling : rest).push_back(std::move(row));
    }
    for (const Row &up : rising)
      for (size_t k = 0; k < falling.size() && workLeft > 0; ++k) {
        workLeft -= std::ssize(up.weights) + std::ssize(falling[k].weights);
        if (std::optional<Row> sum = cancel(first, up, falling[k]))
          rest.push_back(std::move(*sum));
      }
    rows = std::move(rest);
  }
  return false;
}

} // namespace

bool contradictsItself(const Problem &problem, const OpenCase &open, const Box &box) {
  bool hasStrict = false;
  open.forEachConstraint(
      problem, [&](int32_t index) { hasStrict |= problem.property.constraints[index].isStrict; });
  if (!hasStrict && box.isBounded())
    return false;
  std::vector<Row> rows;
  const auto add = [&](int32_t index) {
    if (std::optional<Row> row = exactRow(problem.property, index))
      rows.push_back(std::move(*row));
  };
  open.forEachConstraint(problem, add);
  std::ranges::for_each(problem.solved, add);
  std::map<int32_t, Interval> ends;
  for (const Row &row : rows)
    for (const auto &[variable, weight] : row.weights)
      if (variable.first == kInput)
        ends[variable.second] = box.at(variable.second);
  for (const auto &[input, range] : ends)
    for (const auto &[sign, constant] :
         {std::pair(1.0, -range.lower), std::pair(-1.0, range.upper)})
      if (std::abs(constant) <= vnnlib::kLargestNumber)
        rows.push_back({{{Variable{kInput, input}, sign}, {kConstant, constant}}, false});
  return isInfeasible(std::move(rows));
}

bool isExactlyTrueOn(const Problem &problem, int32_t constraint, const Box &inputs,
                     const Box &outputs) {
  const std::optional<Row> row = exactRow(problem.property, constraint);
  if (!row || problem.property.constraints[constraint].products > 0)
    return false;
  Interval sum{row->weightOf(kConstant), row->weightOf(kConstant)};
  for (const auto &[variable, weight] : row->weights)
    if (variable != kConstant)
      sum = plusTerm(sum, {weight},
                     (variable.first == kInput ? inputs : outputs).at(variable.second));
  return row->isStrict ? sum.lower > 0 : sum.lower >= 0;
}

bool formEquality(const Problem &problem, int32_t first, int32_t second) {
  const std::optional<Row> a = exactRow(problem.property, first);
  const std::optional<Row> b = exactRow(problem.property, second);
  const auto isOpposite = [](const auto &x, const auto &y) {
    return x.first == y.first && x.second == -y.second;
  };
  return a && b && !a->isStrict && !b->isStrict &&
         std::ranges::equal(a->weights, b->weights, isOpposite);
}

} // namespace approx::runtime::verify
