// The size of a layer.
#pragma once

#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/DialectImplementation.h>

namespace approx {

struct Shape {
  int64_t sites;
  int64_t channels;

  int64_t neurons() const { return sites * channels; }
  bool operator==(const Shape &) const = default;
};

/// A shape, and the float type that is computed on it. It prints as `16x8xf64`.
struct Grid : Shape {
  mlir::Type element;

  bool operator==(const Grid &) const = default;
};

inline llvm::hash_code hash_value(const Grid &grid) {
  return llvm::hash_combine(grid.sites, grid.channels, grid.element);
}

inline mlir::AsmPrinter &operator<<(mlir::AsmPrinter &printer, const Grid &grid) {
  return printer << grid.sites << 'x' << grid.channels << 'x' << grid.element;
}

} // namespace approx

template <>
struct mlir::FieldParser<approx::Grid> {
  static FailureOr<approx::Grid> parse(AsmParser &parser) {
    SmallVector<int64_t> sizes;
    Type element;
    if (parser.parseDimensionList(sizes, /*allowDynamic=*/false) || parser.parseType(element))
      return failure();
    if (sizes.size() != 2 || sizes[0] < 1 || sizes[1] < 1 || !(element.isF32() || element.isF64()))
      return parser.emitError(parser.getCurrentLocation(),
                              "expected sites x channels x f32 or f64");
    return approx::Grid{{sizes[0], sizes[1]}, element};
  }
};
