// What the rules of the chain domain share. docs/soundness.md derives their error terms.
#pragma once

#include "approx/Domains/Domains.h"
#include "approx/Support/DoubleWord.h"

namespace approx::chain {

/// Multiplying a bound by this covers the rounding of the bound itself, and every second-order
/// term, in sums of up to 2^31 numbers.
constexpr double kInflate = 1 + 0x1p-20;

/// One neuron's planes.
struct Neuron {
  Expr value; ///< At t = 0.
  Expr slope; ///< At t = 0.
  Expr radius;
  Expr bends; ///< The sum of |entry| over the rows.

  /// The low parts of a precise chain go into the radius.
  static Neuron of(Body &body, const Buffers &chain);
  Exprs planes() const { return {value, slope, radius, bends}; }
  Expr magnitude() const { return abs(value) + abs(slope) + bends; }
};

/// A precise chain has two more planes. Its rows stay in float64, since their sum falls with the
/// square of the stretch's length, and so does their error.
struct PreciseNeuron {
  DoubleWord value;
  DoubleWord slope;
  Expr radius;
  Expr bends;

  static constexpr size_t kPlanes = 6;

  static PreciseNeuron of(const Neuron &x) {
    return {widened(x.value), widened(x.slope), x.radius, x.bends};
  }
  static PreciseNeuron of(Body &body, const Buffers &chain);
  Exprs planes() const { return {value.high, slope.high, radius, bends, value.low, slope.low}; }
  Expr size() const { return abs(value.high) + abs(slope.high); }
  Expr magnitude() const { return size() + bends; }
};

inline bool isPrecise(const Buffers &chain) {
  return chain.planes.size() == PreciseNeuron::kPlanes;
}

inline Neuron Neuron::of(Body &body, const Buffers &chain) {
  const Exprs p = body.get(chain.planes);
  return {p[0], p[1], isPrecise(chain) ? (p[2] + abs(p[4]) + abs(p[5])) * kInflate : p[2], p[3]};
}

inline PreciseNeuron PreciseNeuron::of(Body &body, const Buffers &chain) {
  if (!isPrecise(chain))
    return of(Neuron::of(body, chain));
  const Exprs p = body.get(chain.planes);
  return {{p[0], p[4]}, {p[1], p[5]}, p[2], p[3]};
}

/// The sum of |entry| over the kernel's own rows.
inline Expr sumOfBends(Body &body, bool hasRows) {
  Expr bends = body.constant(0);
  if (hasRows)
    body.scan({&bends}, [&](Body::Row row) {
      bends = bends + abs(row.entry);
      return row.entry;
    });
  return bends;
}

inline bool anyHasRows(llvm::ArrayRef<Buffers> chains) {
  return llvm::any_of(chains, [](const Buffers &chain) { return chain.rows; });
}

/// How far the query says that its segment's true ends may be from those given.
Expr spreadOf(const Body &body, abstract::SegmentOp op);
Buffers preciseSeed(Builder &builder, abstract::SegmentOp op);
Buffers preciseLinear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs,
                      llvm::ArrayRef<mlir::Value> wanted);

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
