// The point domain: the network itself.
#include "approx/Domains/Domains.h"

namespace approx::point {

Buffers seed(Builder &builder, abstract::PointOp op) {
  const Grid grid = op.getType().getGrid();
  return kernel::map(builder, {grid}, [&](Body &body) {
    return Exprs{body.read(0, op.getOrder()).to(grid.element)};
  });
}

Buffers linear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs) {
  return kernel::contract(builder,
                          {.grid = abstract::gridOf(op),
                           .terms = op.getTerms(),
                           .inputs = llvm::to_vector(inputs),
                           .absolute = {false},
                           .depth = kernel::runningDepth(op.getTerms())},
                          [&](Body &body, const Exprs &sums) {
                            return Exprs{sums[0] + body.lookup(op.getBiasAttr())};
                          });
}

Buffers activate(Builder &builder, const Activation &activation, const Buffers &input) {
  const Pieces pieces = activation.pieces();
  return kernel::map(builder,
                     {.grid = kernel::gridOf(input.planes[0]), .sparse = makesZeros(pieces)},
                     [&](Body &body) {
                       const Expr x = body.get(input.planes[0]);
                       return Exprs{select(differs(x, x), x, valueAt(pieces, x))};
                     });
}

void output(Builder &builder, abstract::OutputOp op, const Buffers &input) {
  kernel::map(builder, {abstract::gridOf(op.getInput())}, [&](Body &body) {
    body.write(body.get(input.planes[0]), 0, op.getOrder());
    return Exprs();
  });
}

} // namespace approx::point
