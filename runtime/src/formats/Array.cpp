#include "formats/Array.h"

#include <algorithm>

namespace approx::runtime {
namespace {

bool isItem(const Shape &shape, const std::vector<Shape> &itemShapes) {
  return std::ranges::any_of(itemShapes,
                             [&](const Shape &item) { return squeezed(item) == squeezed(shape); });
}

} // namespace

Array::Array(Shape shape, std::vector<double> values) : shape(std::move(shape)) {
  auto held = std::make_shared<const std::vector<double>>(std::move(values));
  data = held->data();
  owner = std::move(held);
}

int64_t elementCount(const Shape &shape) {
  constexpr int64_t kMostElements = int64_t{1} << 48;
  int64_t count = 1;
  for (const int64_t size : shape)
    if (__builtin_mul_overflow(count, size, &count) || count > kMostElements)
      throw badInput("its shape ", spell(shape), " is too large");
  return count;
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void checkIsNoColumnOfQueries(const Array &array, const Shape &item, int64_t queries) {
  const Shape &shape = array.shape;
  if (queries > 1 && shape.size() > 1 && shape.front() == queries &&
      elementCount(shape) == queries && elementCount(item) == queries)
    throw badInput("is a column of ", queries,
                   " numbers, which could be one for each query or one ",
                   "row for all. Give a single row, or a whole row for each query");
}

void checkHasNoEmptyColumn(const Array &array, int64_t itemSize) {
  if (array.emptyColumn == 0 || itemSize == 1)
    return;
  // A single column may be one query, saved with the empty columns of the sheet around it.
  const int64_t columns = array.shape.back();
  if (columns < itemSize &&
      (array.fullWidth == itemSize || (columns > 1 && array.fullWidth > itemSize)))
    throw badInput("column ", array.emptyColumn, " is empty, which leaves ", columns, " of the ",
                   itemSize, " that one query needs. Fill it in");
}

bool holdsItems(const Array &array, const std::vector<Shape> &itemShapes) {
  return isItem(array.shape, itemShapes) ||
         (!array.shape.empty() && isItem({array.shape.begin() + 1, array.shape.end()}, itemShapes));
}

approx_array asRows(const Array &array, const std::vector<Shape> &itemShapes) {
  const int64_t columns = elementCount(itemShapes.front());
  if (elementCount(array.shape) == 0)
    throw badInput("has shape ", spell(array.shape), ", which holds no values. Give at least one");
  if (holdsItems(array, itemShapes))
    return {array.data, array.type, elementCount(array.shape) / columns, columns, 0};

  std::string wanted;
  for (auto item = itemShapes.begin(); item != itemShapes.end(); ++item)
    if (std::find(itemShapes.begin(), item, *item) == item)
      wanted += concat(wanted.empty() ? "" : " or ", spell(*item));
  throw badInput("has shape ", spell(array.shape), ", but one query needs ", wanted,
                 ". Reshape or transpose it; a leading axis makes it many queries");
}

} // namespace approx::runtime
