// Builds straight-line scalar IR and runs it, with the rounding of its own types.
#pragma once

#include "approx/Support/Expr.h"

#include <mlir/IR/OwningOpRef.h>

#include <array>
#include <functional>
#include <map>
#include <vector>

namespace approx::test {

mlir::MLIRContext &context();

/// One operand or result, for each of many runs.
using Column = std::vector<double>;

class ScalarCode {
public:
  /// `build` takes `arity` floats of `width` bits and returns floats.
  ScalarCode(int width, int arity, llvm::function_ref<Exprs(const Exprs &)> build);

  std::vector<Column> run(const std::vector<Column> &operands);

  /// How many ops are left without constants, repeats and dead code: all, or those of one name.
  int count(llvm::StringRef name = "") const;

private:
  static constexpr size_t kLanes = 128;
  /// A float is held as the bits of a double, and an integer is sign-extended.
  using Lanes = std::array<int64_t, kLanes>;

  std::function<void()> translate(mlir::Operation &op);

  mlir::OwningOpRef<mlir::Operation *> function;
  mlir::Block *body;
  std::map<void *, Lanes> registers;
  std::vector<std::function<void()>> steps;
};

} // namespace approx::test
