// One region to bound, and the tightest bounds that any run has proved for it.
#pragma once

#include "approx/approx.h"

#include <span>
#include <vector>

namespace approx::runtime {

/// Programs bound linear forms of the outputs from above. So a row c is the form -c for its lower
/// bound, and c for its upper one. The forms of all lower bounds come first.
struct Query {
  const approx_region *region = nullptr;
  int64_t index = 0; ///< Its row in the region's arrays.

  /// What to bound: these rows of `objective`, or without one y[label] - y[row] for each row.
  /// With no rows, the outputs.
  std::vector<int64_t> rows;
  const approx_array *objective = nullptr;
  int64_t label = -1;
  bool onlyLower = false; ///< Such a query must name its precision.
  approx_precision precision = APPROX_PRECISION_AUTO;

  std::vector<double> lower;
  std::vector<double> upper;
  /// With rows, the outputs' own bounds, which are loose.
  std::vector<double> outputLower;
  std::vector<double> outputUpper;
  /// [forms][inputs] as in module.h, or none. They hold only if one run made all the bounds.
  std::vector<double> slopes;
  approx_ending status = APPROX_ENDING_DONE;
  approx_effort ran{}; ///< The last run that finished. All zero before that.

  /// Forgets all bounds. Call it once the fields above them are set.
  void begin(int64_t outputs);

  int64_t forms() const { return std::ssize(rows) * (onlyLower ? 1 : 2); }
  void writeForm(int64_t form, std::span<double> into) const;

  /// Whether its rows are differences of two outputs.
  bool isAboutMargins() const { return !rows.empty() && !objective; }

  /// Tightens the bounds by a program's results, for `count` forms from `first` on.
  void absorb(std::span<const double> results, int64_t outputs, int64_t first, int64_t count);

  /// The same, for the results of a program that bounds all margins.
  void absorbMargins(std::span<const double> results, int64_t outputs);

  /// Takes the slopes of the forms from `first` on.
  void keepSlopes(std::span<const double> given, int64_t inputs, int64_t first);

  double meanWidth() const;
};

using Queries = std::vector<Query *>;

/// Every output but the label, in order.
std::vector<int64_t> rivalsOf(int64_t label, int64_t outputs);

/// Throws unless the model has margins, and `labels` is null or gives each query a label.
void checkMargins(const approx_array *labels, int64_t queries, int64_t outputs);
void checkLabelArray(const approx_array &labels, int64_t queries, int64_t outputs);

} // namespace approx::runtime
