// A piecewise-linear activation of a chain: scale each row by the slope of the piece that the
// neuron is on at that row's key, and add a row wherever the neuron crosses a kink.
#include "Chain.h"

#include "approx/module.h"

namespace approx::chain {
namespace {

struct Kink {
  double at;
  double change; ///< In slope, from left to right.
};

llvm::SmallVector<Kink> kinksOf(const Pieces &pieces) {
  llvm::SmallVector<Kink> kinks;
  for (auto [left, right] : llvm::zip(pieces, llvm::drop_begin(pieces)))
    kinks.push_back({left.upTo, right.slope - left.slope});
  return kinks;
}

/// The output's radius, once the walk has reached t = 1 and no stop was above `peak`.
Expr radiusAfter(const Pieces &pieces, Expr radius, const Walk &walk, Expr peak) {
  double steepest = 0;
  double intercept = 0;
  for (const Piece &piece : pieces) {
    steepest = std::max(steepest, std::abs(piece.slope));
    intercept = std::max(intercept, std::abs(piece.intercept));
  }
  double bends = 0;
  for (const Kink &kink : kinksOf(pieces))
    bends += std::abs(kink.change);
  const Expr rounding = (kUnitRoundoff * (10 * steepest + 7 * bends)) * walk.effort +
                        (kUnitRoundoff * intercept + kUnderflow);
  const Expr widened = (steepest * radius + rounding) * kInflate;
  if (pieces.front().slope != 0)
    return widened;
  // A neuron that provably stays on a flat first piece is exactly constant.
  const Expr reach = peak + (radius + (3 * kUnitRoundoff) * walk.effort) * kInflate;
  return select(reach < pieces.front().upTo, 0, widened);
}

/// All that the true neuron may be along the stretch.
Interval reachOf(Body &body, const Buffers &input, const Neuron &x) {
  Walk walk(x);
  Interval stops{x.value, x.value};
  llvm::SmallVector<Expr *> state = walk.state();
  state.append({&stops.lower, &stops.upper});
  walkToEnd(body, input, state, [&](Body::Row row) {
    walk = walk.after(row);
    stops = {min(walk.value, stops.lower), max(walk.value, stops.upper)};
    return row.entry;
  });
  const Expr doubt = (x.radius + (3 * kUnitRoundoff) * walk.effort) * kInflate;
  return {roundedDown(stops.lower - doubt), roundedUp(stops.upper + doubt)};
}

/// The planes of a neuron whose entries are multiplied by the band's slope.
Neuron planesInBand(const Neuron &x, const Band &band) {
  const Expr middle = 0.5 * band.offset.lower + 0.5 * band.offset.upper;
  const Expr half = most(band.offset.upper - middle, middle - band.offset.lower);
  const Expr magnitude = abs(band.slope) * x.magnitude + abs(middle);
  const Expr radius =
      abs(band.slope) * x.radius + half + (2 * kUnitRoundoff) * magnitude + kUnderflow;
  return {band.slope * x.value + middle, band.slope * x.slope, radius * kInflate,
          magnitude * kInflate};
}

Neuron throughBand(Body &body, const Buffers &input, const Neuron &x, const Band &band) {
  if (input.rows)
    body.scan({}, [&](Body::Row row) { return band.slope * row.entry; });
  return planesInBand(x, band);
}

/// A band that a query may ask for in place of breakpoints.
struct Shortcut {
  Expr isTaken;
  Band band;
};

/// If there is a shortcut and it is taken, the rows follow its band and the planes mean nothing.
Neuron throughKinks(Body &body, const Buffers &input, const Neuron &x, const Pieces &pieces,
                    const Shortcut *shortcut = nullptr) {
  const auto throughPieceAt = [&](Expr at, Expr slope) {
    return onPiece(pieces, at, [&](const Piece &piece) { return scaled(piece.slope, slope); });
  };
  const Expr value = valueAt(pieces, x.value);
  const Expr slope = throughPieceAt(x.value, x.slope);
  Expr magnitude = abs(value) + abs(slope);
  Expr peak = x.value;
  Walk walk(x);
  llvm::SmallVector<Expr *> state = walk.state();
  state.append({&magnitude, &peak});

  walkToEnd(body, input, state, [&](Body::Row row) {
    const Walk next = walk.after(row);
    const Expr entry = throughPieceAt(next.value, row.entry);
    Expr added = abs(entry);
    for (const Kink &kink : kinksOf(pieces)) {
      const Expr crosses = (walk.value > kink.at) ^ (next.value > kink.at);
      // Crossing leftwards undoes the change, and the slope is negative there.
      const Expr change = scaled(kink.change, abs(walk.slope));
      body.emit(shortcut ? crosses & !shortcut->isTaken : crosses,
                [&] { return Body::Row{walk.reaches(body.constant(kink.at), row.key), change}; });
      added = select(crosses, added + abs(change), added);
    }
    magnitude = magnitude + added;
    peak = max(next.value, peak);
    walk = next;
    return shortcut ? select(shortcut->isTaken, shortcut->band.slope * row.entry, entry) : entry;
  });
  return {value, slope, radiusAfter(pieces, x.radius, walk, peak), magnitude};
}

/// A box is a band with no slope. With no activation, any other band is the identity.
Band coarseBand(const Activation *activation, Interval reach, Expr isBox) {
  const Expr zero = reach.lower.like(0);
  const Band band = activation ? bandAround(*activation, reach) : Band{zero.like(1), {zero, zero}};
  const Interval image = activation ? imageOf(*activation, reach) : reach;
  return {select(isBox, zero, band.slope),
          {select(isBox, image.lower, band.offset.lower),
           select(isBox, image.upper, band.offset.upper)}};
}

} // namespace

// A curved activation is replaced by a band around it over all that the neuron reaches. The band
// narrows with the square of the stretch's length, so the runtime's splitting converges quickly.
Buffers activate(Builder &builder, const Activation &activation, const Buffers &input) {
  const Pieces pieces = activation.pieces();
  const bool hasKinks = isPiecewiseLinear(pieces);
  const kernel::MapSpec spec{kernel::gridOf(input.planes[0]), input.rows,
                             hasKinks && makesZeros(pieces)};
  return kernel::map(builder, spec, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    if (hasKinks)
      return throughKinks(body, input, x, pieces).planes();
    return throughBand(body, input, x, bandAround(activation, reachOf(body, input, x))).planes();
  });
}

