// A piecewise-linear activation of a chain: scale each row by the slope of the piece that the
// neuron is on at that row's key, and add a row wherever the neuron crosses a kink.
#include "ChainActivate.h"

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

} // namespace

Reach reachOf(Body &body, const Buffers &input, const Neuron &x, bool mayHaveSymbols) {
  Walk walk(x);
  Interval stops{x.value, x.value};
  Expr symbols = body.constant(0);
  llvm::SmallVector<Expr *> state = walk.state();
  state.append({&stops.lower, &stops.upper});
  if (mayHaveSymbols)
    state.push_back(&symbols);
  walkToEnd(body, input, state, [&](Body::Row row) {
    walk = mayHaveSymbols ? walk.afterAny(row) : walk.after(row);
    stops = {min(walk.value, stops.lower), max(walk.value, stops.upper)};
    if (mayHaveSymbols)
      symbols = symbols + select(isSymbol(row), abs(row.entry), 0);
    return row.entry;
  });
  const Expr doubt = (x.radius + symbols + (3 * kUnitRoundoff) * walk.effort) * kInflate;
  return {{roundedDown(stops.lower - doubt), roundedUp(stops.upper + doubt)}, symbols * kInflate};
}

Buffers hull(Builder &builder, Buffers &input) {
  const kernel::MapSpec spec{kernel::gridOf(input.planes[0]), input.rows,
                             input.rows && kernel::isSparse(input.rows)};
  const Buffers box = kernel::map(builder, spec, [&](Body &body) {
    const Interval values = reachOf(body, input, Neuron::of(body, input), true).values;
    return Exprs{values.lower, values.upper};
  });
  input.rows = box.rows;
  return {box.planes, {}};
}

Neuron planesInBand(const Neuron &x, const Band &band) {
  const Expr middle = 0.5 * band.offset.lower + 0.5 * band.offset.upper;
  const Expr half = most(band.offset.upper - middle, middle - band.offset.lower);
  const Expr magnitude = abs(band.slope) * x.magnitude() + abs(middle);
  const Expr radius =
      abs(band.slope) * x.radius + half + (2 * kUnitRoundoff) * magnitude + kUnderflow;
  return {band.slope * x.value + middle, band.slope * x.slope, radius * kInflate,
          abs(band.slope) * x.bends * kInflate};
}

Neuron throughBand(Body &body, const Buffers &input, const Neuron &x, const Band &band) {
  if (input.rows)
    body.scan({}, [&](Body::Row row) { return band.slope * row.entry; });
  return planesInBand(x, band);
}

Neuron throughKinks(Body &body, const Buffers &input, const Neuron &x, const Pieces &pieces,
                    const Coarseness *coarse) {
  const auto throughPieceAt = [&](Expr at, Expr slope) {
    return onPiece(pieces, at, [&](const Piece &piece) { return scaled(piece.slope, slope); });
  };
  const Expr value = valueAt(pieces, x.value);
  const Expr slope = throughPieceAt(x.value, x.slope);
  const Expr ofSymbols = coarse ? coarse->middle() : Expr();
  Expr bends = body.constant(0);
  Expr peak = x.value;
  Walk walk(x);
  llvm::SmallVector<Expr *> state = walk.state();
  state.append({&bends, &peak});

  walkToEnd(body, input, state, [&](Body::Row row) {
    const Walk next = coarse ? walk.afterAny(row) : walk.after(row);
    Expr entry = throughPieceAt(next.value, row.entry);
    if (coarse)
      entry = select(isSymbol(row), ofSymbols * row.entry, entry);
    Expr added = abs(entry);
    for (const Kink &kink : kinksOf(pieces)) {
      const Expr crosses = (walk.value > kink.at) ^ (next.value > kink.at);
      // Crossing leftwards undoes the change, and the slope is negative there.
      const Expr change = scaled(kink.change, abs(walk.slope));
      body.emit(coarse ? crosses & !coarse->takesBand : crosses, [&] {
        Body::Row crossing{walk.reaches(body.constant(kink.at), row.key), change};
        if (coarse)
          crossing.entry = select(isSymbol(crossing), 0, change);
        return crossing;
      });
      added = select(crosses, added + abs(change), added);
    }
    bends = bends + added;
    peak = max(next.value, peak);
    walk = next;
    return coarse ? select(coarse->takesBand, coarse->band.slope * row.entry, entry) : entry;
  });
  if (!coarse)
    return {value, slope, radiusAfter(pieces, x.radius, walk, peak), bends};
  const Expr radius = radiusAfter(pieces, x.radius, walk, roundedUp(peak + coarse->symbols));
  return {value, slope, (radius + coarse->loss()) * kInflate, bends};
}

// A curved activation is replaced by a band around it over all that the neuron reaches. The band
// narrows with the square of the stretch's length, so the runtime's splitting converges quickly.
Buffers activate(Builder &builder, const Activation &activation, const Buffers &input) {
  const Pieces pieces = activation.pieces();
  const bool hasKinks = isPiecewiseLinear(pieces);
  const kernel::MapSpec spec{kernel::gridOf(input.planes[0]), input.rows,
                             hasKinks && makesZeros(pieces)};
  return kernel::map(builder, spec, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    if (hasKinks && isPrecise(input)) {
      const Interval reach = reachOf(body, input, x, false).values;
      return keptPrecise(PreciseNeuron::of(body, input), pieces, isOnOnePiece(pieces, reach),
                         throughKinks(body, input, x, pieces))
          .planes();
    }
    if (hasKinks)
      return throughKinks(body, input, x, pieces).planes();
    const Band band = formula::bandAround(activation, reachOf(body, input, x, false).values);
    return throughBand(body, input, x, band).planes();
  });
}

} // namespace approx::chain
