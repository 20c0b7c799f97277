#include "Columns.h"

#include "Formats/Array.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace nb = nanobind;

namespace approx::python {
namespace {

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

} // namespace

void Columns::begin(const approx_result &common) {
  constexpr const char *kEndings[] = {"done", "stalled", "timeout", "interrupted", "memory"};
  cursor = 0;
  ++results;
  whole("query", common.query);
  text("ending", kEndings[common.ending]);
  text("method", common.method);
  text("device", common.device);
}

Columns::Column &Columns::next(const char *name, Kind kind) {
  if (cursor == columns.size())
    columns.push_back({name, kind, {}, {}, {}, {}, {}, {}});
  return columns[cursor++];
}

void Columns::whole(const char *name, int64_t value) {
  next(name, Kind::Whole).wholes.push_back(value);
}

void Columns::flag(const char *name, bool value) { next(name, Kind::Flag).flags.push_back(value); }

void Columns::reals(const char *name, const double *values, std::span<const int64_t> shape) {
  Column &column = next(name, Kind::Reals);
  if (results == 1)
    column.shape.assign(shape.begin(), shape.end());
  else if (!std::ranges::equal(column.shape, shape))
    throw runtime::brokenModule("gave results of different shapes");
  const int64_t count = runtime::elementCount(column.shape);
  if (values)
    column.reals.insert(column.reals.end(), values, values + count);
  else
    column.reals.insert(column.reals.end(), count, NAN);
}

void Columns::text(const char *name, const char *value) {
  Column &column = next(name, Kind::Text);
  if (value && (column.texts.empty() || column.texts.back() != value))
    column.texts.emplace_back(value);
  column.wholes.push_back(value ? std::ssize(column.texts) - 1 : -1);
}

void Columns::table(const char *name, std::vector<double> values, int64_t columns) {
  Column &column = next(name, Kind::Table);
  column.shape = {columns};
  column.tables.push_back(std::move(values));
}

void Columns::clear() {
  results = 0;
  for (Column &column : columns)
    column = {column.name, column.kind, column.shape, {}, {}, {}, {}, {}};
}

nb::object Columns::toPython(Column &column) const {
  if (column.kind == Kind::Reals)
    return toArray<double>(column.reals, results, column.shape);
  if (column.kind == Kind::Whole)
    return toArray<int64_t>(column.wholes, results, {});
  if (column.kind == Kind::Flag)
    return toArray<bool>(column.flags, results, {});
  nb::list list;
  for (std::vector<double> &table : column.tables)
    list.append(toArray<double>(table, std::ssize(table) / column.shape[0], column.shape));
  nb::object text = nb::none();
  int64_t shown = -1;
  for (const int64_t place : column.wholes) {
    if (std::exchange(shown, place) != place)
      text = place < 0 ? nb::none() : nb::object(nb::str(column.texts[place].c_str()));
    list.append(text);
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
