// Chains whose value and slope have twice float64's precision, for the layers whose errors a deep
// network would magnify beyond its outputs.
#include "Bounds.h"
#include "ChainActivate.h"

using namespace mlir;

namespace approx::chain {
namespace {

/// What rounding a decimal may have taken from a number of the query, as a share of its size.
Expr decimalError(const Body &body) {
  return select(isSet(body, "exact"), 0, body.constant(kUnitRoundoff));
}

/// A chain times a piece's slope, plus its intercept. `bends` are the result's.
PreciseNeuron alongPiece(const PreciseNeuron &x, const Piece &piece, Expr bends) {
  const DoubleWord intercept = widened(bends.like(piece.intercept));
  if (piece.slope == 0)
    return {intercept, widened(bends.like(0)), bends.like(0), bends};
  if (piece.slope == 1 && piece.intercept == 0)
    return {x.value, x.slope, x.radius, bends};
  const Expr slope = bends.like(piece.slope);
  const Expr rounding = (2 * kDoubleWordError) * (abs(slope) * x.size() + abs(intercept.high)) +
                        kUnitRoundoff * bends + kUnderflow;
  return {slope * x.value + intercept, slope * x.slope,
          (abs(slope) * x.radius + rounding) * kInflate, bends};
}

PreciseNeuron either(Expr condition, const PreciseNeuron &a, const PreciseNeuron &b) {
  return {select(condition, a.value, b.value), select(condition, a.slope, b.slope),
          select(condition, a.radius, b.radius), select(condition, a.bends, b.bends)};
}

} // namespace

Buffers centre(Builder &builder, abstract::CentreOp op) {
  return kernel::map(builder, {op.getType().getGrid()}, [&](Body &body) {
    const Expr value = body.read("center", op.getOrder());
    const Expr radius =
        (body.read("radius", op.getOrder()) + decimalError(body) * abs(value)) * kInflate +
        kUnderflow;
    return Neuron{value, body.constant(0), radius, body.constant(0)}.planes();
  });
}

Buffers preciseSeed(Builder &builder, abstract::SegmentOp op) {
  return kernel::map(builder, {op.getType().getGrid()}, [&](Body &body) {
    const Expr from = body.read("from", op.getOrder());
    const Expr to = body.read("to", op.getOrder());
    const DoubleWord change = twoSum(to, -from);
    const DoubleWord before = body.read("begin") * change;
    // The value takes a product and a sum, and the slope two products and their difference.
    const Expr share = decimalError(body) + 8 * kDoubleWordError;
    return PreciseNeuron{widened(from) + before, body.read("end") * change + -before,
                         share * (abs(from) + abs(to)) * kInflate + spreadOf(body, op) + kUnderflow,
                         body.constant(0)}
        .planes();
  });
}

Buffers preciseLinear(Builder &builder, abstract::LinearOp op, ArrayRef<Buffers> inputs,
                      ArrayRef<Value> wanted) {
  const Grid grid = abstract::gridOf(op);
  const ArrayAttr terms = op.getTerms();
  kernel::ContractSpec pairs{
      grid, terms, {}, SmallVector<bool>(4, false), depthFor(kernel::Summing::Running, terms)};
  pairs.compensated = true;
  kernel::ContractSpec rest{grid, terms, {}, {true}, depthFor(kernel::Summing::ByEdge, terms)};
  rest.wanted.assign(wanted);
  for (auto [term, input] : llvm::zip(terms.getAsRange<net::TermAttr>(), inputs)) {
    const Buffers operands =
        kernel::map(builder, kernel::MapSpec::as(input.planes[0]), [&](Body &body) {
          const PreciseNeuron x = PreciseNeuron::of(body, input);
          const Expr error =
              (kernel::compensatedError(pairs.depth) + term.relativeError()) * x.size() +
              (sumError(rest.depth) + term.relativeError()) * x.bends;
          const Expr radius = unlessBeyond(net::limitAround(op), x.radius + x.size() + x.bends,
                                           scaled(1 + term.relativeError(), x.radius) + error);
          return Exprs{x.value.high, x.value.low, x.slope.high, x.slope.low, radius};
        });
    pairs.inputs.push_back(Buffers::of(ValueRange(operands.planes).drop_back()));
    rest.inputs.push_back({{operands.planes.back()}, input.rows});
  }
  const Buffers products =
      kernel::contract(builder, pairs, [](Body &, const Exprs &sums) { return sums; });
  return kernel::contract(builder, rest, [&](Body &body, const Exprs &errors) {
    const Exprs sums = body.get(products.planes);
    const Centred bias = addendOf(body, op, inputs);
    const Expr radius = errors[0] + kDoubleWordError * abs(bias.centre) + bias.radius + kUnderflow;
    return PreciseNeuron{DoubleWord{sums[0], sums[1]} + widened(bias.centre),
                         twoSum(sums[2], sums[3]), radius * kInflate,
                         sumOfBends(body, anyHasRows(inputs))}
        .planes();
  });
}

Expr isOnOnePiece(const Pieces &pieces, Interval reach) {
  Expr isClear = isFinite(reach.lower) & isFinite(reach.upper);
  for (const Piece &piece : llvm::drop_end(pieces))
    isClear = isClear & ((reach.lower > piece.upTo) | (reach.upper < piece.upTo));
  return isClear;
}

PreciseNeuron keptPrecise(const PreciseNeuron &x, const Pieces &pieces, Expr isStraight,
                          const Neuron &rounded) {
  PreciseNeuron straight = alongPiece(x, pieces.front(), rounded.bends);
  for (auto [before, piece] : llvm::zip(pieces, llvm::drop_begin(pieces)))
    straight = either(x.value.high > before.upTo, alongPiece(x, piece, rounded.bends), straight);
  return either(isStraight, straight, PreciseNeuron::of(rounded));
}

} // namespace approx::chain
