#include "spec/Spec.h"

#include "exec/Programs.h"
#include "numeric/Environment.h"
#include "support/Memory.h"
#include "support/Rows.h"

#include <algorithm>

namespace approx::runtime {
namespace {

using vnnlib::Conjunction;
using vnnlib::Constraint;
using vnnlib::Term;

/// Of constraints on outputs, once the disjunctions are multiplied out.
constexpr int64_t kMostMentions = 4096;

} // namespace

std::string explainSpec(int64_t leftBox, int64_t queries, char separator, std::string_view kind) {
  return concat("The event is that the outputs satisfy the file's constraints on outputs, as "
                "written. In a property for verify, those describe a counterexample.",
                separator, "Its constraints on inputs are no part of the event. ", kind,
                " that leave the file's box: ", leftBox, " of ", queries, '.');
}

Spec::Spec(std::string_view text, const approx_module &module)
    : outputs(module.output_size), sums(approx_segment_sums(outputs)) {
  const DefaultEnvironment environment;
  try {
    Allowance allowance(usableMemory(), 0);
    property = vnnlib::parseProperty(text, parseDescription(module.description), allowance, "FILE",
                                     /*isForOutputs=*/true);
    placeInUsed.assign(property.constraints.size(), -1);
    keepOutputConstraints(property.formula.common, true);
    for (std::vector<Conjunction> *cases : {&property.formula.cases, &property.alternatives})
      for (Conjunction &conjunction : *cases)
        keepOutputConstraints(conjunction, false);
    if (std::ranges::none_of(used, &Constraint::outputs))
      throw badInput("has no constraint on an output. Add one, such as (assert (>= Y_0 0.5))");
    int64_t mentions = 0;
    countMentions(property.formula.common, mentions);
    for (const Conjunction &conjunction : property.formula.cases)
      countMentions(conjunction, mentions);
  } catch (const Error &error) {
    throw Error(error.status, concat("spec: ", error.what()));
  }
}

// The segment takes the place of the region that a file gives its inputs.
void Spec::keepOutputConstraints(Conjunction &conjunction, bool isCommon) {
  Conjunction kept;
  for (const int32_t index : conjunction) {
    if (index < 0) {
      kept.push_back(index);
      continue;
    }
    const Constraint &constraint = property.constraints[index];
    if (constraint.products > 0)
      throw badInput("line ", constraint.line, ": this multiplies two variables, and a spec's ",
                     "constraints are linear. Make the product an output of the model");
    if (constraint.inputs > 0 && (constraint.outputs > 0 || !isCommon))
      throw badInput(
          "line ", constraint.line, ": an input appears ",
          isCommon ? "beside an output" : "inside an 'or'",
          ", but here the inputs are given apart from the event. Constrain only outputs");
    if (constraint.inputs > 0) {
      onInputs.push_back(constraint);
      continue;
    }
    if (placeInUsed[index] < 0) {
      placeInUsed[index] = static_cast<int32_t>(used.size());
      used.push_back(constraint);
    }
    kept.push_back(placeInUsed[index]);
  }
  conjunction = std::move(kept);
}

void Spec::countMentions(const Conjunction &conjunction, int64_t &mentions) const {
  for (const int32_t part : conjunction) {
    if (++mentions > kMostMentions)
      throw badInput("has more than ", kMostMentions, " constraints on outputs when multiplied ",
                     "out. Split it into several files");
    if (part < 0)
      for (const Conjunction &alternative : alternativesOf(part))
        countMentions(alternative, mentions);
  }
}

// A strict constraint says that its sum is above a level. Any other says that minus its sum is not.
void Spec::write(int64_t pass, const SegmentRecord &record) const {
  for (int64_t sum = 0; sum < sums && pass * sums + sum < constraints(); ++sum) {
    const Constraint &constraint = used[pass * sums + sum];
    const Number level = constraint.isStrict ? -constraint.constant : constraint.constant;
    record.low()[sum] = level.low();
    record.high()[sum] = level.high();
    for (const Term &term : property.outputTerms(constraint)) {
      record.weights(sum)[term.index] = (constraint.isStrict ? 1 : -1) * term.weight.value;
      record.weightErrors(sum)[term.index] = term.weight.error;
    }
  }
}

Verdict Spec::allOf(const Conjunction &conjunction, std::span<const Verdict> above,
                    Verdict all) const {
  for (const int32_t part : conjunction) {
    if (part < 0) {
      const Verdict any = anyOf(alternativesOf(part), above);
      conjoin(all, any.holds, any.fails);
    } else {
      const auto &[over, under] = above[part];
      conjoin(all, used[part].isStrict ? over : under, used[part].isStrict ? under : over);
    }
  }
  return all;
}

// Some case holds unless all of them fail.
Verdict Spec::anyOf(Cases cases, std::span<const Verdict> above) const {
  Verdict none{{kWhole}, {}};
  for (const Conjunction &conjunction : cases) {
    const Verdict one = allOf(conjunction, above, {{kWhole}, {}});
    conjoin(none, one.fails, one.holds);
  }
  return {std::move(none.fails), std::move(none.holds)};
}

void Spec::combine(std::span<const Verdict> above, Verdict &whole) const {
  whole = allOf(property.formula.common, above, anyOf(property.formula.cases, above));
}

bool Spec::allowsInput(const approx_array &points, int64_t row) const {
  return allowsInputs([&](int64_t i, double) { return roundedTo(valueAt(points, row, i)); });
}

bool Spec::allowsInputs(const std::function<Number(int64_t, double)> &worst) const {
  return std::ranges::all_of(onInputs, [&](const Constraint &constraint) {
    Number sum = constraint.constant;
    for (const Term &term : property.inputTerms(constraint))
      sum = sum + term.weight * worst(term.index, term.weight.value);
    return constraint.isStrict ? sum.value > 0 : sum.high() >= 0;
  });
}

std::vector<std::pair<Number, Number>> Spec::boxOfInputs(int64_t inputs) const {
  std::vector box(inputs, std::pair(Number{-HUGE_VAL}, Number{HUGE_VAL}));
  for (const Constraint &constraint : onInputs) {
    const Term &term = property.inputTerms(constraint).front();
    if (constraint.inputs > 1 || term.weight.mayBeZero())
      throw badInput("spec: line ", constraint.line,
                     ": this is no bound on one input, so the file's ",
                     "region is no box. Give the inputs' distribution with other options");
    const Number end = -constraint.constant / term.weight;
    const bool isLower = term.weight.value > 0;
    Number &kept = isLower ? box[term.index].first : box[term.index].second;
    kept = {isLower ? std::max(kept.value, end.value) : std::min(kept.value, end.value),
            std::max(kept.error, end.error)};
  }
  for (int64_t i = 0; i < inputs; ++i) {
    const double width = box[i].second.value - box[i].first.value;
    if (width < 0)
      throw badInput("spec: no value of input ", i, " meets its bounds. Check their signs");
    if (!(width <= 2 * vnnlib::kLargestNumber))
      throw badInput("spec: input ", i,
                     " lacks a bound, so no uniform distribution fills the file's ",
                     "region. Bound it, or give the inputs' distribution with other options");
  }
  return box;
}

Chance Spec::chanceOfAll(const Conjunction &conjunction, const auto &of) const {
  Chance all = Chance::of(true);
  for (const int32_t part : conjunction)
    all = all & (part < 0 ? chanceOfAny(alternativesOf(part), of) : of(part));
  return all;
}

Chance Spec::chanceOfAny(Cases cases, const auto &of) const {
  Chance any = Chance::of(false);
  for (const Conjunction &conjunction : cases)
    any = any | chanceOfAll(conjunction, of);
  return any;
}

Chance Spec::chanceOfWhole(const auto &of) const {
  return chanceOfAll(property.formula.common, of) & chanceOfAny(property.formula.cases, of);
}

Chance Spec::chanceOf(std::span<const Chance> each) const {
  return chanceOfWhole([&](int32_t index) { return each[index]; });
}

bool Spec::holdsAt(std::span<const double> values) const {
  const auto of = [&](int32_t index) {
    double sum = used[index].constant.value;
    for (const Term &term : termsOf(index))
      sum += term.weight.value * values[term.index];
    return Chance::of(used[index].isStrict ? sum > 0 : sum >= 0);
  };
  return chanceOfWhole(of).holds == 1;
}

} // namespace approx::runtime
