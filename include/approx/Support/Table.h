// Arrays of numbers as MLIR attributes: weights, edges and index tables.
#pragma once

#include <mlir/IR/BuiltinAttributes.h>

#include <cstdint>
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

/// Frees the large tables that `root` does not use. Nothing else in its context may use them.
void releaseTablesUnusedBy(mlir::Operation *root);

/// 0, 1, 2, ...
mlir::ElementsAttr unchangedOrder(mlir::MLIRContext *context, int64_t size);

/// The permutation that undoes `order`.
mlir::ElementsAttr inverseOrder(mlir::ElementsAttr order);

/// Whether `table` is inline or a resource with all its data, which the readers below require.
bool hasData(mlir::ElementsAttr table);

/// Row-major view of an i32, f32 or f64 table. It lives as long as the context.
class Table {
public:
  explicit Table(mlir::ElementsAttr table);

  int64_t size() const { return count; }
  double operator[](int64_t index) const {
    const int64_t at = isSplat ? 0 : index;
    if (element == Element::F32)
      return static_cast<const float *>(data)[at];
    if (element == Element::F64)
      return static_cast<const double *>(data)[at];
    return static_cast<const int32_t *>(data)[at];
  }

  template <typename Number>
  std::vector<Number> toVector() const {
    std::vector<Number> values(count);
    for (int64_t index = 0; index < count; ++index)
      values[index] = static_cast<Number>((*this)[index]);
    return values;
  }

private:
  enum class Element { I32, F32, F64 };
  const void *data;
  int64_t count;
  Element element;
  bool isSplat;
};

} // namespace approx
