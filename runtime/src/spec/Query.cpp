#include "spec/Query.h"

#include "support/Error.h"
#include "support/Rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace approx::runtime {
namespace {

// A result that is not finite, whatever its sign, is no bound.
void raise(double &lower, double result) {
  lower = std::isfinite(result) ? std::max(lower, result) : lower;
}

void cut(double &upper, double result) {
  upper = std::isfinite(result) ? std::min(upper, result) : upper;
}

} // namespace

void Query::begin(int64_t outputs) {
  const int64_t count = rows.empty() ? outputs : std::ssize(rows);
  lower.assign(count, -HUGE_VAL);
  upper.assign(count, HUGE_VAL);
  outputLower.assign(rows.empty() ? 0 : outputs, -HUGE_VAL);
  outputUpper.assign(outputLower.size(), HUGE_VAL);
  slopes.clear();
  status = APPROX_ENDING_DONE;
  ran = {};
}

void Query::writeForm(int64_t form, std::span<double> into) const {
  const int64_t row = rows[form % rows.size()];
  if (objective) {
    copyRow(*objective, row, into);
  } else {
    std::ranges::fill(into, 0);
    into[label] += 1;
    into[row] -= 1;
  }
  if (form < std::ssize(rows))
    for (double &coefficient : into)
      coefficient = 0 - coefficient;
}

void Query::absorb(std::span<const double> results, int64_t outputs, int64_t first, int64_t count) {
  for (int64_t output = 0; output < outputs; ++output) {
    raise((rows.empty() ? lower : outputLower)[output], results[output]);
    cut((rows.empty() ? upper : outputUpper)[output], results[outputs + output]);
  }
  for (int64_t form = first; form < first + count; ++form) {
    const double result = results[2 * outputs + form - first];
    if (form < std::ssize(rows))
      raise(lower[form], 0 - result);
    else
      cut(upper[form - rows.size()], result);
  }
}

void Query::absorbMargins(std::span<const double> results, int64_t outputs) {
  absorb(results, outputs, 0, 0);
  for (size_t row = 0; row < rows.size(); ++row) {
    raise(lower[row], 0 - results[3 * outputs + rows[row]]);
    cut(upper[row], 0 - results[2 * outputs + rows[row]]);
  }
}

void Query::keepSlopes(std::span<const double> given, int64_t inputs, int64_t first) {
  slopes.resize(forms() * inputs);
  std::ranges::copy(given, slopes.begin() + first * inputs);
}

double Query::meanWidth() const {
  double sum = 0;
  for (size_t i = 0; i < lower.size(); ++i)
    sum += upper[i] - lower[i];
  return sum / static_cast<double>(lower.size());
}

std::vector<int64_t> rivalsOf(int64_t label, int64_t outputs) {
  std::vector<int64_t> rivals(outputs);
  std::iota(rivals.begin(), rivals.end(), 0);
  std::erase(rivals, label);
  return rivals;
}

void checkMargins(const approx_array *labels, int64_t queries, int64_t outputs) {
  if (outputs == 1)
    throw badInput("the model has 1 output, so a label has no other to beat. Bound that output");
  if (labels)
    checkLabelArray(*labels, queries, outputs);
}

void checkLabelArray(const approx_array &labels, int64_t queries, int64_t outputs) {
  checkRows(labels, 1, "labels");
  checkRowCount(labels, queries, "labels");
  checkLabels(labels, outputs, "labels");
}

} // namespace approx::runtime