Buffers coarsen(Builder &builder, abstract::CoarsenOp op, const Buffers &input) {
  const std::unique_ptr<Activation> activation =
      op.getFunctionAttr() ? activations().find(op.getFunctionAttr()) : nullptr;
  const bool hasKinks = activation && isPiecewiseLinear(activation->pieces());
  const kernel::MapSpec spec{abstract::gridOf(op), input.rows,
                             hasKinks && makesZeros(activation->pieces())};
  return kernel::map(builder, spec, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    const Expr isBox = body.read(op.getOptions() + APPROX_SEGMENT_BOX_FROM) <= op.getStage();
    const Band band = coarseBand(activation.get(), reachOf(body, input, x), isBox);
    if (!hasKinks)
      return throughBand(body, input, x, band).planes();

    const Shortcut shortcut{isBox | (body.read(op.getOptions() + APPROX_SEGMENT_BANDS) > 0), band};
    const Exprs exact = throughKinks(body, input, x, activation->pieces(), &shortcut).planes();
    Neuron coarse = planesInBand(x, band);
    const Expr isZero =
        equals(abs(band.slope) + abs(band.offset.lower) + abs(band.offset.upper), 0);
    coarse.radius = select(isZero, 0, coarse.radius);
    Exprs planes = coarse.planes();
    for (auto [plane, otherwise] : llvm::zip(planes, exact))
      plane = select(shortcut.isTaken, plane, otherwise);
    return planes;
  });
}

} // namespace approx::chain
