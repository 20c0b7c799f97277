#include "formats/Broadcast.h"

#include "support/Rows.h"

#include <algorithm>
#include <set>

namespace approx::runtime {
namespace {

/// A reading is the array's shape as [queries, axes of the input], with 1 where numbers repeat.
class Readings {
public:
  Readings(const Array &array, const Spread &spread) : item(spread.item), queries(spread.queries) {
    const Shape &shape = array.shape;
    const int64_t count = elementCount(shape);
    const bool isColumn = shape.size() == 2 && shape.front() == count;
    const bool isList = shape.size() <= 2 && shape.back() == count;
    const int64_t channels = std::min(item.front(), item.back());
    if (isColumn)
      add(padded({count}, 0));
    // A list as long as the queries was probably meant for them, unless it suits a picture.
    if (isList && (count != queries || (count == channels && item.size() > 2)))
      addAlongEnds(1, count);
    if (isList)
      return;
    if (isColumn && array.isTable && count == channels) // As numpy.savetxt writes a list.
      addAlongEnds(1, count);
    if (shape.size() == 2 && !isColumn && shape.back() == channels && item.size() > 2)
      addAlongEnds(shape.front(), channels);
    if (shape.size() <= item.size() + 1)
      add(padded(shape, item.size() + 1 - shape.size()));
  }

  std::set<Shape> all;

private:
  /// With axes of size 1 before and after it.
  Shape padded(const Shape &shape, size_t before) const {
    Shape reading(item.size() + 1, 1);
    std::ranges::copy(shape, reading.begin() + before);
    return reading;
  }

  /// Channels come first or last.
  void addAlongEnds(int64_t rows, int64_t size) {
    for (const size_t axis : {size_t{1}, item.size()}) {
      Shape reading = padded({size}, axis);
      reading.front() = rows;
      add(reading);
    }
  }

  void add(const Shape &reading) {
    const auto repeatsTo = [](int64_t given, int64_t size) { return given == 1 || given == size; };
    if ((queries == 1 || repeatsTo(reading.front(), queries)) &&
        std::equal(reading.begin() + 1, reading.end(), item.begin(), repeatsTo))
      all.insert(reading);
  }

  const Shape &item;
  int64_t queries;
};

std::string spellReading(const Shape &reading) {
  const bool isForQueries = reading.front() == elementCount(reading);
  return concat(spell(reading), isForQueries ? " (one for each query)" : "");
}

Array repeated(const Array &array, const Shape &reading, const Shape &item) {
  const int64_t size = elementCount(item);
  const approx_array given{array.data, array.type, reading.front(),
                           elementCount(reading) / reading.front(), 0};
  std::vector<double> values(given.rows * size);
  for (int64_t input = 0; input < size; ++input) {
    int64_t column = 0;
    int64_t stride = size;
    for (size_t axis = 0; axis < item.size(); ++axis) {
      stride /= item[axis];
      column = column * reading[axis + 1] + input / stride % reading[axis + 1];
    }
    for (int64_t row = 0; row < given.rows; ++row)
      values[row * size + input] = valueAt(given, row, column);
  }
  return {{given.rows, size}, std::move(values)};
}

} // namespace

approx_array broadcast(Array &array, const Spread &spread, Allowance allowance) {
  const Shape &item = spread.item;
  const int64_t size = elementCount(item);
  const int64_t count = elementCount(array.shape);
  const approx_array column{array.data, array.type, count, 1, 0};
  if (count == 1 ||
      (spread.isOneForQuery && count > 0 && array.shape.size() > 1 && array.shape.front() == count))
    return column;
  if (count == 0 || holdsItems(array, {item, {size}})) {
    checkIsNoColumnOfQueries(array, item, spread.queries);
    return asRows(array, {item, {size}});
  }

  const std::set<Shape> readings = Readings(array, spread).all;
  if (readings.empty() && count == spread.queries)
    throw badInput("is as long as the queries, but is no column. Give a column with one number for "
                   "each query, as ",
                   spell({count, 1}), ", or an array with as many axes as one query, which has ",
                   spell(item));
  if (readings.empty())
    throw badInput("has shape ", spell(array.shape), ", but one query needs ", spell(item),
                   ". Give that, a shape that broadcasts against it, a list with one number for "
                   "each channel, or a column with one for each query, as ",
                   spread.queries > 1 ? spell({spread.queries, 1}) : "[queries, 1]");
  const Shape &reading = *readings.begin();
  if (readings.size() > 1)
    throw badInput("has shape ", spell(array.shape), ", which could be read as ",
                   spellReading(reading), " or as ", spellReading(*readings.rbegin()),
                   ". Give an array of the shape that you mean");
  if (reading.front() == count)
    return column;
  allowance.spend(elementCount({reading.front(), size}) * int64_t{sizeof(double)});
  array = repeated(array, reading, item);
  return {array.data, array.type, reading.front(), size, 0};
}

} // namespace approx::runtime
