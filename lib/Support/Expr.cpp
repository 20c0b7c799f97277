#include "approx/Support/Expr.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/IR/TypeUtilities.h>

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace approx {
namespace {

template <typename Op, typename... Arguments>
Expr create(Expr context, Arguments... arguments) {
  return {context.builder(), Op::create(context.builder(), arguments...)};
}

template <typename FloatOp, typename IntegerOp = FloatOp>
Expr binary(Expr a, Expr b) {
  return a.isFloat() ? create<FloatOp>(a, a.value(), b.value())
                     : create<IntegerOp>(a, a.value(), b.value());
}

Expr compare(CmpFPredicate ofFloats, CmpIPredicate ofIntegers, Expr a, Expr b) {
  return a.isFloat() ? create<arith::CmpFOp>(a, ofFloats, a.value(), b.value())
                     : create<arith::CmpIOp>(a, ofIntegers, a.value(), b.value());
}

Expr splat(ImplicitLocOpBuilder &builder, Type type, TypedAttr lane) {
  if (auto vector = dyn_cast<VectorType>(type))
    lane = DenseElementsAttr::get(vector, lane);
  return {builder, arith::ConstantOp::create(builder, lane)};
}

Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

} // namespace

Expr Expr::constant(ImplicitLocOpBuilder &builder, Type type, double number) {
  return splat(builder, type, builder.getFloatAttr(getElementTypeOrSelf(type), number));
}

Expr Expr::integer(ImplicitLocOpBuilder &builder, Type type, int64_t number) {
  const Type element = getElementTypeOrSelf(type);
  const APInt bits = APInt(64, number).trunc(element.getIntOrFloatBitWidth());
  return splat(builder, type, builder.getIntegerAttr(element, bits));
}

bool Expr::isFloat() const { return isa<FloatType>(getElementTypeOrSelf(ssa)); }

Expr Expr::to(Type element) const {
  const Type target = withElement(type(), element);
  if (target == type())
    return *this;
  if (isFloat() != isa<FloatType>(element))
    return isFloat() ? create<arith::FPToSIOp>(*this, target, ssa)
                     : create<arith::SIToFPOp>(*this, target, ssa);
  const unsigned width = getElementTypeOrSelf(ssa).getIntOrFloatBitWidth();
  if (element.getIntOrFloatBitWidth() < width)
    return isFloat() ? create<arith::TruncFOp>(*this, target, ssa)
                     : create<arith::TruncIOp>(*this, target, ssa);
  if (isFloat())
    return create<arith::ExtFOp>(*this, target, ssa);
  // Truth values, and the 8 or 16 bits of a lane mask, have no sign.
  return width < 32 ? create<arith::ExtUIOp>(*this, target, ssa)
                    : create<arith::ExtSIOp>(*this, target, ssa);
}

Expr Expr::bitcast(Type element) const {
  return create<arith::BitcastOp>(*this, withElement(type(), element), ssa);
}

Exprs toExprs(ImplicitLocOpBuilder &builder, ValueRange values) {
  Exprs expressions;
  for (const Value value : values)
    expressions.emplace_back(builder, value);
  return expressions;
}

SmallVector<Value> toValues(ArrayRef<Expr> expressions) {
  return llvm::map_to_vector(expressions, [](Expr expression) { return expression.value(); });
}

Expr operator+(Expr a, Expr b) { return binary<arith::AddFOp, arith::AddIOp>(a, b); }
Expr operator-(Expr a, Expr b) { return binary<arith::SubFOp, arith::SubIOp>(a, b); }
Expr operator*(Expr a, Expr b) { return binary<arith::MulFOp, arith::MulIOp>(a, b); }
Expr operator/(Expr a, Expr b) { return binary<arith::DivFOp, arith::DivSIOp>(a, b); }
Expr operator%(Expr a, Expr b) { return binary<arith::RemSIOp>(a, b); }
Expr operator&(Expr a, Expr b) { return binary<arith::AndIOp>(a, b); }
Expr operator|(Expr a, Expr b) { return binary<arith::OrIOp>(a, b); }
Expr operator^(Expr a, Expr b) { return binary<arith::XOrIOp>(a, b); }
Expr operator<<(Expr a, Expr b) { return binary<arith::ShLIOp>(a, b); }
Expr operator>>(Expr a, Expr b) { return binary<arith::ShRSIOp>(a, b); }

Expr operator<(Expr a, Expr b) { return compare(CmpFPredicate::OLT, CmpIPredicate::slt, a, b); }
Expr operator<=(Expr a, Expr b) { return compare(CmpFPredicate::OLE, CmpIPredicate::sle, a, b); }
Expr operator>(Expr a, Expr b) { return compare(CmpFPredicate::OGT, CmpIPredicate::sgt, a, b); }
Expr operator>=(Expr a, Expr b) { return compare(CmpFPredicate::OGE, CmpIPredicate::sge, a, b); }
Expr equals(Expr a, Expr b) { return compare(CmpFPredicate::OEQ, CmpIPredicate::eq, a, b); }
Expr differs(Expr a, Expr b) { return compare(CmpFPredicate::UNE, CmpIPredicate::ne, a, b); }

Expr min(Expr a, Expr b) { return select(a < b, a, b); }
Expr max(Expr a, Expr b) { return select(a > b, a, b); }

Expr operator-(Expr a) { return a.isFloat() ? create<arith::NegFOp>(a, a.value()) : 0 - a; }
Expr operator!(Expr a) { return a ^ 1; }
Expr abs(Expr a) { return create<math::AbsFOp>(a, a.value()); }
Expr sqrt(Expr a) { return create<math::SqrtOp>(a, a.value()); }

Expr select(Expr condition, Expr ifTrue, Expr ifFalse) {
  return create<arith::SelectOp>(condition, condition.value(), ifTrue.value(), ifFalse.value());
}

Expr scaled(double factor, Expr x) {
  if (factor == 0)
    return x.like(0);
  return factor == 1 ? x : factor * x;
}

} // namespace approx
