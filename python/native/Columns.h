// Gathers results field by field, without Python's lock, and then makes each field one object.
#pragma once

#include "approx/core.h"
#include "support/Text.h"

#include <nanobind/nanobind.h>

#include <optional>
#include <span>

namespace approx::python {

/// Every result, or batch of results, must add the same fields in the same order, starting with
/// `begin`.
class Columns {
public:
  /// Memory is reserved for the `expected` queries.
  explicit Columns(int64_t expected) : expected(expected) {}

  /// For that many queries, from `common.query` on.
  void begin(const approx_result &common, int64_t queries);

  /// These become arrays whose first axis is the query.  The first two are for a single query.
  void real(const char *name, double value) { reals(name, &value, {}); }
  void whole(const char *name, int64_t value) { wholes(name, &value); }
  void flag(const char *name, bool value);
  /// These have a value for each query. Null gives NaN.
  void reals(const char *name, const double *values, std::span<const int64_t> shape);
  void wholes(const char *name, const int64_t *values);
  void flags(const char *name, const uint8_t *values);

  /// These become lists: of strings, where null gives None, and of arrays [count, columns].
  /// A literal, which never changes, is quicker to compare.
  void text(const char *name, const char *value, bool isLiteral = false);
  void table(const char *name, std::span<const double> values, int64_t columns);

  /// Keeps the fields, and forgets their values.
  void clear();

  bool empty() const { return results == 0; }

  /// Gives its memory to the arrays.
  nanobind::dict release();

private:
  enum class Kind { Reals, Whole, Flag, Text, Table };

  /// The same text for so many queries.
  struct Run {
    std::optional<std::string> text;
    const char *source;
    int64_t length;
  };

  struct Column {
    const char *name;
    Kind kind;
    runtime::Shape shape; ///< Of one value.
    int64_t size;
    std::vector<double> reals;
    std::vector<int64_t> wholes; ///< For tables, the row at which each ends.
    std::vector<uint8_t> flags;
    std::vector<Run> texts;
    bool isCommon = false; ///< Whether it is a field of every kind of result.
  };

  Column &next(const char *name, Kind kind);
  nanobind::object toPython(Column &column) const;

  std::vector<Column> columns;
  size_t cursor = 0;
  int64_t expected;
  int64_t results = 0;
  int64_t adding = 0; ///< How many of those `begin` has just added.
};

} // namespace approx::python
