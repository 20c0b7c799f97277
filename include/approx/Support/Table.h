// Arrays of numbers as MLIR attributes: weights, edges and index tables.
#pragma once

#include <mlir/IR/BuiltinAttributes.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace approx {

/// A small table prints inline. A large one is a resource, which is neither hashed nor printed
/// with each op that uses it.
mlir::ElementsAttr makeTable(mlir::MLIRContext *context, llvm::ArrayRef<int64_t> shape,
                             llvm::ArrayRef<int32_t> values);
mlir::ElementsAttr makeTable(mlir::MLIRContext *context, llvm::ArrayRef<int64_t> shape,
                             llvm::ArrayRef<double> values);

/// As `makeTable`, but stored as f32 when that loses nothing.
mlir::ElementsAttr makeWeights(mlir::MLIRContext *context, llvm::ArrayRef<int64_t> shape,
                               llvm::ArrayRef<double> values);

/// Takes no copy of a large table, but keeps `owner`, which holds the values.
mlir::ElementsAttr makeWeights(mlir::MLIRContext *context, llvm::ArrayRef<int64_t> shape,
                               llvm::ArrayRef<float> values,
                               const std::shared_ptr<const void> &owner);

/// Exchanges the rows and columns of each matrix. Only a small table, or one of indices, is copied.
mlir::ElementsAttr transposeEach(mlir::ElementsAttr matrices);

/// Whether each number keeps its relative accuracy in f32. Parameters know this too.
bool fitsFloat32(mlir::ElementsAttr table);

/// True only if each number is an integer. Parameters know this in a network with levels.
bool isWhole(mlir::ElementsAttr table);

/// Frees the large tables that `root` does not use. Nothing else in its context may use them.
void releaseTablesUnusedBy(mlir::Operation *root);

/// 0, 1, 2, ...
mlir::ElementsAttr unchangedOrder(mlir::MLIRContext *context, int64_t size);

/// The permutation that undoes `order`.
mlir::ElementsAttr inverseOrder(mlir::ElementsAttr order);

/// False for a table of another type than `Table` reads, or a resource that lacks some of its data.
bool hasData(mlir::ElementsAttr table);

/// Row-major view of an i32, f32 or f64 table, which may be scaled and transposed. It lives as long
/// as the context. A table of parameters ends the process.
class Table {
public:
  explicit Table(mlir::ElementsAttr table);

  int64_t size() const { return count; }

  double operator[](int64_t index) const {
    if (!isTransposed && !rowScales.data && !columnScales.data)
      return source[index];
    const int64_t within = index % (rows * columns);
    const int64_t width = isTransposed ? rows : columns;
    return at(index / (rows * columns), within / width, within % width);
  }

  /// Quicker than the above. A table of rank 2 holds matrices of one row.
  double at(int64_t matrix, int64_t row, int64_t column) const {
    if (isTransposed)
      std::swap(row, column);
    double value = source[(matrix * rows + row) * columns + column];
    if (rowScales.data)
      value *= rowScales[matrix * rows + row];
    return columnScales.data ? value * columnScales[matrix * columns + column] : value;
  }

  template <typename Number>
  void copyTo(Number *target) const {
    for (int64_t index = 0; index < count; ++index)
      target[index] = static_cast<Number>((*this)[index]);
  }

  template <typename Number>
  std::vector<Number> toVector() const {
    std::vector<Number> values(count);
    copyTo(values.data());
    return values;
  }

private:
  struct Stored {
    Stored() = default;
    explicit Stored(mlir::ElementsAttr table);

    double operator[](int64_t index) const {
      const int64_t at = isSplat ? 0 : index;
      if (element == Element::F32)
        return static_cast<const float *>(data)[at];
      if (element == Element::F64)
        return static_cast<const double *>(data)[at];
      return static_cast<const int32_t *>(data)[at];
    }

    enum class Element { I32, F32, F64 };
    const void *data = nullptr;
    Element element = Element::I32;
    bool isSplat = false;
  };

  Stored source;
  Stored rowScales;
  Stored columnScales;
  int64_t count;
  /// Of each matrix of the source.
  int64_t rows;
  int64_t columns;
  bool isTransposed;
};

} // namespace approx
