#include "Columns.h"

#include "formats/Array.h"
#include "support/Names.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace nb = nanobind;

namespace approx::python {
namespace {

/// For so many, _results.py makes the list of a text that they share only if it is read.
constexpr int64_t kManyQueries = 1024;

template <typename Scalar, typename Stored>
nb::object toArray(std::vector<Stored> &values, int64_t rows, const runtime::Shape &itemShape) {
  using Values = std::vector<Stored>;
  auto *kept = new Values(std::move(values));
  const nb::capsule owner(kept, [](void *held) noexcept { delete static_cast<Values *>(held); });
  kept->reserve(1); // An empty array needs an address too.
  std::vector<size_t> shape{static_cast<size_t>(rows)};
  shape.insert(shape.end(), itemShape.begin(), itemShape.end());
  return nb::ndarray<nb::numpy>(kept->data(), shape.size(), shape.data(), owner, nullptr,
                                nb::dtype<Scalar>())
      .cast();
}

template <typename Value>
void append(std::vector<Value> &column, const Value *values, int64_t count, int64_t room) {
  column.reserve(room);
  column.insert(column.end(), values, values + count);
}

} // namespace

void Columns::begin(const approx_result &common, int64_t queries) {
  cursor = 0;
  adding = queries;
  results += queries;
  std::vector<int64_t> &indices = next("query", Kind::Whole).wholes;
  indices.reserve(expected);
  indices.resize(results);
  std::iota(indices.end() - queries, indices.end(), common.query);
  text("ending", runtime::kEndingNames[common.ending], /*isLiteral=*/true);
  text("method", common.method);
  text("device", common.device, /*isLiteral=*/true);
  for (Column &column : std::span(columns).first(cursor))
    column.isCommon = true;
}

Columns::Column &Columns::next(const char *name, Kind kind) {
  if (cursor == columns.size())
    columns.push_back({name, kind, {}, 0, {}, {}, {}, {}});
  return columns[cursor++];
}

void Columns::wholes(const char *name, const int64_t *values) {
  append(next(name, Kind::Whole).wholes, values, adding, expected);
}

void Columns::flags(const char *name, const uint8_t *values) {
  append(next(name, Kind::Flag).flags, values, adding, expected);
}

void Columns::flag(const char *name, bool value) {
  next(name, Kind::Flag).flags.resize(results, value);
}

void Columns::reals(const char *name, const double *values, std::span<const int64_t> shape) {
  Column &column = next(name, Kind::Reals);
  if (results == adding) {
    column.shape.assign(shape.begin(), shape.end());
    column.size = runtime::elementCount(column.shape);
  } else if (!std::ranges::equal(column.shape, shape,
                                 [](int64_t a, int64_t b) { return a == b; })) {
    throw runtime::brokenModule("gave results of different shapes");
  }
  if (values)
    append(column.reals, values, adding * column.size, expected * column.size);
  else
    column.reals.insert(column.reals.end(), adding * column.size, NAN);
}

void Columns::text(const char *name, const char *value, bool isLiteral) {
  std::vector<Run> &runs = next(name, Kind::Text).texts;
  const auto continues = [&](const Run &last) {
    return isLiteral || !value || !last.text ? last.source == value
                                             : std::strcmp(last.text->c_str(), value) == 0;
  };
  if (runs.empty() || !continues(runs.back()))
    runs.push_back({value ? std::optional<std::string>(value) : std::nullopt, value, 0});
  runs.back().length += adding;
}

void Columns::table(const char *name, std::span<const double> values, int64_t columns) {
  Column &column = next(name, Kind::Table);
  column.shape = {columns};
  column.reals.insert(column.reals.end(), values.begin(), values.end());
  column.wholes.push_back(std::ssize(column.reals) / columns);
}

void Columns::clear() {
  results = 0;
  for (Column &column : columns)
    column = {column.name, column.kind, column.shape, column.size, {}, {}, {}, {}};
}

nb::object Columns::toPython(Column &column) const {
  if (column.kind == Kind::Reals)
    return toArray<double>(column.reals, results, column.shape);
  if (column.kind == Kind::Whole)
    return toArray<int64_t>(column.wholes, results, {});
  if (column.kind == Kind::Flag)
    return toArray<bool>(column.flags, results, {});
  nb::list list;
  if (column.kind == Kind::Table) {
    // Making an array costs far more than slicing one.
    const nb::object rows =
        toArray<double>(column.reals, std::ssize(column.reals) / column.shape[0], column.shape);
    int64_t begin = 0;
    for (const int64_t end : column.wholes)
      list.append(rows[nb::slice(std::exchange(begin, end), end)]);
  }
  for (const Run &run : column.texts) {
    nb::list one;
    one.append(run.text ? nb::object(nb::str(run.text->c_str())) : nb::none());
    if (run.length == results && results >= kManyQueries && column.isCommon)
      return one[0];
    list.extend(one * nb::int_(run.length));
  }
  return list;
}

nb::dict Columns::release() {
  nb::dict fields;
  for (Column &column : columns)
    fields[column.name] = toPython(column);
  return fields;
}

} // namespace approx::python
