// Arithmetic that builds IR: `a * b + 1` creates two `arith` ops and a constant.
#pragma once

#include <mlir/IR/Builders.h>

#include <concepts>

namespace approx {

/// A float, integer or truth value in the IR, scalar or vector. An operation is created at the
/// builder's insertion point and computes exactly what is written. Integers are signed.
class Expr {
public:
  Expr() = default;
  Expr(mlir::ImplicitLocOpBuilder &builder, mlir::Value value) : owner(&builder), ssa(value) {}

  /// `number`, rounded to nearest, in every lane of `type`.
  static Expr constant(mlir::ImplicitLocOpBuilder &builder, mlir::Type type, double number);
  static Expr integer(mlir::ImplicitLocOpBuilder &builder, mlir::Type type, int64_t number);

  /// A constant of this expression's type.
  template <typename Number>
  Expr like(Number number) const {
    if constexpr (std::is_integral_v<Number>)
      if (!isFloat())
        return integer(builder(), type(), static_cast<int64_t>(number));
    return constant(builder(), type(), static_cast<double>(number));
  }

  mlir::Value value() const { return ssa; }
  mlir::Type type() const { return ssa.getType(); }
  mlir::ImplicitLocOpBuilder &builder() const { return *owner; }
  bool isFloat() const;

  /// Converts each lane between integers or floats of any width.
  Expr to(mlir::Type element) const;
  /// The same bits in each lane, read as another type.
  Expr bitcast(mlir::Type element) const;

private:
  mlir::ImplicitLocOpBuilder *owner = nullptr;
  mlir::Value ssa;
};

using Exprs = llvm::SmallVector<Expr>;

Exprs toExprs(mlir::ImplicitLocOpBuilder &builder, mlir::ValueRange values);
llvm::SmallVector<mlir::Value> toValues(llvm::ArrayRef<Expr> expressions);

template <typename T>
concept Literal = std::is_arithmetic_v<T>;

// Either operand may be a C++ number, which takes the other's type.
#define APPROX_BINARY(name)                                                                        \
  Expr name(Expr a, Expr b);                                                                       \
  Expr name(Expr a, Literal auto b) { return name(a, a.like(b)); }                                 \
  Expr name(Literal auto a, Expr b) { return name(b.like(a), b); }
APPROX_BINARY(operator+)
APPROX_BINARY(operator-)
APPROX_BINARY(operator*)
APPROX_BINARY(operator/)
APPROX_BINARY(operator%)
APPROX_BINARY(operator&)
APPROX_BINARY(operator|)
APPROX_BINARY(operator^)
APPROX_BINARY(operator<<)
APPROX_BINARY(operator>>)
// As in C, a comparison with a NaN is false, except that `differs` is true.
APPROX_BINARY(operator<)
APPROX_BINARY(operator<=)
APPROX_BINARY(operator>)
APPROX_BINARY(operator>=)
APPROX_BINARY(equals)
APPROX_BINARY(differs)
// If either operand is a NaN, these give the second.
APPROX_BINARY(min)
APPROX_BINARY(max)
#undef APPROX_BINARY

Expr operator-(Expr a);
Expr operator!(Expr a);
Expr abs(Expr a);
Expr sqrt(Expr a);

Expr select(Expr condition, Expr ifTrue, Expr ifFalse);
Expr select(Expr condition, Expr ifTrue, Literal auto ifFalse) {
  return select(condition, ifTrue, ifTrue.like(ifFalse));
}
Expr select(Expr condition, Literal auto ifTrue, Expr ifFalse) {
  return select(condition, ifFalse.like(ifTrue), ifFalse);
}

/// `x` moved into [low, high]. A NaN gives `low`.
inline Expr clamp(Expr x, Expr low, Expr high) { return min(max(x, low), high); }

/// `factor * x`, with no operation for a factor of 1. A factor of 0 gives 0 even if x is a NaN.
Expr scaled(double factor, Expr x);

} // namespace approx
