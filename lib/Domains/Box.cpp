// The box domain: interval bound propagation.
#include "Bounds.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::box {

Buffers region(Builder &builder, abstract::RegionOp op) {
  const Grid grid = op.getType().getGrid();
  return kernel::map(builder, {grid}, [&](Body &body) {
    const Options options(builder, body);
    const Centred given{body.read(0, op.getOrder()),
                        body.read(grid.neurons(), op.getOrder()) + kUnderflow};
    const Interval whole = given.ends(Rounding(builder.getF64Type()));
    const Expr isCut = equals(options.read(APPROX_BOUNDS_BALL), 0);
    const Expr low = select(isCut, roundedDown(options.read(APPROX_BOUNDS_LOW)), -kInfinity);
    const Expr high = select(isCut, roundedUp(options.read(APPROX_BOUNDS_HIGH)), kInfinity);
    const Interval cut{max(low, whole.lower), min(high, whole.upper)};
    if (grid.element.isF64())
      return planesOf(cut);
    return planesOf(
        {roundedDown(cut.lower.to(grid.element)), roundedUp(cut.upper.to(grid.element))});
  });
}

Buffers hullOfRegion(Builder &builder, const Buffers &region) {
  return kernel::map(builder, {kernel::gridOf(region.planes[0])}, [&](Body &body) {
    const Interval core = boundsIn(body, region);
    const Expr ball = Options(builder, body).ball();
    return planesOf({roundedDown(core.lower - ball), roundedUp(core.upper + ball)});
  });
}

Buffers linear(Builder &builder, abstract::LinearOp op, ArrayRef<Buffers> inputs) {
  const Grid grid = abstract::gridOf(op);
  const AffineError error(grid, op.getTerms());
  kernel::ContractSpec spec{grid, op.getTerms(), {}, {false, true}, error.depth};
  for (auto [term, input] : llvm::zip(op.getTerms().getAsRange<net::TermAttr>(), inputs))
    spec.inputs.push_back(
        kernel::map(builder, kernel::MapSpec::as(input.planes[0]), [&](Body &body) {
          const Centred x = Centred::of(boundsIn(body, input));
          return Exprs{x.centre, error.operand(term, x.radius, abs(x.centre))};
        }));
  const bool hasBall = isa<abstract::RegionType>(op.getInputs()[0].getType());
  return kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    const Centred bias = error.bias(
        body, op, hasBall ? sums[1] + reachOfBall(builder, body, grid, op.getTerms()) : sums[1]);
    return planesOf(Centred{sums[0] + bias.centre, bias.radius}.ends(error.rounding));
  });
}

Buffers apply(Builder &builder, const Neuronwise &layer, const Buffers &input) {
  return kernel::map(
      builder, {.grid = kernel::gridOf(input.planes[0]), .sparse = layer.makesZeros()},
      [&](Body &body) { return planesOf(layer.imageOf(body, boundsIn(body, input))); });
}

Buffers slopes(Builder &builder, const Activation &activation, const Buffers &input) {
  return kernel::map(builder, {kernel::gridOf(input.planes[0])}, [&](Body &body) {
    return planesOf(slopesOf(activation, boundsIn(body, input)));
  });
}

Buffers jumps(Builder &builder, const Activation &activation, const Buffers &input) {
  return kernel::map(builder, {kernel::gridOf(input.planes[0])}, [&](Body &body) {
    const Expr size = select(mayJump(activation, boundsIn(body, input)), body.constant(1), 0);
    return planesOf({-size, size});
  });
}

Buffers factors(Builder &builder, abstract::FactorsOp op) {
  const Grid grid = op.getType().getGrid();
  const ElementsAttr order = unchangedOrder(op.getContext(), grid.neurons());
  const auto offset = static_cast<int64_t>(op.getOffset());
  return kernel::map(builder, {.grid = grid, .sparse = op.getSparse()}, [&](Body &body) {
    return Exprs{body.read(offset, order), body.read(offset + grid.neurons(), order)};
  });
}

Buffers meet(Builder &builder, const Buffers &first, const Buffers &second) {
  return kernel::map(builder, {kernel::gridOf(first.planes[0])}, [&](Body &body) {
    const Interval a = boundsIn(body, first);
    const Interval b = boundsIn(body, second);
    return planesOf({tighterLower(a.lower, b.lower), tighterUpper(a.upper, b.upper)});
  });
}

Buffers maximum(Builder &builder, const Buffers &first, const Buffers &second) {
  return kernel::map(builder, {kernel::gridOf(first.planes[0])}, [&](Body &body) {
    const Interval a = boundsIn(body, first);
    const Interval b = boundsIn(body, second);
    const Expr isBounded = isFinite(a.upper) & isFinite(b.upper);
    return planesOf({select(isDefined(a) & isDefined(b), tighterLower(a.lower, b.lower), NAN),
                     select(isBounded, max(a.upper, b.upper), NAN)});
  });
}

} // namespace approx::box
