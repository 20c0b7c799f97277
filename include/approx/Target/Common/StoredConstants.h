// A module's constants before the weights are put in.
#pragma once

#include <mlir/IR/BuiltinAttributeInterfaces.h>

#include <string>
#include <vector>

namespace approx {

/// Gives the numbers of a table that is made of parameters.
using ValueOf = llvm::function_ref<mlir::ElementsAttr(mlir::ElementsAttr)>;

/// Tables in a row. Each begins at a multiple of 64 bytes.
struct StoredConstants {
  /// Where a table of parameters goes.
  struct Gap {
    int64_t offset;
    mlir::ElementsAttr table;
  };

  /// What a table of so many bytes takes up.
  static int64_t roomFor(int64_t bytes);
  static int64_t roomFor(mlir::ElementsAttr table);

  /// `target` has `size` bytes of zeros, and is aligned to 8.
  void writeTo(char *target, ValueOf valueOf) const;

  int64_t size = 0;
  /// All but the gaps.
  std::string known;
  /// In the order of their offsets.
  std::vector<Gap> gaps;
};

} // namespace approx
