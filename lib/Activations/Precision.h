// The constants of f32 and f64, for code that is written once for both.
#pragma once

#include "approx/Support/Expr.h"
#include "approx/Support/Rounding.h"

#include <mlir/IR/TypeUtilities.h>

namespace approx {

class Precision {
public:
  explicit Precision(Expr x) : single(mlir::getElementTypeOrSelf(x.type()).isF32()) {}

  template <typename T>
  T pick(T inF32, T inF64) const {
    return single ? inF32 : inF64;
  }

  int fractionBits() const { return pick(23, 52); }
  double unitRoundoff() const { return pick(0x1p-24, kUnitRoundoff); }
  /// Exceeds any error from underflow, and is far above the subnormal range, which is slow.
  double underflow() const { return pick(0x1p-100, kUnderflow); }

  double nearest(double number) const { return single ? static_cast<float>(number) : number; }
  /// The nearest number of this precision that is not below `number`.
  double up(double number) const {
    const double rounded = nearest(number);
    return rounded >= number ? rounded : std::nextafterf(static_cast<float>(rounded), INFINITY);
  }
  double down(double number) const { return 0 - up(-number); }

private:
  bool single;
};

} // namespace approx
