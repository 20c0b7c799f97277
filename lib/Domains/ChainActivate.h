// The ways in which one neuron of a chain can go through an activation.
#pragma once

#include "Chain.h"

namespace approx::chain {

struct Reach {
  /// All that the true neuron may be along the stretch.
  Interval values;
  /// Not below the sum of its symbols' sizes.
  Expr symbols;
};

Reach reachOf(Body &body, const Buffers &input, const Neuron &x, bool mayHaveSymbols);

/// The planes of a neuron whose entries are multiplied by the band's slope.
Neuron planesInBand(const Neuron &x, const Band &band);

Neuron throughBand(Body &body, const Buffers &input, const Neuron &x, const Band &band);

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
                    const Coarseness *coarse = nullptr);

Expr isOnOnePiece(const Pieces &pieces, Interval reach);

/// `rounded` is the image of `x` in float64, whose rows have been written. Where `isStraight`, they
/// were all multiplied by one piece's slope, and the value and the slope need not be rounded.
PreciseNeuron keptPrecise(const PreciseNeuron &x, const Pieces &pieces, Expr isStraight,
                          const Neuron &rounded);

} // namespace approx::chain
