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
          choose(banded.magnitude, exact.magnitude)};
}

/// A radius grows with the product of |W| over the later layers, and a symbol only as the network
/// does. So one that exceeds the share `notable` of its neuron's magnitude becomes a symbol.
Neuron withSymbol(Body &body, Neuron y, Expr notable) {
  const Expr hasGrown = (notable > 0) & (y.radius > notable * y.magnitude);
  body.emit(hasGrown, [&] { return Body::Row{body.constant(1), y.radius}; });
  y.magnitude = select(hasGrown, y.magnitude + y.radius, y.magnitude);
  y.radius = select(hasGrown, 0, y.radius);
  return y;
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

Buffers coarsen(Builder &builder, abstract::CoarsenOp op, const Buffers &input) {
  const std::unique_ptr<Activation> activation =
      op.getFunctionAttr() ? activations().find(op.getFunctionAttr()) : nullptr;
  const bool hasKinks = activation && isPiecewiseLinear(activation->pieces());
  const kernel::MapSpec spec{abstract::gridOf(op), input.rows,
                             hasKinks && makesZeros(activation->pieces())};
  return kernel::map(builder, spec, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    const Expr isBox = body.read("box_from") <= op.getStage();
    const Reach reach = reachOf(body, input, x, true);
    const Band band = coarseBand(activation.get(), reach.values, isBox);
    const Neuron y =
        hasKinks ? throughKinksOrBand(body, input, x, activation->pieces(),
                                      {isBox | (body.read("bands") > 0), band, reach.symbols,
                                       formula::slopesOf(*activation, reach.values)})
                 : throughBand(body, input, x, band);
    return (activation ? withSymbol(body, y, body.read("notable")) : y).planes();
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
