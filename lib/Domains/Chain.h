// What the rules of the chain domain share. docs/soundness.md derives their error terms.
#pragma once

#include "approx/Domains/Domains.h"

namespace approx::chain {

/// Multiplying a bound by this covers the rounding of the bound itself, and every second-order
/// term, in sums of up to 2^31 numbers.
constexpr double kInflate = 1 + 0x1p-20;

/// One neuron's planes.
struct Neuron {
  Expr value; ///< At t = 0.
  Expr slope; ///< At t = 0.
  Expr radius;
  Expr magnitude; ///< |value| + |slope| + the sum of |entry| over the rows.

  static Neuron of(Body &body, const Buffers &chain) {
    const Exprs planes = body.get(chain.planes);
    return {planes[0], planes[1], planes[2], planes[3]};
  }
  Exprs planes() const { return {value, slope, radius, magnitude}; }
};

/// A breakpoint at t = 1 would change nothing, so that key marks a symbol. Symbols come last.
inline Expr isSymbol(Body::Row row) { return row.key >= 1; }

/// A position on one neuron's chain, as a scan carries it from t = 0 to t = 1.
struct Walk {
  Expr t;
  Expr value;
  Expr slope;
  /// The sum of |value| + |slope| over the stops so far. Up to the next stop, the line from here
  /// is within 3 * kUnitRoundoff * effort of the chain. A NaN or overflow on the way ends up here.
  Expr effort;

  explicit Walk(const Neuron &start)
      : t(start.value.like(0)), value(start.value), slope(start.slope),
        effort(abs(value) + abs(slope)) {}

  llvm::SmallVector<Expr *> state() { return {&t, &value, &slope, &effort}; }

  /// The position just after `row`.
  Walk after(Body::Row row) const {
    Walk next = *this;
    next.t = row.key;
    next.value = value + slope * (row.key - t);
    next.slope = slope + row.entry;
    next.effort = effort + (abs(next.value) + abs(next.slope));
    return next;
  }

  /// The same, for a chain that may have many symbols. Once t is 1, a step rounds nothing.
  Walk afterAny(Body::Row row) const {
    Walk next = after(row);
    next.effort = select(t < 1, next.effort, effort);
    return next;
  }

  /// Where the line from here reaches `level`, kept within [t, limit]. Never a NaN.
  Expr reaches(Expr level, Expr limit) const {
    return clamp(t + (level - value) / slope, t, limit);
  }
};

/// Adds up each of `count` runs of sites that have this shape, into one neuron each.
net::TermAttr sumsOf(mlir::MLIRContext *context, Shape shape, int64_t count);

/// Runs `step` on each row of `chain` and then on an empty one at t = 1.
inline void walkToEnd(Body &body, const Buffers &chain, llvm::ArrayRef<Expr *> state,
                      llvm::function_ref<Expr(Body::Row)> step) {
  if (chain.rows)
    body.scan(state, step);
  step({body.constant(1), body.constant(0)});
}

} // namespace approx::chain
