#include "Formats/Array.h"

#include <algorithm>
#include <unistd.h>

namespace approx::runtime {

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

Array readArray(const std::string &source, const Shape &imageShape, Allowance allowance) {
  if (std::optional<Array> list = parseList(source))
    return std::move(*list);
  if (access(source.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENAMETOOLONG))
    throw badInput("there is no such file. Give a file's path, or a list such as -1,0.5");
  const Bytes bytes = readFile(source, allowance);
  if (bytes.view.starts_with("PK\3\4"))
    throw badInput("is a zip archive, as .npz, .xlsx and .pt files are. Save the array by itself "
                   "with numpy.save, or as CSV");
  if (isNpy(bytes.view))
    return parseNpy(bytes, allowance);
  if (isImage(bytes.view))
    return parseImage(bytes.view, imageShape, allowance);
  return parseTable(bytes.view, allowance);
}

void checkIsNoColumnOfQueries(const Array &array, const Shape &item, int64_t queries) {
  const Shape &shape = array.shape;
  if (queries > 1 && shape.size() > 1 && shape.front() == queries &&
      elementCount(shape) == queries && elementCount(item) == queries)
    throw badInput("is a column of ", queries,
                   " numbers, which could be one for each query or one ",
                   "row for all. Give a single row, or a whole row for each query");
}

approx_array asRows(const Array &array, const std::vector<Shape> &itemShapes) {
  const auto isItem = [&](const Shape &shape) {
    return std::ranges::any_of(
        itemShapes, [&](const Shape &item) { return squeezed(item) == squeezed(shape); });
  };
  const int64_t columns = elementCount(itemShapes.front());
  if (elementCount(array.shape) == 0)
    throw badInput("has shape ", spell(array.shape), ", which holds no values. Give at least one");
  if (isItem(array.shape))
    return {array.data, array.type, 1, columns, 0};
  if (!array.shape.empty() && isItem({array.shape.begin() + 1, array.shape.end()}))
    return {array.data, array.type, array.shape.front(), columns, 0};

  std::string wanted;
  for (auto item = itemShapes.begin(); item != itemShapes.end(); ++item)
    if (std::find(itemShapes.begin(), item, *item) == item)
      wanted += concat(wanted.empty() ? "" : " or ", spell(*item));
  throw badInput("has shape ", spell(array.shape), ", but one query needs ", wanted,
                 ". Reshape or transpose it; a leading axis makes it many queries");
}

} // namespace approx::runtime
