// `kernel.gather`. It moves single numbers, or in a batched program a vector of all the queries'.
#include "Kernel.h"
#include "Vectors.h"

#include "approx/Support/Rounding.h"

using namespace mlir;

namespace approx::cpu {

void emitGather(Kernel &k, kernel::GatherOp op) {
  const bool isBatched = kernel::isBatched(op);
  const Grid from = kernel::gridOf(op.getSource());
  const Grid to = kernel::gridOf(op);
  const auto strideOf = [&](Grid grid) {
    return isBatched ? grid.channels : k.machine.stride(grid);
  };
  const int64_t lanes = isBatched ? k.batch : 1;
  const Pointer table =
      k.constant(k.code.constants.places(op.getTable(), from.channels, strideOf(from)), k.i32);
  const Expr run = op.run() == 1 ? k.index(1) : k.number(op.run());
  const Expr channels = k.number(to.channels);
  const Expr stride = k.number(strideOf(to));
  const Expr sites = k.number(to.sites);
  const Expr sourceSize = k.number(from.sites * strideOf(from));
  const Expr zero = zeros(k, to.element, lanes);
  const Expr none = op.getLargest() ? zero.like(-kInfinity) : zero;

  k.loop(isBatched ? k.index(1) : k.queries(), [&](Expr query) {
    const Pointer source = k.plane(op.getSource()) + query * sourceSize;
    k.loop(sites, [&](Expr site) {
      const Pointer target = k.plane(op) + (query * sites + site) * stride * lanes;
      k.loop(channels, [&](Expr channel) {
        const Pointer places = table + (site * channels + channel) * run;
        const Variable total = k.variable(none);
        k.loop(run, [&](Expr at) {
          const Expr place = places[at];
          const Expr x = select(place < 0, none, (source + max(place, 0) * lanes).load(lanes));
          total.set(op.getLargest() ? max(x, *total) : op.run() == 1 ? x : *total + x);
        });
        (target + channel * lanes).store(*total);
      });
      k.loop(channels, stride, 1, [&](Expr spare) { (target + spare * lanes).store(zero); });
    });
  });
}

} // namespace approx::cpu
