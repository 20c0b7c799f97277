// One region to bound, and the tightest bounds that any run has proved for it.
#pragma once

#include "approx/approx.h"

#include <algorithm>
#include <span>
#include <vector>

namespace approx::runtime {

struct HiddenBounds;

/// Programs bound its rows as `Forms`.
struct Query {
  const approx_region *region = nullptr;
  int64_t index = 0; ///< Its row in the region's arrays.

  /// What to bound: these rows of `objective`, or without one y[label] - y[row] for each row, or
  /// with no label either y[row]. With no rows, the outputs.
  std::vector<int64_t> rows;
  const approx_array *objective = nullptr;
  int64_t label = -1;
  bool onlyLower = false; ///< Such a query must name its precision.
  approx_precision precision = APPROX_PRECISION_AUTO;
  /// For a program that multiplies by a Jacobian: the bounds on the activations' derivatives,
  /// the lower ones first.
  std::span<const double> derivatives;
  /// For ProgramId::Directions, whose region is then the box around the inputs.
  std::span<const double> generators;
  std::span<const double> residual;
  /// For a query that runs alone, by CROWN or alpha-CROWN: hidden bounds that hold over its region,
  /// and other ones that take those that it finds. Either may be null.
  HiddenBounds *known = nullptr;
  HiddenBounds *hidden = nullptr;

  std::vector<double> lower;
  std::vector<double> upper;
  /// With rows, the outputs' own bounds, which are loose.
  std::vector<double> outputLower;
  std::vector<double> outputUpper;
  /// [forms][inputs] as the result `slopes` has them, or none. They hold only if one run made all
  /// the bounds. ProgramId::Slopes leaves the activations' slopes here instead.
  std::vector<double> slopes;
  approx_ending status = APPROX_ENDING_DONE;
  approx_effort ran{}; ///< The last run that finished. All zero before that.

  /// Forgets all bounds. Call it once the fields above them are set.
  void begin(int64_t outputs);

  int64_t forms() const { return std::ssize(rows) * (onlyLower ? 1 : 2); }
  int64_t directions() const { return std::ssize(generators) / std::ssize(residual); }
  void writeForm(int64_t form, std::span<double> into) const;

  /// Whether its rows are differences of two outputs.
  bool isAboutMargins() const { return !rows.empty() && !objective; }

  /// These tighten the bounds by a program's results: for the outputs, for the forms from `first`
  /// on, and for each output less the label's.
  void absorbOutputs(std::span<const double> least, std::span<const double> most);
  void absorbForms(int64_t first, std::span<const double> most);
  void absorbRivals(std::span<const double> least, std::span<const double> most);

  /// Tightens the rows' bounds by those of the outputs, which loses nothing at a single point.
  void boundRowsByOutputs();

  /// Takes the slopes of the forms from `first` on.
  void keepSlopes(int64_t first, int64_t inputs, std::span<const double> given);

  double meanWidth() const;
};

using Queries = std::vector<Query *>;

template <typename Item>
std::vector<Item *> addressesOf(std::vector<Item> &items) {
  std::vector<Item *> addresses(items.size());
  std::ranges::transform(items, addresses.begin(), [](Item &item) { return &item; });
  return addresses;
}

/// Every output but the label, in order.
std::vector<int64_t> rivalsOf(int64_t label, int64_t outputs);

/// Throws unless the model has margins, and `labels` is null or gives each query a label.
void checkMargins(const approx_array *labels, int64_t queries, int64_t outputs);
void checkLabelArray(const approx_array &labels, int64_t queries, int64_t outputs);

} // namespace approx::runtime
