// The box domain: interval bound propagation.
#include "Bounds.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::box {
namespace {

/// A bound that the precision holds stays as it is, so that a kink stays at an end.
Interval narrowed(Interval exact, Type element) {
  if (element.isF64())
    return exact;
  const Interval near{exact.lower.to(element), exact.upper.to(element)};
  const Type wide = exact.lower.type();
  return {select(near.lower.to(wide) > exact.lower, roundedDown(near.lower), near.lower),
          select(near.upper.to(wide) < exact.upper, roundedUp(near.upper), near.upper)};
}

/// `known`, cut by whichever of the other's bounds are finite.
Interval cutBy(Interval known, Interval other) {
  return {select(isFinite(other.lower), tighterLower(known.lower, other.lower), known.lower),
          select(isFinite(other.upper), tighterUpper(known.upper, other.upper), known.upper)};
}

/// Short binary fractions: the multiples of a power of two that is far above a usual rounding
/// error.
struct Lattice {
  explicit Lattice(Type element)
      : spacing(element.isF32() ? 0x1p-6 : 0x1p-30), shift(spacing / Rounding(element).unit / 2) {}

  /// From `shift` on, every number is one. Below it, adding it makes the processor round.
  Expr nearest(Expr x) const {
    const Expr toward = select(x < 0, x.like(-shift), shift);
    return select(abs(x) < shift, (x + toward) - toward, x);
  }

  Expr holds(Expr x) const { return equals(nearest(x), x) & isFinite(x); }

  /// Tighter bounds on an interval whose own ends it holds. Rounding keeps the order of numbers,
  /// and leaves those ends where they are.
  Interval snapped(Interval bounds) const { return {nearest(bounds.lower), nearest(bounds.upper)}; }

  double spacing;
  double shift;
};

} // namespace

Buffers region(Builder &builder, abstract::RegionOp op) {
  const Grid grid = op.getType().getGrid();
  return kernel::map(builder, {grid}, [&](Body &body) {
    const Centred given{body.read("center", op.getOrder()),
                        body.read("radius", op.getOrder()) + kUnderflow};
    const Interval whole = given.ends(Rounding(builder.getF64Type()));
    const Expr isCut = equals(body.read("ball"), 0);
    const Expr low = select(isCut, roundedDown(body.read("clip_low")), -kInfinity);
    const Expr high = select(isCut, roundedUp(body.read("clip_high")), kInfinity);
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
    const Expr ball = ballOf(body);
    return planesOf({roundedDown(core.lower - ball), roundedUp(core.upper + ball)});
  });
}

Buffers linear(Builder &builder, abstract::LinearOp op, ArrayRef<Buffers> inputs) {
  const Grid grid = abstract::gridOf(op);
  const AffineError error(op, grid, op.getTerms());
  kernel::ContractSpec spec{grid, op.getTerms(), {}, {false, true}, error.depth};
  spec.weights = weightsOf(op, inputs);
  const bool hasBall = isa<abstract::RegionType>(op.getInputs()[0].getType());
  // A third sum counts the operands whose ends are not on the lattice.
  const bool holdsBias = grid.element.isF64() || !op.getBias() || isWhole(op.getBiasAttr());
  const bool snaps = op.getWhole() && holdsBias && !hasBall;
  const Lattice lattice(grid.element);
  if (snaps)
    spec.absolute.push_back(true);
  for (auto [term, input] : llvm::zip(op.getTerms().getAsRange<net::TermAttr>(), inputs))
    spec.inputs.push_back(
        kernel::map(builder, kernel::MapSpec::as(input.planes[0]), [&](Body &body) {
          const Interval ends = boundsIn(body, input);
          const Centred x = Centred::of(ends);
          Exprs planes{x.centre, error.operand(term, x.radius, abs(x.centre))};
          if (snaps)
            planes.push_back(
                select(lattice.holds(ends.lower) & lattice.holds(ends.upper), body.constant(0), 1));
          return planes;
        }));
  return kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    const auto whole = [&](net::TermAttr term) { return 1 + error.rounding.ofWeights(term); };
    const Centred bias = error.bias(addendOf(body, op, inputs),
                                    hasBall ? sums[1] + error.ofBall(body, whole) : sums[1]);
    const Interval ends = Centred{sums[0] + bias.centre, bias.radius}.ends(error.rounding);
    if (!snaps)
      return planesOf(ends);
    const Interval exact = lattice.snapped(ends);
    const Expr isOnLattice = equals(sums[2], 0) & lattice.holds(bias.centre);
    return Exprs{select(isOnLattice, exact.lower, ends.lower),
                 select(isOnLattice, exact.upper, ends.upper)};
  });
}

Buffers apply(Builder &builder, const Neuronwise &layer, const Buffers &input) {
  return kernel::map(
      builder, {.grid = kernel::gridOf(input.planes[0]), .sparse = layer.makesZeros()},
      [&](Body &body) { return planesOf(layer.imageOf(body, boundsIn(body, input))); });
}

Buffers slopes(Builder &builder, const Activation &activation, const Buffers &input) {
  return kernel::map(builder, {kernel::gridOf(input.planes[0])}, [&](Body &body) {
    return planesOf(formula::slopesOf(activation, boundsIn(body, input)));
  });
}

Buffers jumps(Builder &builder, const Activation &activation, const Buffers &input) {
  return kernel::map(builder, {kernel::gridOf(input.planes[0])}, [&](Body &body) {
    const Expr size = select(mayJump(activation, boundsIn(body, input)), body.constant(1), 0);
    return planesOf({-size, size});
  });
}

Buffers given(Builder &builder, abstract::GivenOp op, ArrayRef<Buffers> within) {
  const Grid grid = op.getType().getGrid();
  return kernel::map(builder, {.grid = grid, .sparse = op.getSparse()}, [&](Body &body) {
    const auto read = [&](const std::string &field) {
      return body.read(field, op.getOrder(), static_cast<int64_t>(op.getOffset()));
    };
    const Interval box =
        narrowed({read(lowerOf(op.getField())), read(upperOf(op.getField()))}, grid.element);
    return planesOf(within.empty() ? box : cutBy(boundsIn(body, within[0]), box));
  });
}

Buffers split(Builder &builder, abstract::SplitOp op, const Buffers &input) {
  const Grid grid = op.getType().getGrid();
  const ElementsAttr order = unchangedOrder(op.getContext(), grid.neurons());
  return kernel::map(builder, {grid}, [&](Body &body) {
    const Interval whole = boundsIn(body, input);
    const Expr given = body.read("slot", order, static_cast<int64_t>(op.getOffset()));
    // A neuron that may be undefined must stay so.
    const Expr slot = select(magnitudeOf(whole) < kInfinity, given.to(grid.element), -1);
    body.where((given >= 0) & (slot < 0), {}, [&] {
      body.writeRow(body.constant(NAN), "point", given.to(grid.element));
      return Exprs();
    });
    Exprs planes = body.where(slot >= 0, planesOf(whole), [&] {
      const Interval part = cutBy(
          whole, narrowed({body.readRow("split_lower", slot), body.readRow("split_upper", slot)},
                          grid.element));
      // Any box holds an empty part.
      return Exprs{part.lower, max(part.lower, part.upper)};
    });
    planes.push_back(slot);
    return planes;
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
