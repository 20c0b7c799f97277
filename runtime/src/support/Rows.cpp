#include "support/Rows.h"

#include "support/Error.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace approx::runtime {
namespace {

constexpr auto isFinite = [](auto x) {
  return std::abs(x) <= std::numeric_limits<decltype(x)>::max();
};
constexpr auto isDistance = [](auto x) { return x >= 0 && isFinite(x); };

bool isDense(const approx_array &array) {
  return array.stride == 0 || array.stride == array.columns;
}

// With no early exit this loop is vectorised.
bool allPass(auto values, const auto &passes) {
  int failures = 0;
  for (const auto value : values)
    failures |= !passes(value);
  return failures == 0;
}

void checkEach(const approx_array &array, int64_t first, int64_t count, std::string_view name,
               std::string_view rule, const auto &passes) {
  count = array.rows == 1 ? std::min<int64_t>(count, 1) : count;
  const auto allRowsPass = [&](auto row) {
    return allPass(std::span(row.data(), count * array.columns), passes);
  };

  if (count == 0 || (isDense(array) && withRow(array, first, allRowsPass)))
    return;
  for (int64_t query = first; query < first + count; ++query)
    withRow(array, query, [&](auto row) {
      if (allPass(row, passes))
        return;
      const auto found = std::ranges::find_if_not(row, passes);
      throw badInput(name, ": element ", found - row.begin(), " of query ", query, " is ",
                     std::isnan(*found) ? "NaN" : concat(*found), ". ", rule);
    });
}

} // namespace

void checkLayout(const approx_array &array, int64_t columns, std::string_view name) {
  if (array.type < APPROX_FLOAT64 || array.type > APPROX_FLOAT64_EXACT)
    throw badInput(name, ": ", array.type, " is not an approx_type");
  if (array.rows < 0 || array.stride < 0 || (array.rows > 0 && !array.data))
    throw badInput(name, ": its data is null, or its row count or stride is negative");
  if (array.columns != columns)
    throw badInput(name, ": has shape ", spell({array.rows, array.columns}), ", but must have ",
                   spell({array.rows, columns}));
}

void checkFinite(const approx_array &array, int64_t first, int64_t count, std::string_view name) {
  checkEach(array, first, count, name,
            "Every value must be finite: replace it, or leave that query out", isFinite);
}

void checkDistances(const approx_array &array, int64_t first, int64_t count,
                    std::string_view name) {
  checkEach(array, first, count, name, "A distance must be finite, and not negative", isDistance);
}

void checkRows(const approx_array &array, int64_t columns, std::string_view name) {
  checkLayout(array, columns, name);
  checkFinite(array, 0, array.rows, name);
}

void checkRowCount(const approx_array &array, int64_t queries, std::string_view name) {
  if (array.rows != 1 && array.rows != queries)
    throw badInput(name, ": has ", array.rows, " rows for ", counted(queries, "query", "queries"),
                   ". Give one row for each query, or one for all");
}

void checkLabels(const approx_array &labels, int64_t outputs, std::string_view name) {
  const std::string rule = concat("The model has ", counted(outputs, "output", "outputs"),
                                  ", so a label must be a whole number from 0 to ", outputs - 1);
  checkEach(labels, 0, labels.rows, name, rule, [&](double label) {
    return label >= 0 && label < static_cast<double>(outputs) && label == std::floor(label);
  });
}

void checkAttributes(const approx_array &attributes, std::string_view name) {
  checkEach(attributes, 0, attributes.rows, name, "An attribute must be 1 (present) or 0 (absent)",
            [](double value) { return value == 0 || value == 1; });
}

void copyRows(const approx_array &array, int64_t first, std::span<double> into) {
  const int64_t together = isDense(array) ? std::ssize(into) : array.columns;
  for (int64_t done = 0; done < std::ssize(into); done += together)
    withRow(array, first + done / array.columns,
            [&](auto row) { std::copy_n(row.data(), together, &into[done]); });
}

} // namespace approx::runtime
