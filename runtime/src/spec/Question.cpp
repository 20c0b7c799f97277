#include "spec/Question.h"

#include "spec/Region.h"
#include "support/Rows.h"

namespace approx::runtime::verify {
namespace {

using vnnlib::Property;

/// Covers the decimals that round to `value`, if it is subnormal too.
Number decimalNear(double value) {
  return value == 0 ? Number{} : Number{value, roundedTo(value).error + DBL_MIN};
}

/// `center + offset`, where both may be rounded decimals.
Number endAt(double center, double offset) {
  if (offset == 0)
    return decimalNear(center);
  return {center + offset, sumError(2, std::abs(center) + std::abs(offset)) + DBL_MIN};
}

/// Adds the constraint that the terms' sum is at least `least`, and returns its index.
int32_t addAtLeast(Property &property, std::span<const vnnlib::Term> terms, Number least) {
  vnnlib::Constraint constraint{};
  constraint.constant = -least;
  constraint.firstTerm = std::ssize(property.terms);
  for (const vnnlib::Term &term : terms) {
    ++(term.isOutput ? constraint.outputs : constraint.inputs);
    property.terms.push_back(term);
  }
  property.constraints.push_back(constraint);
  return static_cast<int32_t>(property.constraints.size() - 1);
}

int64_t inputsOf(const approx_region &region) {
  return (isExplicitBox(region) ? region.lower : region.center).columns;
}

Property boxOf(const approx_region &region, int64_t query) {
  Property property;
  for (int32_t i = 0; i < inputsOf(region); ++i) {
    const Clip clip = clipOf(region, query, i);
    for (const double sign : {1.0, -1.0}) {
      const vnnlib::Term term{false, i, {sign}};
      const auto keepAbove = [&](Number least) {
        property.formula.common.push_back(addAtLeast(property, {&term, 1}, least));
      };
      if (isExplicitBox(region))
        keepAbove(decimalNear(sign * valueAt(sign > 0 ? region.lower : region.upper, query, i)));
      else
        keepAbove(endAt(sign * valueAt(region.center, query, i), -valueAt(region.eps, query, i)));
      // One that is further out cuts nothing.
      if (const double least = sign > 0 ? clip.low : -clip.high;
          least >= -2 * vnnlib::kLargestNumber)
        keepAbove(decimalNear(least));
    }
  }
  return property;
}

Problem problemOf(Property property, const approx_region &region) {
  Allowance allowance(INT64_MAX, 0); // It is a few times the size of one input.
  return {std::move(property), inputsOf(region), allowance};
}

} // namespace

Form leadOf(int64_t rival, int64_t label) {
  Form form{{true, static_cast<int32_t>(rival), {1}}, {true, static_cast<int32_t>(label), {-1}}};
  std::ranges::sort(form, {}, &vnnlib::Term::index);
  return form;
}

Form formOf(const approx_array &objective, int64_t row, double sign) {
  Form form;
  for (int32_t output = 0; output < objective.columns; ++output)
    if (const double weight = valueAt(objective, row, output); weight != 0)
      form.push_back({true, output, decimalNear(sign * weight)});
  return form;
}

void checkSearchable(const approx_array &array, std::string_view name) {
  constexpr double kMost = vnnlib::kLargestNumber / 10; // So a centre and a radius can be added.
  for (int64_t row = 0; row < array.rows; ++row)
    for (int64_t column = 0; column < array.columns; ++column)
      if (const double value = valueAt(array, row, column); std::abs(value) > kMost)
        throw badInput(name, ": holds ", value, ", and the method complete takes numbers up to ",
                       kMost, ". Use another method");
}

void checkSearchable(const approx_region &region) {
  if (region.norm != APPROX_NORM_INF)
    throw badInput("norm: the method complete searches boxes, and not l1 or l2 balls. Use the norm "
                   "inf, or another method");
  if (isExplicitBox(region)) {
    checkSearchable(region.lower, "lower");
    checkSearchable(region.upper, "upper");
  } else {
    checkSearchable(region.center, "center");
    checkSearchable(region.eps, "eps");
  }
}

Problem problemOver(const approx_region &region, int64_t query, std::span<const Form> forms,
                    double threshold) {
  Property property = boxOf(region, query);
  property.formula.cases.clear();
  for (const Form &form : forms)
    property.formula.cases.push_back({addAtLeast(property, form, {threshold})});
  return problemOf(std::move(property), region);
}

Ends endsOf(const approx_region &region, int64_t query) {
  return problemOf(boxOf(region, query), region).endsOf(0);
}

} // namespace approx::runtime::verify
