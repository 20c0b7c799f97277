#include "Sums.h"

using namespace mlir;

namespace approx {
namespace {

Exprs endsOf(Enclosure x) { return x.isEstimate ? Exprs{x.lower} : Exprs{x.lower, x.upper}; }

} // namespace

Enclosure enclosureIn(const Body &body, const Enclosed &value) {
  if (value.planes.size() == 1)
    return Enclosure::estimate(body.get(value.planes[0]));
  const Interval x = boundsIn(body, value);
  return {select(isFinite(x.lower), x.lower, NAN), select(isFinite(x.upper), x.upper, NAN)};
}

Enclosed enclosed(Builder &builder, Grid grid, function_ref<Enclosure(Body &)> formula) {
  return kernel::map(builder, {grid}, [&](Body &body) { return endsOf(formula(body)); });
}

Buffers gathered(Builder &builder, const Buffers &value, ElementsAttr table, Shape shape) {
  Buffers result;
  for (const Value plane : value.planes)
    result.planes.push_back(kernel::gather(builder, plane, table, shape));
  return result;
}

SmallVector<Enclosed> sumsOver(Builder &builder, Grid grid, ElementsAttr lists, Shape result,
                               function_ref<SmallVector<Enclosure>(Body &)> formulas) {
  // Each term is widened by its share of the sum's error, and of this widening's own.
  const int64_t run = lists.getShapedType().getDimSize(1);
  const double share = Rounding(grid.element).ofSum(2 * run + 4);
  SmallVector<size_t> counts;
  const Buffers terms = kernel::map(builder, {grid}, [&](Body &body) {
    Exprs planes;
    for (Enclosure x : formulas(body)) {
      if (!x.isEstimate && run > 1)
        x = {x.lower - share * abs(x.lower), x.upper + share * abs(x.upper)};
      planes.append(endsOf(x));
      counts.push_back(endsOf(x).size());
    }
    return planes;
  });
  const Buffers sums = gathered(builder, terms, lists, result);
  ArrayRef<Value> rest = sums.planes;
  SmallVector<Enclosed> each;
  for (const size_t count : counts) {
    each.push_back({llvm::to_vector(rest.take_front(count)), {}});
    rest = rest.drop_front(count);
  }
  return each;
}

} // namespace approx
