// Reading and checking a caller's approx_array. `name` is what the caller knows it by.
#pragma once

#include "approx/approx.h"

#include <span>
#include <string_view>

namespace approx::runtime {

/// Throws unless the array is well formed, has this many columns, and is finite.
void checkRows(const approx_array &array, int64_t columns, std::string_view name);

/// The two halves of `checkRows`, for a large array whose rows are checked as they are used.
void checkLayout(const approx_array &array, int64_t columns, std::string_view name);
void checkFinite(const approx_array &array, int64_t query, std::string_view name);

void checkDistances(const approx_array &array, int64_t query, std::string_view name);

/// Throws unless the array has one row, or one for each query.
void checkRowCount(const approx_array &array, int64_t queries, std::string_view name);

void checkLabels(const approx_array &labels, int64_t outputs, std::string_view name);
void checkAttributes(const approx_array &attributes, std::string_view name);

/// A single row serves every query, and a single column every column.
double valueAt(const approx_array &array, int64_t query, int64_t column);
void copyRow(const approx_array &array, int64_t query, std::span<double> into);

/// The number of queries that two arrays make, if one of them may be a single row.
inline int64_t pairedRows(const approx_array &a, const approx_array &b) {
  return a.rows == 1 ? b.rows : a.rows;
}

} // namespace approx::runtime
