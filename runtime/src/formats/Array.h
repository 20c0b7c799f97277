// Arrays as users give them: .npy files, text tables, images and inline lists.
#pragma once

#include "formats/File.h"

#include <optional>

namespace approx::runtime {

/// A heading, title or comment above a table's numbers.
struct Caption {
  std::vector<std::string> cells;
  bool fitsColumns = true; ///< Whether it has a cell for each column.
  bool isRemark = false;   ///< Whether it is a comment, or is separated as the rows are not.
};

/// In row-major order. Each value is the stored one, or the nearest float64 to it.
struct Array {
  Array() = default;
  Array(Shape shape, std::vector<double> values);

  Shape shape;
  approx_type type = APPROX_FLOAT64;
  const void *data = nullptr;
  std::shared_ptr<const void> owner;
  /// Quotes a skipped line of a table that has as many cells as a row, if there is one.
  std::string heading;
  std::vector<Caption> captions;
  bool isTable = false;
  /// A table's empty columns at either side are left out. These are its width with them, and the
  /// first of them, from 1.
  int64_t fullWidth = 0;
  int64_t emptyColumn = 0;
};

/// Throws if the product is beyond any memory.
int64_t elementCount(const Shape &shape);

/// Without its axes of size 1, which do not change the order of elements.
Shape squeezed(Shape shape);

/// `source` is an inline list or a path. An image is laid out to suit `imageShape`.
Array readArray(const std::string &source, const Shape &imageShape, Allowance allowance);

/// The array as one row for each query. It holds one item, or has a leading axis of them, and an
/// item has one of the given shapes, which are all of one size.
approx_array asRows(const Array &array, const std::vector<Shape> &itemShapes);

/// Whether `asRows` takes it.
bool holdsItems(const Array &array, const std::vector<Shape> &itemShapes);

/// Throws if a table's row would have an item's size, but for columns that are empty.
void checkHasNoEmptyColumn(const Array &array, int64_t itemSize);

/// Throws if a column could be one number for each query as well as one for each of an item's.
void checkIsNoColumnOfQueries(const Array &array, const Shape &item, int64_t queries);

bool isNpy(std::string_view bytes);
Array parseNpy(const Bytes &bytes, Allowance &allowance);

/// What goes before float64 values in a .npy file.
std::string npyHeader(const Shape &shape);

bool isImage(std::string_view bytes);
Array parseImage(std::string_view bytes, const Shape &wanted, Allowance &allowance);

/// Gives [rows, columns].
Array parseTable(std::string_view bytes, Allowance &allowance);

/// For a table's `heading` that would make as much sense as a row.
Error headingOrRow(const std::string &line);

/// Gives [1, count], or nothing if the text is not a list of numbers.
std::optional<Array> parseList(std::string_view text);

/// A decimal with a point, or a fraction, rounded to nearest. NaN and infinity are numbers here.
std::optional<double> parseNumber(std::string_view text);

/// Both are whole numbers that float64 holds exactly, so one division rounds it to nearest.
struct Fraction {
  double numerator;
  int64_t denominator; ///< Positive.
};

/// Like 8/255 or -0.485/0.229.
std::optional<Fraction> parseFraction(std::string_view text);

} // namespace approx::runtime
