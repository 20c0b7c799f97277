#include "approx/Dialect/Kernel/Formulas.h"

#include "approx/Dialect/Kernel/Kernel.h"

#include <mlir/IR/Dominance.h>
#include <mlir/IR/Iterators.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/Transforms/CSE.h>

using namespace mlir;

namespace approx {
namespace {

struct Rule {
  StringLiteral name;
  size_t inputs;
  size_t outputs;
  Exprs (*build)(const Activation &f, ArrayRef<Expr> x);
};

Exprs endsOf(Interval x) { return {x.lower, x.upper}; }

constexpr Rule kImage{"image", 2, 2, [](const Activation &f, ArrayRef<Expr> x) {
                        return endsOf(imageOf(f, {x[0], x[1]}));
                      }};
constexpr Rule kSlopes{"slopes", 2, 2, [](const Activation &f, ArrayRef<Expr> x) {
                         return endsOf(slopesOf(f, {x[0], x[1]}));
                       }};
constexpr Rule kBand{"band", 2, 3, [](const Activation &f, ArrayRef<Expr> x) {
                       const Band band = bandAround(f, {x[0], x[1]});
                       return Exprs{band.slope, band.offset.lower, band.offset.upper};
                     }};
constexpr Rule kLines{"lines", 2, 8, [](const Activation &f, ArrayRef<Expr> x) {
                        const auto [below, above] = linesAround(f, {x[0], x[1]});
                        Exprs all;
                        for (const Line line : {below.usual, below.other, above.usual, above.other})
                          all.append({line.slope, line.intercept});
                        return all;
                      }};
constexpr Rule kValue{
    "value", 1, 1, [](const Activation &f, ArrayRef<Expr> x) { return Exprs{evaluate(f, x[0])}; }};
constexpr Rule kSlope{"slope", 1, 1, [](const Activation &f, ArrayRef<Expr> x) {
                        return Exprs{isPiecewiseLinear(f.pieces())
                                         ? bandAround(f, {x[0], x[0]}).slope
                                         : f.derivative(Enclosure::estimate(x[0])).lower};
                      }};

const Rule *ruleOf(kernel::FormulaOp op) {
  for (const Rule *rule : {&kImage, &kSlopes, &kBand, &kLines, &kValue, &kSlope})
    if (rule->name == op.getRule())
      return rule;
  return nullptr;
}

Exprs apply(const Rule &rule, const Activation &f, const Exprs &x) {
  if (isPiecewiseLinear(f.pieces()))
    return rule.build(f, x);
  ImplicitLocOpBuilder &builder = x[0].builder();
  return toExprs(builder,
                 kernel::FormulaOp::create(builder, SmallVector<Type>(rule.outputs, x[0].type()),
                                           rule.name, f.attribute, toValues(x))
                     .getResults());
}

} // namespace

LogicalResult kernel::FormulaOp::verify() {
  const Rule *rule = ruleOf(*this);
  if (!rule || !activations().find(getFunction()))
    return emitOpError("names no rule of a known activation");
  if (getInputs().size() != rule->inputs || getOutputs().size() != rule->outputs ||
      !llvm::all_equal(getInputs().getTypes()) ||
      llvm::count(getOutputs().getTypes(), getInputs()[0].getType()) != std::ssize(getOutputs()))
    return emitOpError() << "takes " << rule->inputs << " numbers and gives " << rule->outputs
                         << ", all of one type";
  return success();
}

namespace formula {

Interval imageOf(const Activation &f, Interval x) {
  const Exprs y = apply(kImage, f, endsOf(x));
  return {y[0], y[1]};
}

Interval slopesOf(const Activation &f, Interval x) {
  const Exprs y = apply(kSlopes, f, endsOf(x));
  return {y[0], y[1]};
}

Band bandAround(const Activation &f, Interval x) {
  const Exprs y = apply(kBand, f, endsOf(x));
  return {y[0], {y[1], y[2]}};
}

Relaxation linesAround(const Activation &f, Interval x) {
  const Exprs y = apply(kLines, f, endsOf(x));
  return {.below = {{y[0], y[1]}, {y[2], y[3]}}, .above = {{y[4], y[5]}, {y[6], y[7]}}};
}

Expr evaluate(const Activation &f, Expr x) { return apply(kValue, f, {x})[0]; }
Expr slopeAt(const Activation &f, Expr x) { return apply(kSlope, f, {x})[0]; }

void expandAllIn(Operation *kernel) {
  if (!kernel::holds<kernel::FormulaOp>(kernel))
    return;
  kernel->walk([](kernel::FormulaOp op) {
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    op.replaceAllUsesWith(toValues(ruleOf(op)->build(*activations().find(op.getFunction()),
                                                     toExprs(builder, op.getInputs()))));
    op.erase();
  });
  kernel->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!isa<kernel::KernelDialect>(op->getDialect()) && op->use_empty())
      op->erase();
  });
  IRRewriter rewriter(kernel->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
}

} // namespace formula
} // namespace approx
