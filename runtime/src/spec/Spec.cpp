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

std::string explainSpec(int64_t leftBox, int64_t queries, char separator) {
  return concat(
      "The event is that the outputs satisfy the file's constraints on outputs, as "
      "written. In a property for verify, those describe a counterexample.",
      separator,
      "Its constraints on inputs are no part of the event. Segments that leave the file's box: ",
      leftBox, " of ", queries, '.');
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
      throw badInput("line ", constraint.line, ": an input appears ",
                     isCommon ? "beside an output" : "inside an 'or'",
                     ", but here the segment says what the inputs are. Constrain only outputs");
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
  return std::ranges::all_of(onInputs, [&](const Constraint &constraint) {
    Number sum = constraint.constant;
    for (const Term &term : property.inputTerms(constraint)) {

      sum = sum + term.weight * roundedTo(valueAt(points, row, term.index));
    }
    return constraint.isStrict ? sum.value > 0 : sum.high() >= 0;
  });
}

bool Spec::holdsAt(const Conjunction &conjunction, std::span<const double> values) const {
  return std::ranges::all_of(conjunction, [&](int32_t part) {
    if (part < 0)
      return std::ranges::any_of(alternativesOf(part),
                                 [&](const Conjunction &one) { return holdsAt(one, values); });
    double sum = used[part].constant.value;
    for (const Term &term : property.outputTerms(used[part]))
      sum += term.weight.value * values[term.index];
    return used[part].isStrict ? sum > 0 : sum >= 0;
  });
}

bool Spec::holdsAt(std::span<const double> values) const {
  const auto holds = [&](const Conjunction &conjunction) { return holdsAt(conjunction, values); };
  return holds(property.formula.common) && std::ranges::any_of(property.formula.cases, holds);
}

} // namespace approx::runtime
