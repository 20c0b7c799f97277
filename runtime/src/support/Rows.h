// Reading and checking a caller's approx_array. `name` is what the caller knows it by.
#pragma once

#include "approx/approx.h"

#include <algorithm>
#include <span>
#include <string_view>

namespace approx::runtime {

/// Throws unless the array is well formed, has this many columns, and is finite.
void checkRows(const approx_array &array, int64_t columns, std::string_view name);

/// The two halves of `checkRows`, for a large array whose rows are checked as they are used.
void checkLayout(const approx_array &array, int64_t columns, std::string_view name);
void checkFinite(const approx_array &array, int64_t first, int64_t count, std::string_view name);

void checkDistances(const approx_array &array, int64_t first, int64_t count, std::string_view name);

/// Throws unless the array has one row, or one for each query.
void checkRowCount(const approx_array &array, int64_t queries, std::string_view name);

void checkLabels(const approx_array &labels, int64_t outputs, std::string_view name);
void checkAttributes(const approx_array &attributes, std::string_view name);

/// A view of doubles, which must outlive it.
inline approx_array arrayOf(std::span<const double> values, int64_t rows = 1) {
  return {values.data(), APPROX_FLOAT64, rows, rows > 0 ? std::ssize(values) / rows : 0, 0};
}

/// Whether none of its numbers can be a rounded decimal.
inline bool isExact(const approx_array &array) { return array.type != APPROX_FLOAT64; }

/// Calls `action` with the query's row, as a span of the array's own type.
auto withRow(const approx_array &array, int64_t query, const auto &action) {
  const int64_t stride = array.stride != 0 ? array.stride : array.columns;
  const int64_t offset = array.rows == 1 ? 0 : query * stride;
  if (array.type == APPROX_FLOAT32)
    return action(std::span(static_cast<const float *>(array.data) + offset, array.columns));
  return action(std::span(static_cast<const double *>(array.data) + offset, array.columns));
}

/// A single row serves every query, and a single column every column.
inline double valueAt(const approx_array &array, int64_t query, int64_t column) {
  return withRow(array, query,
                 [&](auto row) -> double { return row[row.size() == 1 ? 0 : column]; });
}

inline void copyRow(const approx_array &array, int64_t query, std::span<double> into) {
  withRow(array, query, [&](auto row) {
    if (row.size() == 1)
      std::ranges::fill(into, row[0]);
    else
      std::ranges::copy(row, into.begin());
  });
}

/// Copies whole rows, from `first` on, until `into` is full.
void copyRows(const approx_array &array, int64_t first, std::span<double> into);

/// The number of queries that two arrays make, if one of them may be a single row.
inline int64_t pairedRows(const approx_array &a, const approx_array &b) {
  return a.rows == 1 ? b.rows : a.rows;
}

} // namespace approx::runtime
