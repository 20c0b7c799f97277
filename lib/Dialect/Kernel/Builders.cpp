#include "approx/Dialect/Kernel/Builders.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::kernel {
namespace {

/// Gives `region` a block that takes `arguments` and yields what `fill` returns.
size_t fillRegion(ImplicitLocOpBuilder &builder, Region &region, TypeRange arguments,
                  function_ref<Exprs(Exprs)> fill) {
  const OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&region, {}, arguments,
                                     SmallVector<Location>(arguments.size(), builder.getLoc()));
  const Exprs yielded = fill(toExprs(builder, block->getArguments()));
  YieldOp::create(builder, toValues(yielded));
  return yielded.size();
}

/// Builds the body of `op`, and replaces the op by one with the results that the body calls for.
Buffers finishLoop(ImplicitLocOpBuilder &builder, Operation *op, size_t sums, bool takesRows,
                   bool sparse, function_ref<Exprs(Body &, Exprs)> fill) {
  const Loop draft(op);
  const Grid grid = draft.grid();
  Body body(builder, grid);
  const size_t planes = fillRegion(builder, op->getRegion(0), SmallVector<Type>(sums, grid.element),
                                   [&](Exprs values) { return fill(body, std::move(values)); });
  SmallVector<Type> results(planes, PlaneType::get(builder.getContext(), grid, sparse));
  if (takesRows || draft.emits())
    results.push_back(RowsType::get(builder.getContext(), grid, sparse));
  const Loop loop = withResults(builder, draft, results);
  op->erase();
  return Buffers::of(loop.operation()->getResults());
}

Value listsLike(ImplicitLocOpBuilder &builder, Value rows) {
  return rows ? RelistOp::create(builder, ListsType::get(builder.getContext()), rows) : Value();
}

/// They are gathered once, as soon as the weights are known, so that no repeat does it again.
Value matricesOf(ImplicitLocOpBuilder &builder, net::TermAttr term, Value weights) {
  const Grid grid = gridOfMatrices(term, gridOf(weights).element);
  for (Operation *user : weights.getUsers())
    if (auto known = dyn_cast<GatherOp>(user);
        known && known.getTable() == term.getMatrices() && gridOf(known) == grid)
      return known;
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(weights);
  return gather(builder, weights, term.getMatrices(), grid);
}

} // namespace

Buffers Buffers::of(ValueRange values) {
  if (!values.empty() && isa<RowsType>(values.back().getType()))
    return {values.drop_back(), values.back()};
  return {values, {}};
}

SmallVector<Value> Buffers::all() const {
  SmallVector<Value> values = planes;
  if (rows)
    values.push_back(rows);
  return values;
}

Expr Body::get(Value plane) const {
  return {builder, GetOp::create(builder, gridOf(plane).element, plane)};
}

Exprs Body::get(ArrayRef<Value> planes) const {
  Exprs values;
  for (const Value plane : planes)
    values.push_back(get(plane));
  return values;
}

Expr Body::lookup(ElementsAttr table) const {
  return table ? Expr(builder, LookupOp::create(builder, element, table)) : constant(0);
}

Expr Body::read(StringRef field, ElementsAttr order, int64_t offset) const {
  return {builder, ReadOp::create(builder, builder.getF64Type(), field, Value(), offset, order)};
}

Expr Body::readRow(StringRef field, Expr row) const {
  return {builder, ReadOp::create(builder, builder.getF64Type(), field, row.value(), 0, nullptr)};
}

void Body::write(Expr value, StringRef field, ElementsAttr order, int64_t offset) const {
  WriteOp::create(builder, value.to(builder.getF64Type()).value(), field, Value(), offset, order);
}

void Body::writeRow(Expr value, StringRef field, Expr row) const {
  WriteOp::create(builder, value.to(builder.getF64Type()).value(), field, row.value(), 0, nullptr);
}

Exprs Body::where(Expr condition, ArrayRef<Expr> otherwise, function_ref<Exprs()> then) const {
  const SmallVector<Value> others = toValues(otherwise);
  auto op = WhereOp::create(builder, ValueRange(others).getTypes(), condition.value(), others);
  fillRegion(builder, op.getThen(), {}, [&](const Exprs &) { return then(); });
  return toExprs(builder, op.getResults());
}

Expr Body::emit(Expr condition, function_ref<Row()> row) const {
  auto op = EmitOp::create(builder, element, condition.value());
  fillRegion(builder, op.getRow(), {}, [&](const Exprs &) {
    const Row fresh = row();
    return Exprs{fresh.key, fresh.entry};
  });
  return {builder, op};
}

void Body::set(Value plane, Expr value) const { SetOp::create(builder, plane, value.value()); }
Expr Body::round(Value counter) const {
  return {builder, RoundOp::create(builder, element, counter)};
}
Expr Body::peek(Value rows) const { return {builder, PeekOp::create(builder, element, rows)}; }
void Body::poke(Value rows, Expr value) const { PokeOp::create(builder, rows, value.value()); }

void Body::tally(Tally column, Expr value, Expr condition) const {
  TallyOp::create(builder, column.column, value.value(), condition.value(), column.largest);
}

Expr Body::total(Tally column, Expr identity) const {
  return {builder, TotalOp::create(builder, builder.getF64Type(), column.column, identity.value(),
                                   column.largest)};
}

