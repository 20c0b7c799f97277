// Chains that a query's options make coarser: with boxes or bands in place of breakpoints, and with
// symbols in place of a radius.
#include "ChainActivate.h"

namespace approx::chain {
namespace {

Neuron throughKinksOrBand(Body &body, const Buffers &input, const Neuron &x, const Pieces &pieces,
                          const Coarseness &coarse) {
  const Neuron exact = throughKinks(body, input, x, pieces, &coarse);
  const Band &band = coarse.band;
  const Neuron banded = planesInBand(x, band);
  const Expr isZero = equals(abs(band.slope) + abs(band.offset.lower) + abs(band.offset.upper), 0);
  const auto choose = [&](Expr ofBand, Expr otherwise) {
    return select(coarse.takesBand, ofBand, otherwise);
  };
  return {choose(banded.value, exact.value), choose(banded.slope, exact.slope),
          choose(select(isZero, 0, banded.radius), exact.radius),
          choose(banded.bends, exact.bends)};
}

/// A radius grows with the product of |W| over the later layers, and a symbol only as the network
/// does.
template <typename AnyNeuron>
AnyNeuron withSymbol(Body &body, AnyNeuron y, Expr hasGrown) {
  body.emit(hasGrown, [&] { return Body::Row{body.constant(1), y.radius}; });
  y.bends = select(hasGrown, y.bends + y.radius, y.bends);
  y.radius = select(hasGrown, 0, y.radius);
  return y;
}

mlir::Operation *lastMakerOf(llvm::ArrayRef<Buffers> chains) {
  mlir::Operation *last = chains.front().planes[0].getDefiningOp();
  for (const Buffers &chain : chains)
    for (const mlir::Value plane : chain.planes)
      last = last->isBeforeInBlock(plane.getDefiningOp()) ? plane.getDefiningOp() : last;
  return last;
}

/// A plane that is positive if the chains' radii will be notable in the next layer, on the whole.
mlir::Value excessOfRadii(Builder &builder, llvm::ArrayRef<Buffers> chains, Grid grid) {
  constexpr double kGrowth = 8;
  mlir::MLIRContext *context = builder.getContext();
  const auto apply = [&](Grid result, llvm::ArrayRef<mlir::Attribute> each,
                         llvm::SmallVector<Buffers> planes) {
    const mlir::ArrayAttr terms = builder.getArrayAttr(each);
    return kernel::contract(
        builder,
        {result, terms, std::move(planes), {false}, depthFor(kernel::Summing::Running, terms)},
        [](Body &, const Exprs &sums) { return sums; });
  };
  llvm::SmallVector<mlir::Attribute> sums;
  llvm::SmallVector<Buffers> excesses;
  for (const Buffers &chain : chains) {
    const Grid own = kernel::gridOf(chain.planes[0]);
    sums.push_back(net::sumOfAll(context, own));
    excesses.push_back(kernel::map(builder, {own}, [&](Body &body) {
      const PreciseNeuron x = PreciseNeuron::of(body, chain);
      return Exprs{kGrowth * x.radius - body.read("notable") * x.magnitude()};
    }));
  }
  return apply(grid, {net::sumOfAll(context, grid).transposed()},
               {apply({{1, 1}, grid.element}, sums, excesses)})
      .planes[0];
}

/// A box is a band with no slope. With no activation, any other band is the identity.
Band coarseBand(const Activation *activation, Interval reach, Expr isBox) {
  const Expr zero = reach.lower.like(0);
  const Band band =
      activation ? formula::bandAround(*activation, reach) : Band{zero.like(1), {zero, zero}};
  const Interval image = activation ? formula::imageOf(*activation, reach) : reach;
  return {select(isBox, zero, band.slope),
          {select(isBox, image.lower, band.offset.lower),
           select(isBox, image.upper, band.offset.upper)}};
}

} // namespace

Buffers coarsen(Builder &builder, abstract::CoarsenOp op, const Buffers &input,
                llvm::ArrayRef<Buffers> earlier) {
  const std::unique_ptr<Activation> activation =
      op.getFunctionAttr() ? activations().find(op.getFunctionAttr()) : nullptr;
  const bool hasKinks = activation && isPiecewiseLinear(activation->pieces());
  const bool hasOptions = kernel::findField(op, kernel::kArguments, "box_from").size > 0;
  const kernel::MapSpec spec{abstract::gridOf(op), input.rows,
                             hasKinks && makesZeros(activation->pieces())};
  mlir::Value excess;
  if (!earlier.empty()) { // It comes before the input's kernel, so that this one can join that.
    const mlir::OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointAfter(lastMakerOf(earlier));
    excess = excessOfRadii(builder, earlier, spec.grid);
  }
  return kernel::map(builder, spec, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    const Expr never = Expr::integer(builder, builder.getI1Type(), 0);
    const Expr isBox = hasOptions ? body.read("box_from") <= op.getStage() : never;
    const Expr takesBand = hasOptions && activation ? isBox | (body.read("bands") > 0) : isBox;
    const Reach reach = reachOf(body, input, x, true);
    const Band band = coarseBand(activation.get(), reach.values, isBox);
    const auto finished = [&](auto y) {
      if (!activation)
        return y.planes();
      const Expr notable = body.read("notable");
      // A curve's error is the first of a deep run, where its neurons are fewest.
      const Expr share = op.getSparing() && !hasKinks ? notable * notable : notable;
      Expr hasGrown = y.radius > share * y.magnitude();
      if (op.getSparing() && hasKinks)
        hasGrown = hasGrown & !isOnOnePiece(activation->pieces(), reach.values);
      if (excess)
        hasGrown = hasGrown | ((body.get(excess) > 0) & (y.radius > std::sqrt(kUnderflow)));
      return withSymbol(body, y, hasGrown & (notable > 0)).planes();
    };
    if (!hasKinks) {
      const Neuron y = throughBand(body, input, x, band);
      return !activation && isPrecise(input) ? finished(keptPrecise(PreciseNeuron::of(body, input),
                                                                    {{kInfinity, 1}}, !isBox, y))
                                             : finished(y);
    }
    const Pieces pieces = activation->pieces();
    const Coarseness coarse{takesBand, band, reach.symbols,
                            formula::slopesOf(*activation, reach.values)};
    const Neuron y = throughKinksOrBand(body, input, x, pieces, coarse);
    if (!isPrecise(input))
      return finished(y);
    const Expr isStraight = !takesBand & isOnOnePiece(pieces, reach.values) &
                            equals(coarse.slopes.lower, coarse.slopes.upper);
    return finished(keptPrecise(PreciseNeuron::of(body, input), pieces, isStraight, y));
  });
}

Buffers settle(Builder &builder, const Buffers &input) {
  return kernel::map(builder, {kernel::gridOf(input.planes[0]), input.rows}, [&](Body &body) {
    Neuron y = Neuron::of(body, input);
    if (input.rows)
      body.scan({&y.radius}, [&](Body::Row row) {
        y.radius = y.radius + select(isSymbol(row), abs(row.entry), 0);
        return select(isSymbol(row), 0, row.entry);
      });
    y.radius = y.radius * kInflate;
    return y.planes();
  });
}

} // namespace approx::chain
