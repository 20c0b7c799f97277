// The nodes of a chain and the lengths of its pieces, from which ApproxLine chooses its boxes.
#include "Chain.h"

#include "approx/module.h"

#include "approx/Support/Table.h"

namespace approx::chain {

void measure(Builder &builder, abstract::MeasureOp op, const Buffers &input) {
  const Grid grid = abstract::gridOf(op.getInput());
  const mlir::Value rows = input.rows ? input.rows : kernel::noRows(builder, grid);
  // Each entry becomes the change in the square of its neuron's slope, so that rows can be summed.
  const Buffers squares = kernel::map(builder, {grid, rows}, [&](Body &body) {
    const Expr first = Neuron::of(body, input).slope;
    Expr slope = first;
    body.scan({&slope}, [&](Body::Row row) {
      const Expr change = row.entry * (2 * slope + row.entry);
      slope = slope + row.entry;
      return change;
    });
    return Exprs{first * first};
  });

  const mlir::ArrayAttr terms = builder.getArrayAttr(sumsOf(builder.getContext(), grid, 1));
  const kernel::ContractSpec spec{
      {{1, 1}, grid.element}, terms, {squares}, {false}, depthFor(kernel::Summing::Running, terms)};
  const Buffers nodes = kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    const Expr stage = body.constant(static_cast<double>(op.getStage()));
    const Expr isWanted = (stage >= body.read("measure_from")) & (stage < body.read("box_from"));
    Expr square = sums[0];
    const auto emit = [&](Expr key) {
      body.emit(isWanted, [&] {
        const Expr speed = sqrt(abs(square));
        const Expr share = clamp(speed / (1 + speed), speed.like(0), speed.like(1 - 0x1p-23));
        return Body::Row{key, APPROX_NODE_TRACKS * (stage + share)};
      });
    };
    emit(body.constant(0));
    body.scan({&square}, [&](Body::Row row) {
      square = square + row.entry;
      emit(row.key);
      return row.entry;
    });
    return Exprs();
  });
  kernel::ReportOp::create(builder, nodes.rows, unchangedOrder(builder.getContext(), 1));
}

} // namespace approx::chain