void Body::scan(ArrayRef<Expr *> state, function_ref<Expr(Row)> step) const {
  const auto current = [&] { return Exprs(llvm::make_pointee_range(state)); };
  const auto assign = [&](ArrayRef<Expr> values) {
    for (auto [variable, value] : llvm::zip_equal(state, values))
      *variable = value;
  };
  const SmallVector<Value> initial = toValues(current());
  auto op = ScanOp::create(builder, ValueRange(initial).getTypes(), initial);
  SmallVector<Type> arguments(2, element);
  llvm::append_range(arguments, op.getResultTypes());
  fillRegion(builder, op.getStep(), arguments, [&](const Exprs &values) {
    assign(ArrayRef(values).drop_front(2));
    Exprs yielded{step({values[0], values[1]})};
    yielded.append(current());
    return yielded;
  });
  assign(toExprs(builder, op.getResults()));
}

Buffers map(ImplicitLocOpBuilder &builder, const MapSpec &spec, function_ref<Exprs(Body &)> body) {
  auto op =
      MapOp::create(builder, TypeRange(), spec.over, listsLike(builder, spec.like), spec.grid);
  return finishLoop(builder, op, 0, spec.over || spec.like, spec.sparse,
                    [&](Body &neuron, const Exprs &) { return body(neuron); });
}

Value noRows(ImplicitLocOpBuilder &builder, Grid grid) {
  auto op = MapOp::create(builder, RowsType::get(builder.getContext(), grid, false), Value(),
                          Value(), grid);
  fillRegion(builder, op.getBody(), {}, [](const Exprs &) { return Exprs(); });
  return op.getResult(0);
}

Value gather(ImplicitLocOpBuilder &builder, Value source, ElementsAttr table, Shape shape,
             bool largest) {
  const Grid grid{shape, gridOf(source).element};
  if (!largest && grid == gridOf(source) &&
      llvm::equal(Table(table).toVector<int32_t>(), llvm::seq(shape.neurons())))
    return source;
  return GatherOp::create(builder, PlaneType::get(builder.getContext(), grid, false), source, table,
                          largest);
}

Buffers contract(ImplicitLocOpBuilder &builder, const ContractSpec &spec,
                 function_ref<Exprs(Body &, Exprs)> body) {
  const bool takesRows = llvm::any_of(spec.inputs, [](const Buffers &input) { return input.rows; });
  SmallVector<Value> planes;
  SmallVector<Value> rows;
  for (const Buffers &input : spec.inputs) {
    planes.append(input.planes);
    if (takesRows)
      rows.push_back(input.rows ? input.rows : noRows(builder, gridOf(input.planes[0])));
  }
  SmallVector<Value> matrices;
  for (auto [term, weights] : llvm::zip(spec.terms.getAsRange<net::TermAttr>(),
                                        net::weightsByTerm(spec.terms, spec.weights)))
    if (weights)
      matrices.push_back(matricesOf(builder, term, weights));
  auto op = ContractOp::create(builder, TypeRange(), planes, rows, matrices, spec.wanted,
                               listsLike(builder, spec.like), spec.grid, spec.terms, spec.absolute,
                               spec.depth, spec.compensated);
  return finishLoop(builder, op, spec.absolute.size(), takesRows, spec.sparse, body);
}

void repeat(ImplicitLocOpBuilder &builder, StringRef count, function_ref<void(Value)> kernels,
            bool isShared) {
  auto op = RepeatOp::create(builder, count, isShared);
  const OpBuilder::InsertionGuard guard(builder);
  kernels(builder
              .createBlock(&op.getKernels(), {}, CounterType::get(builder.getContext()),
                           builder.getLoc())
              ->getArgument(0));
}

RoutineOp routine(ImplicitLocOpBuilder &builder, TypeRange arguments,
                  function_ref<RowsList(ValueRange)> kernels) {
  auto op = RoutineOp::create(builder, RoutineType::get(builder.getContext()));
  const OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&op.getKernels(), {}, arguments,
                                     SmallVector<Location>(arguments.size(), builder.getLoc()));
  const RowsList given = kernels(block->getArguments());
  GiveOp::create(builder, given);
  return op;
}

RowsList call(ImplicitLocOpBuilder &builder, RoutineOp routine, ValueRange inputs) {
  return CallOp::create(builder, routine.getBody()->back().getOperandTypes(), routine, inputs)
      .getResults();
}

RowsList once(ImplicitLocOpBuilder &builder, Value counter, function_ref<RowsList()> kernels) {
  // Its types are known only once its kernels are built.
  auto draft = OnceOp::create(builder, TypeRange(), counter);
  builder.createBlock(&draft.getKernels());
  const RowsList given = kernels();
  GiveOp::create(builder, given);
  builder.setInsertionPointAfter(draft);
  auto op = OnceOp::create(builder, ValueRange(given).getTypes(), counter);
  op.getKernels().takeBody(draft.getKernels());
  draft.erase();
  return op.getResults();
}

Loop withResults(OpBuilder &builder, Loop loop, TypeRange results) {
  Operation *old = loop.operation();
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(old);
  OperationState state(old->getLoc(), old->getName(), old->getOperands(), results, old->getAttrs());
  state.addRegion()->takeBody(old->getRegion(0));
  return Loop(builder.create(state));
}

} // namespace approx::kernel
