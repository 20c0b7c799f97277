#include "spec/Query.h"

#include "numeric/Intervals.h"
#include "spec/Forms.h"
#include "support/Error.h"
#include "support/Rows.h"

#include <numeric>

namespace approx::runtime {

void Query::begin(int64_t outputs) {
  const int64_t count = rows.empty() ? outputs : std::ssize(rows);
  const auto forget = [](std::vector<double> &least, std::vector<double> &most, size_t size) {
    least.resize(size); // Quicker than `assign`, where a query is used again.
    most.resize(size);
    for (size_t i = 0; i < size; ++i) {
      least[i] = -HUGE_VAL;
      most[i] = HUGE_VAL;
    }
  };
  forget(lower, upper, count);
  forget(outputLower, outputUpper, rows.empty() ? 0 : outputs);
  slopes.clear();
  status = APPROX_ENDING_DONE;
  ran = {};
}

void Query::writeForm(int64_t form, std::span<double> into) const {
  const Forms order{std::ssize(rows)};
  const int64_t row = rows[order.rowOf(form)];
  if (objective) {
    copyRow(*objective, row, into);
  } else {
    std::ranges::fill(into, 0);
    into[row] = label < 0 ? 1 : -1;
    if (label >= 0)
      into[label] += 1;
  }
  for (double &weight : into)
    weight = order.coefficient(form, weight);
}

void Query::absorbOutputs(std::span<const double> least, std::span<const double> most) {
  for (size_t output = 0; output < least.size(); ++output) {
    raiseTo((rows.empty() ? lower : outputLower)[output], least[output]);
    cutTo((rows.empty() ? upper : outputUpper)[output], most[output]);
  }
}

void Query::absorbForms(int64_t first, std::span<const double> most) {
  for (int64_t form = first; form < first + std::ssize(most); ++form)
    Forms{std::ssize(rows)}.absorb(form, most[form - first], lower.data(), upper.data());
}

void Query::absorbRivals(std::span<const double> least, std::span<const double> most) {
  for (size_t row = 0; row < rows.size(); ++row) {
    raiseTo(lower[row], 0 - most[rows[row]]);
    cutTo(upper[row], 0 - least[rows[row]]);
  }
}

void Query::boundRowsByOutputs() {
  Intervals outputs(1, std::ssize(outputLower));
  outputs.lower = outputLower;
  outputs.upper = outputUpper;
  std::vector<double> weights(outputLower.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    if (objective)
      copyRow(*objective, rows[row], weights);
    const Interval found =
        objective ? outputs.times(0, weights) : outputs.at(0, label) - outputs.at(0, rows[row]);
    raiseTo(lower[row], found.lower);
    cutTo(upper[row], found.upper);
  }
}

void Query::keepSlopes(int64_t first, int64_t inputs, std::span<const double> given) {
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
