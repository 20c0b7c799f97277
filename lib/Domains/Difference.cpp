// The difference f(a) - f(b) of an activation at two values, given a box around d = a - b too.
#include "Bounds.h"

using namespace mlir;

namespace approx::difference {
namespace {

Expr widthOf(Interval x) { return x.upper - x.lower; }

} // namespace

Buffers chords(Builder &builder, const Activation &f, const Buffers &a, const Buffers &b) {
  const kernel::MapSpec spec{.grid = kernel::gridOf(a.planes[0]), .sparse = makesZeros(f.pieces())};
  return kernel::map(builder, spec, [&](Body &body) {
    const Interval first = boundsIn(body, a);
    const Interval second = boundsIn(body, b);
    const Interval both{least(first.lower, second.lower), most(first.upper, second.upper)};
    const Interval slopes = formula::slopesOf(f, both);
    Expr holds = isDefined(first) & isDefined(second);
    if (f.jump())
      holds = holds & !mayJump(f, both);
    return Exprs{select(holds, slopes.lower, NAN), select(holds, slopes.upper, NAN)};
  });
}

// Each neuron takes one of two forms, and only the first has a remainder:
//
//     s d + (the chord's slope - s) d          for s in the middle of the chords' slopes
//     f(a) - f(b) + s (d - a + b)              for any s, since the bracket is zero
//
// The second leaves f(a) and f(b) to their own lines. With s near those lines' slopes, little is
// left on a and b, whose earlier errors do not cancel. With s = 0 it is side by side.
SmallVector<Buffers> linearise(Builder &builder, const Activation &f, const Buffers &a,
                               const Buffers &b, const Buffers &d, const Buffers &chords) {
  // Past this share of the widths of a and b, going through d gains nothing.
  constexpr double kWidestChange = 0.5;
  const Buffers all = kernel::map(builder, {kernel::gridOf(a.planes[0])}, [&](Body &body) {
    const std::array sides{boundsIn(body, a), boundsIn(body, b)};
    const std::array bands{formula::bandAround(f, sides[0]), formula::bandAround(f, sides[1])};
    const Expr gaps = widthOf(bands[0].offset) + widthOf(bands[1].offset);
    const Interval change = boundsIn(body, d);
    const Centred slopes = Centred::of(boundsIn(body, chords));
    const Expr error = roundedUp(roundedUp(slopes.radius) * magnitudeOf(change));
    const Expr reach = select(equals(slopes.radius, 0), 0, error);
    const Expr takesFirst = isFinite(error) & (2 * reach <= gaps);
    const Expr remainder = select(takesFirst, reach, 0);

    const Expr zero = body.constant(0);
    const Expr own = select(takesFirst, zero, 1);
    const Expr usual = 0.5 * (bands[0].slope + bands[1].slope);
    const Expr isNear = widthOf(change) <= kWidestChange * (widthOf(sides[0]) + widthOf(sides[1]));
    const Expr bracket = select(isNear & isFinite(usual) & !takesFirst, usual, 0);
    // A search learns from these which side to split: each answers for its band's share.
    const auto doubtOf = [&](size_t side) {
      const Expr radius = 0.5 * widthOf(formula::imageOf(f, sides[side]));
      const Expr doubt = remainder * (widthOf(bands[side].offset) / gaps) / radius;
      return select(isFinite(doubt), doubt, 0);
    };
    Exprs planes{own, doubtOf(0), -own, doubtOf(1)};
    for (const Expr weight : {-bracket, bracket, select(takesFirst, slopes.centre, bracket)})
      planes.append({weight, zero});
    planes.append({-remainder, remainder});
    return planes;
  });
  SmallVector<Buffers> results;
  for (size_t first = 0; first < all.planes.size(); first += 2)
    results.push_back({{all.planes[first], all.planes[first + 1]}, {}});
  return results;
}

} // namespace approx::difference
