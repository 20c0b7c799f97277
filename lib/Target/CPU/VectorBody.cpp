#include "VectorBody.h"

#include "Vectors.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::cpu {

void VectorBody::run(ArrayRef<Expr> sums) {
  for (auto [plane, value] : llvm::zip(loop.planes(), copy(loop.body(), sums)))
    placeIn(plane).store(value);
}

Exprs VectorBody::copy(Block &block, ArrayRef<Expr> arguments) {
  values.map(block.getArguments(), toValues(arguments));
  for (Operation &op : block.without_terminator())
    values.map(op.getResults(), toValues(copy(op)));
  return mapped(block.getTerminator()->getOperands());
}

Exprs VectorBody::copy(Operation &op) {
  return TypeSwitch<Operation *, Exprs>(&op)
      .Case([&](kernel::GetOp get) { return Exprs{placeIn(get.getPlane()).load(lanes)}; })
      .Case([&](kernel::SetOp op) { return set(op); })
      .Case([&](kernel::RoundOp round) {
        const int64_t depth = kernel::depthOfCounter(round.getCounter());
        return Exprs{broadcast(k.field(Field::Counters)[depth].to(round.getType()), lanes)};
      })
      .Case([&](kernel::LookupOp lookup) { return Exprs{lookUp(lookup)}; })
      .Case([&](kernel::ReadOp op) { return Exprs{read(op)}; })
      .Case([&](kernel::WriteOp op) { return write(op); })
      .Case([&](kernel::WhereOp op) { return where(op); })
      .Case([&](kernel::FormulaOp op) { return callFormula(k, op, mapped(op.getInputs())); })
      .Case([&](arith::ConstantOp op) { return Exprs{broadcast(constant(op), lanes)}; })
      .Default([&](Operation *other) {
        if (isa<kernel::KernelDialect>(other->getDialect()))
          return copyOwn(*other);
        Operation *copied = k.builder.clone(*other, values);
        for (Value result : copied->getResults())
          result.setType(VectorType::get({lanes}, result.getType()));
        return toExprs(k.builder, copied->getResults());
      });
}

// Error terms differ from layer to layer, and must not keep those from sharing a function.
Expr VectorBody::constant(arith::ConstantOp op) {
  const auto real = dyn_cast<FloatAttr>(op.getValue());
  if (real && real.getValue().isFiniteNonZero() && real.getValue().getExactLog2Abs() == INT_MIN)
    return k.real(real);
  return {k.builder, k.builder.clone(*op)->getResult(0)};
}

Exprs VectorBody::mapped(ValueRange scalars) {
  return Exprs(llvm::map_range(scalars, [&](Value scalar) { return mapped(scalar); }));
}

Exprs VectorBody::set(kernel::SetOp op) {
  const Pointer place = placeIn(op.getPlane());
  const Expr value = mapped(op.getValue());
  place.store(condition ? select(*condition, value, place.load(lanes)) : value);
  return {};
}

Exprs VectorBody::where(kernel::WhereOp op) {
  const Expr holds = mapped(op.getCondition());
  const Exprs otherwise = mapped(op.getOtherwise());
  const auto results =
      llvm::map_to_vector(otherwise, [&](Expr value) { return k.variable(value); });
  condition = holds;
  k.when(differs(bitsOf(holds), 0), [&] {
    for (auto [result, value, other] :
         llvm::zip(results, copy(op.getThen().front(), {}), otherwise))
      result.set(select(holds, value, other));
  });
  condition.reset();
  return Exprs(llvm::map_range(results, [](const Variable &result) { return *result; }));
}

Expr VectorBody::isReal() {
  Exprs places;
  for (int64_t lane = 0; lane < lanes; ++lane)
    places.push_back(Expr::integer(k.builder, k.i32, lane));
  return fromLanes(places) < broadcast(realLanes().to(k.i32), lanes);
}

Pointer VectorBody::spill(Expr value) {
  const Pointer slot = k.local(getElementTypeOrSelf(value.type()), lanes);
  slot.store(value);
  return slot;
}

Pointer VectorBody::orderOf(ElementsAttr order) {
  if (!order)
    return {};
  return k.constant(k.code.constants.order(order, grid, k.machine.stride(grid)), k.i32) + neuron();
}

Expr VectorBody::gatherEach(Pointer start, const FieldBuffer &buffer, Pointer order) {
  Exprs numbers;
  for (int64_t lane = 0; lane < lanes; ++lane)
    numbers.push_back(start[placeOf(k.index(lane), buffer, order)]);
  return fromLanes(numbers);
}

template <typename Op>
void VectorBody::forEachPlace(Op op, function_ref<void(Expr, Pointer)> visit) {
  const kernel::Field field = kernel::fieldOf(op);
  const FieldBuffer buffer = k.buffer(field);
  const Pointer start = buffer.first + k.offsetOf(op);
  const Pointer order = orderOf(op.getOrderAttr());
  const auto placeInFirstRow = [&](Expr lane) { return start + placeOf(lane, buffer, order); };
  if (!op.getRow() && !condition)
    return k.loop(field.hasRows ? select(buffer.rows > 0, realLanes(), 0) : realLanes(),
                  [&](Expr lane) { visit(lane, placeInFirstRow(lane)); });
  const Expr rows = op.getRow() ? mapped(op.getRow()).to(k.f64) : zeros(k, k.f64, lanes);
  Expr exists = isReal();
  if (const std::optional<Expr> inner = condition)
    exists = exists & *inner;
  if (field.hasRows)
    exists = exists & (rows >= 0) & (rows < broadcast(buffer.rows.to(k.f64), lanes));
  const Pointer offsets = spill(rows.to(k.i64) * broadcast(k.number(field.size), lanes));
  forEachBit(k, bitsOf(exists),
             [&](Expr lane) { visit(lane, placeInFirstRow(lane) + offsets[lane]); });
}

Expr VectorBody::read(kernel::ReadOp op) {
  const Expr missing = zeros(k, k.f64, lanes).like(NAN);
  if (op.getRow()) {
    const Pointer numbers = spill(missing);
    forEachPlace(op, [&](Expr lane, Pointer place) { (numbers + lane).store(*place); });
    return numbers.load(lanes);
  }
  const kernel::Field field = kernel::fieldOf(op);
  const FieldBuffer buffer = k.buffer(field);
  const auto all = [&] {
    return gather(buffer.first + k.offsetOf(op), buffer, orderOf(op.getOrderAttr())).to(k.f64);
  };
  if (!field.hasRows)
    return all();
  const Variable numbers = k.variable(missing);
  k.when(buffer.rows > 0, [&] { numbers.set(all()); });
  return *numbers;
}

Exprs VectorBody::write(kernel::WriteOp op) {
  const Pointer numbers = spill(mapped(op.getValue()));
  forEachPlace(op, [&](Expr lane, Pointer place) { place.store(numbers[lane]); });
  return {};
}

} // namespace approx::cpu
