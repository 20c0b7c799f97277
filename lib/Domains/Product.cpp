// Sums of products of two values.
#include "Sums.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::product {
namespace {

/// Sums `formula` over the pairs of each neuron of `result`. It gets the planes of both factors.
template <typename Op>
Enclosed sumOverPairs(Builder &builder, Op op, Grid result, const Buffers &a, const Buffers &b,
                      function_ref<Enclosure(Body &, const Buffers &, const Buffers &)> formula) {
  const ArrayRef<int64_t> sizes = op.getLeft().getShapedType().getShape();
  const Grid pairs{{result.sites, result.channels * sizes[1]}, result.element};
  const Buffers left = gathered(builder, a, op.getLeft(), pairs);
  const Buffers right = gathered(builder, b, op.getRight(), pairs);
  const ElementsAttr runs = makeTable(
      op.getContext(), sizes, llvm::to_vector(llvm::seq(static_cast<int32_t>(pairs.neurons()))));
  return sumsOver(builder, pairs, runs, result,
                  [&](Body &body) { return SmallVector{formula(body, left, right)}; })[0];
}

/// `term`, widened by what the op's slack allows for a product of this size.
template <typename Op>
Enclosure withSlack(Op op, Enclosure term, function_ref<Enclosure()> size) {
  if (!op.getSlack() || term.isEstimate)
    return term;
  const Enclosure largest = size();
  const Expr error = unlessBeyond(net::limitAround(op), largest.upper,
                                  (op.getSlackAttr().getValueAsDouble() * largest).upper);
  return term + Enclosure{-error, error};
}

/// A finite centre, and a radius that reaches both ends from it or else is a NaN.
Buffers centred(Builder &builder, const Buffers &box) {
  return kernel::map(builder, {kernel::gridOf(box.planes[0])}, [&](Body &body) {
    const Interval x = boundsIn(body, box);
    const Expr isKnown = isFinite(x.lower) & isFinite(x.upper);
    const Centred middle = Centred::of(x);
    return Exprs{select(isKnown, middle.centre, 0), select(isKnown, roundedUp(middle.radius), NAN)};
  });
}

} // namespace

Buffers image(Builder &builder, abstract::ProductOp op, const Buffers &a, const Buffers &b) {
  return sumOverPairs(builder, op, abstract::gridOf(op), a, b,
                      [&](Body &body, const Buffers &left, const Buffers &right) {
                        const Enclosure term = enclosureIn(body, left) * enclosureIn(body, right);
                        return withSlack(op, term, [&] { return abs(term); });
                      });
}

// a b = cb a + ca b - ca cb + (a - ca) (b - cb). The two planes that this gives are each halfway
// between McCormick's two on that side. Being parallel, they need no row's signs, so a matrix
// product goes backward as two contractions.
SmallVector<Buffers> linearise(Builder &builder, abstract::LineariseProductOp op, const Buffers &a,
                               const Buffers &b) {
  const Buffers aroundA = centred(builder, a);
  const Buffers aroundB = centred(builder, b);
  const Buffers remainder =
      sumOverPairs(builder, op, abstract::gridOf(op.getRemainder()), aroundA, aroundB,
                   [&](Body &body, const Buffers &left, const Buffers &right) {
                     const auto productOf = [&](size_t plane) {
                       return Enclosure::exactly(body.get(left.planes[plane])) *
                              Enclosure::exactly(body.get(right.planes[plane]));
                     };
                     const Expr most = productOf(1).upper;
                     const auto sizeOf = [&](const Buffers &x) {
                       return Enclosure::exactly(abs(body.get(x.planes[0]))) +
                              Enclosure::exactly(body.get(x.planes[1]));
                     };
                     return withSlack(op, Enclosure{-most, most} - productOf(0),
                                      [&] { return sizeOf(left) * sizeOf(right); });
                   });
  return {aroundB, aroundA, remainder};
}

} // namespace approx::product
