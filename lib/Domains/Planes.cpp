// Back-substitution through a product of two neurons, by McCormick's planes.
#include "Steps.h"
#include "Sums.h"

using namespace mlir;

namespace approx::backward {
namespace {

/// From -1 for an interval that is all negative to 1 for one that is all positive.
Expr leaningOf(Interval x) {
  const Centred middle = Centred::of(x);
  return select(abs(middle.centre) < middle.radius, middle.centre / middle.radius,
                select(middle.centre < 0, middle.centre.like(-1), 1));
}

} // namespace

Planes Planes::of(const Body &body, const Buffers &planes) {
  const ArrayRef<Value> all = planes.planes;
  const size_t each = all.size() / 2 - 1;
  const auto linesFrom = [&](size_t first) {
    return Lines::of(body, {llvm::to_vector(all.slice(first, each)), {}});
  };
  return {{linesFrom(0), linesFrom(each)}, body.get(all[2 * each]), body.get(all.back())};
}

Line Planes::tuned(size_t factor, Expr coefficient, Expr change) const {
  return lines[factor].tuned(coefficient,
                             clamp(start(coefficient) + change, change.like(0), change.like(1)));
}

// The plane that touches the graph along a = p and b = q is q a + p b - p q. It is below the graph
// for two opposite corners (p, q), and above it for the other two. All blends are as close in the
// middle, so CROWN takes the one with the smallest slopes.
Buffers relaxProduct(Builder &builder, abstract::RelaxProductOp op, const Context &context) {
  return kernel::map(builder, {abstract::gridOf(op)}, [&](Body &body) {
    const auto boxOf = [&](Value factor) {
      const Enclosure x = enclosureIn(body, context.lowered.at(factor));
      return Interval{x.lower, x.upper};
    };
    const Interval a = boxOf(op.getA());
    const Interval b = boxOf(op.getB());
    const auto at = [](Expr p, Expr q) { return -(Enclosure::exactly(p) * Enclosure::exactly(q)); };
    const Relaxation inA{
        .below = {{b.lower, at(a.lower, b.lower).lower}, {b.upper, at(a.upper, b.upper).lower}},
        .above = {{b.upper, at(a.lower, b.upper).upper}, {b.lower, at(a.upper, b.lower).upper}}};
    const Side inB{{a.lower, body.constant(0)}, {a.upper, body.constant(0)}};
    const auto depth = static_cast<int64_t>(op.getDepth());
    Exprs planes = Lines::widened(inA, a, depth, context).planes();
    planes.append(Lines::widened({inB, inB}, b, depth, context).planes());

    const Expr ofA = leaningOf(a);
    const Expr ofB = leaningOf(b);
    const Expr isParallel = isSet(body, "parallel");
    // Where both keep their signs and the slopes' sizes tie, the smaller is taken for b.
    const Expr both = abs(ofA * ofB);
    const auto startFor = [&](Expr leaning) {
      return select(isParallel, 0.5, 0.5 - 0.5 * (both * ofA + (1 - both) * 0.5 * leaning));
    };
    planes.append({startFor(ofA - ofB), startFor(ofA + ofB)});
    return planes;
  });
}

Value substituteProduct(Builder &builder, Value form, const Buffers &relaxation, size_t factor,
                        const Tuning &tuning) {
  const auto step = [&](Body &body) {
    const Planes planes = Planes::of(body, relaxation);
    const Line above = planes.tuned(factor, body.constant(1), body.constant(0));
    const Line below = planes.tuned(factor, body.constant(-1), body.constant(0));
    body.scan({}, [&](Body::Row) {
      const Expr entry = body.peek(form);
      if (tuning.blend && factor == 0)
        body.poke(tuning.coefficient, entry);
      const Line line = tuning.blend ? planes.tuned(factor, entry, body.peek(tuning.blend))
                                     : either(entry > 0, above, below);
      body.tally(kConstant, planes.lines[factor].costOf(entry, line));
      return entry * line.slope;
    });
    return Exprs();
  };
  // Both factors read the form, and peeking at it is cheaper than a copy.
  return kernel::map(builder, {.grid = kernel::gridOf(form), .like = form}, step).rows;
}

} // namespace approx::backward
