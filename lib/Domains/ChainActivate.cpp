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

struct Reach {
  /// All that the true neuron may be along the stretch.
  Interval values;
  /// Not below the sum of its symbols' sizes.
  Expr symbols;
};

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

/// What `approx.coarsen` changes about the way through kinks.
struct Coarseness {
  /// If so, the rows follow `band` in place of breakpoints, and the planes mean nothing.
  Expr takesBand;
  Band band;
  Expr symbols;    ///< As in `Reach`.
  Interval slopes; ///< Of the activation, over all that the neuron reaches.

  Expr middle() const { return 0.5 * slopes.lower + 0.5 * slopes.upper; }

  /// What is lost by multiplying the symbols by `middle()`, and not by the true slope.
  Expr loss() const {
    const Expr spread = most(slopes.upper - middle(), middle() - slopes.lower);
    return (spread + kUnitRoundoff * abs(middle())) * symbols;
  }
};

Neuron throughKinks(Body &body, const Buffers &input, const Neuron &x, const Pieces &pieces,
                    const Coarseness *coarse = nullptr) {
  const auto throughPieceAt = [&](Expr at, Expr slope) {
    return onPiece(pieces, at, [&](const Piece &piece) { return scaled(piece.slope, slope); });
  };
  const Expr value = valueAt(pieces, x.value);
  const Expr slope = throughPieceAt(x.value, x.slope);
  const Expr ofSymbols = coarse ? coarse->middle() : Expr();
  Expr magnitude = abs(value) + abs(slope);
  Expr peak = x.value;
  Walk walk(x);
  llvm::SmallVector<Expr *> state = walk.state();
  state.append({&magnitude, &peak});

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
    magnitude = magnitude + added;
    peak = max(next.value, peak);
    walk = next;
    return coarse ? select(coarse->takesBand, coarse->band.slope * row.entry, entry) : entry;
  });
  if (!coarse)
    return {value, slope, radiusAfter(pieces, x.radius, walk, peak), magnitude};
  const Expr radius = radiusAfter(pieces, x.radius, walk, roundedUp(peak + coarse->symbols));
  return {value, slope, (radius + coarse->loss()) * kInflate, magnitude};
}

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
    const Band band = bandAround(activation, reachOf(body, input, x, false).values);
    return throughBand(body, input, x, band).planes();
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
    const auto option = [&](approx_segment_option at) { return body.read(op.getOptions() + at); };
    const Expr isBox = option(APPROX_SEGMENT_BOX_FROM) <= op.getStage();
    const Reach reach = reachOf(body, input, x, true);
    const Band band = coarseBand(activation.get(), reach.values, isBox);
    const Neuron y = hasKinks
                         ? throughKinksOrBand(body, input, x, activation->pieces(),
                                              {isBox | (option(APPROX_SEGMENT_BANDS) > 0), band,
                                               reach.symbols, slopesOf(*activation, reach.values)})
                         : throughBand(body, input, x, band);
    return (activation ? withSymbol(body, y, -option(APPROX_SEGMENT_BANDS)) : y).planes();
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
