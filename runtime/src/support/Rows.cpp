#include "support/Rows.h"

#include "support/Error.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace approx::runtime {
namespace {

/// Calls `action` with the query's row, as a span of the array's own type.
template <typename Action>
auto withRow(const approx_array &array, int64_t query, const Action &action) {
  const int64_t stride = array.stride != 0 ? array.stride : array.columns;
  const int64_t offset = array.rows == 1 ? 0 : query * stride;
  if (array.type == APPROX_FLOAT32)
    return action(std::span(static_cast<const float *>(array.data) + offset, array.columns));
  return action(std::span(static_cast<const double *>(array.data) + offset, array.columns));
}

template <typename Test>
void checkOne(const approx_array &array, int64_t query, std::string_view name,
              std::string_view rule, const Test &passes) {
  withRow(array, query, [&](auto row) {
    // With no early exit this loop is vectorised.
    int failures = 0;
    for (const auto value : row)
      failures |= !passes(value);
    if (failures == 0)
      return;
    const auto found = std::ranges::find_if_not(row, passes);
    throw badInput(name, ": element ", found - row.begin(), " of query ", query, " is ",
                   std::isnan(*found) ? "NaN" : concat(*found), ". ", rule);
  });
}

template <typename Test>
void checkEach(const approx_array &array, std::string_view name, std::string_view rule,
               const Test &passes) {
  for (int64_t query = 0; query < array.rows; ++query)
    checkOne(array, query, name, rule, passes);
}

} // namespace

void checkLayout(const approx_array &array, int64_t columns, std::string_view name) {
  if (array.type != APPROX_FLOAT64 && array.type != APPROX_FLOAT32)
    throw badInput(name, ": ", array.type, " is not an approx_type");
  if (array.rows < 0 || array.stride < 0 || (array.rows > 0 && !array.data))
    throw badInput(name, ": its data is null, or its row count or stride is negative");
  if (array.columns != columns)
    throw badInput(name, ": has shape ", spell({array.rows, array.columns}), ", but must have ",
                   spell({array.rows, columns}));
}

void checkFinite(const approx_array &array, int64_t query, std::string_view name) {
  checkOne(array, query, name, "Every value must be finite: replace it, or leave that query out",
           [](auto x) { return std::abs(x) <= std::numeric_limits<decltype(x)>::max(); });
}

void checkDistances(const approx_array &array, int64_t query, std::string_view name) {
  checkOne(array, query, name, "A distance must be finite, and not negative",
           [](auto x) { return x >= 0 && x <= std::numeric_limits<decltype(x)>::max(); });
}

void checkRows(const approx_array &array, int64_t columns, std::string_view name) {
  checkLayout(array, columns, name);
  for (int64_t query = 0; query < array.rows; ++query)
    checkFinite(array, query, name);
}

void checkRowCount(const approx_array &array, int64_t queries, std::string_view name) {
  if (array.rows != 1 && array.rows != queries)
    throw badInput(name, ": has ", array.rows, " rows for ", counted(queries, "query", "queries"),
                   ". Give one row for each query, or one for all");
}

void checkLabels(const approx_array &labels, int64_t outputs, std::string_view name) {
  const std::string rule = concat("The model has ", counted(outputs, "output", "outputs"),
                                  ", so a label must be a whole number from 0 to ", outputs - 1);
  checkEach(labels, name, rule, [&](double label) {
    return label >= 0 && label < static_cast<double>(outputs) && label == std::floor(label);
  });
}

void checkAttributes(const approx_array &attributes, std::string_view name) {
  checkEach(attributes, name, "An attribute must be 1 (present) or 0 (absent)",
            [](double value) { return value == 0 || value == 1; });
}

double valueAt(const approx_array &array, int64_t query, int64_t column) {
  return withRow(array, query,
                 [&](auto row) -> double { return row[row.size() == 1 ? 0 : column]; });
}

void copyRow(const approx_array &array, int64_t query, std::span<double> into) {
  withRow(array, query, [&](auto row) {
    if (row.size() == 1)
      std::ranges::fill(into, row[0]);
    else
      std::ranges::copy(row, into.begin());
  });
}

} // namespace approx::runtime
