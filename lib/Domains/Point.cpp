// The point domain: the network itself.
#include "approx/Domains/Domains.h"

namespace approx::point {

Buffers seed(Builder &builder, abstract::PointOp op) {
  const Grid grid = op.getType().getGrid();
  return kernel::map(builder, {grid}, [&](Body &body) {
    return Exprs{body.read(op.getField(), op.getOrder()).to(grid.element)};
  });
}

Buffers linear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs) {
  return kernel::contract(builder,
                          {.grid = abstract::gridOf(op),
                           .terms = op.getTerms(),
                           .inputs = llvm::to_vector(inputs.take_front(op.getInputs().size())),
                           .absolute = {false},
                           .depth = depthFor(kernel::Summing::Running, op.getTerms()),
                           .weights = weightsOf(op, inputs)},
                          [&](Body &body, const Exprs &sums) {
                            return Exprs{sums[0] + body.lookup(op.getBiasAttr())};
                          });
}

Buffers activate(Builder &builder, const Activation &activation, const Buffers &input) {
  return kernel::map(
      builder, {.grid = kernel::gridOf(input.planes[0]), .sparse = makesZeros(activation.pieces())},
      [&](Body &body) { return Exprs{formula::evaluate(activation, body.get(input.planes[0]))}; });
}

Buffers pullBack(Builder &builder, const Activation &activation, const Buffers &gradient,
                 const Buffers &at) {
  return kernel::map(
      builder, {.grid = kernel::gridOf(at.planes[0]), .sparse = makesZeros(activation.pieces())},
      [&](Body &body) {
        const Expr slope = formula::slopeAt(activation, body.get(at.planes[0]));
        return Exprs{body.get(gradient.planes[0]) * select(isFinite(slope), slope, 0)};
      });
}

} // namespace approx::point
