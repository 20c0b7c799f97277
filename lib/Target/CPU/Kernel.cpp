#include "Kernel.h"

#include "approx/module.h"

using namespace mlir;

namespace approx::cpu {

LLVM::LLVMFuncOp Code::keep(LLVM::LLVMFuncOp function) {
  function.setNoInline(true);
  functions.insert(function);
  return function;
}

Kernel::Kernel(Code &code, Operation *op, const KernelSignature &signature, int64_t batch)
    : Emitter(code.module, op->getLoc(), kernelName(op)), code(code), machine(code.machine),
      batch(batch), frame(addParameter(ptr), i64), signature(signature),
      table(addParameter(ptr), i64),
      numbersTable((Pointer(*field(Field::Constants), i8) + *table).as(i64)) {}

Expr isRunning(Pointer stop) {
  ImplicitLocOpBuilder &builder = stop.address().builder();
  auto flag = LLVM::LoadOp::create(builder, builder.getI32Type(), stop.address().value(), 4);
  flag.setOrdering(LLVM::AtomicOrdering::monotonic);
  return equals(Expr(builder, flag), 0);
}

void loopWhileRunning(Emitter &emitter, Pointer stop, Expr begin, Expr end, int64_t step,
                      function_ref<void(Expr)> body) {
  if (!stop)
    return emitter.loop(begin, end, step, body);
  const Variable next = emitter.variable(begin);
  emitter.whileLoop([&] { return (*next < end) & isRunning(stop); },
                    [&] {
                      const Expr now = *next;
                      next.set(now + step);
                      body(now);
                    });
}

void Kernel::failIfStopped() {
  when(!isRunning(stopFlag()), [&] { fail(APPROX_STOPPED); });
}

void Kernel::ifRunning(function_ref<void()> body) {
  failIfStopped();
  when(equals(*field(Field::Progress), static_cast<int>(APPROX_FINISHED)), body);
}

// A binding is loaded at the function's start, so that any branch can use it.
Expr Kernel::bound(Binding binding) {
  const auto place = llvm::find(bindings, binding) - bindings.begin();
  if (place == std::ssize(bindings)) {
    const OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&function().front());
    bindings.push_back(binding);
    const Expr value = table[1 + place];
    const auto from = [&](Expr base) { return (Pointer(base, i8) + value).address(); };
    if (binding.kind == Binding::Kind::Constant || binding.kind == Binding::Kind::Table)
      boundValues.push_back(from(machine.isFreestanding ? *field(Field::Constants)
                                                        : select(value < 0, *field(Field::Packed),
                                                                 *field(Field::Constants))));
    else if (binding.kind == Binding::Kind::Offset)
      boundValues.push_back(from(*field(Field::Workspace)));
    else
      boundValues.push_back(
          binding.kind == Binding::Kind::LiveSlots ? from(*field(Field::Constants)) : value);
  }
  return boundValues[place];
}

Expr Kernel::bound(Binding::Kind kind, Value buffer) {
  return bound({kind, signature.placeOf(buffer)});
}

// Numbers that happen to be equal here may differ in another layer, so each has its own place.
Expr Kernel::number(int64_t value) {
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(numbersTable.address().value());
  numbers.push_back(value);
  return numbersTable[std::ssize(numbers) - 1];
}

// Read where it is used, as any constant of a body would be.
Expr Kernel::real(FloatAttr value) {
  numbers.push_back(static_cast<int64_t>(value.getValue().bitcastToAPInt().getZExtValue()));
  return *(numbersTable + (std::ssize(numbers) - 1)).as(value.getType());
}

FieldBuffer FieldBuffer::at(Pointer frame, Expr index, Type element) {
  const Pointer buffers(*fieldOf(frame, Field::Buffers), frame.address().builder().getI8Type());
  const auto member = [&](size_t offset, Type type) {
    return *(buffers + index * sizeof(approx_buffer) + offset).as(type);
  };
  const Expr stride = member(offsetof(approx_buffer, stride), index.type());
  const Pointer data(member(offsetof(approx_buffer, data), frame.address().type()), element);
  return {data + *fieldOf(frame, Field::FirstQuery) * stride, stride,
          member(offsetof(approx_buffer, rows), index.type())};
}

FieldBuffer Kernel::buffer(const kernel::Field &field) {
  const int64_t place = field.index + (field.isResult ? APPROX_MOST_ARGUMENTS : 0);
  if (!buffers.contains(place)) {
    const Expr index = number(place);
    const OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointAfterValue(index.value());
    buffers[place] = FieldBuffer::at(frame, index, field.isInteger ? i64 : f64);
  }
  return buffers.at(place);
}

Expr Kernel::offsetOf(Operation *access) {
  return bound({Binding::Kind::FieldOffset, signature.placeOfOffset(access)});
}

Pointer Kernel::constant(int64_t offset, Type element) {
  return {bound({Binding::Kind::Constant, offset}), element};
}

Pointer Kernel::weights(ElementsAttr values, Type element, int64_t stride) {
  return {bound({Binding::Kind::Table, signature.placeOf(values), element, stride}), element};
}

Pointer Kernel::fixed(Value buffer, Type element) {
  return {bound(Binding::Kind::Offset, buffer), element};
}

Pointer Kernel::plane(Value buffer) { return fixed(buffer, kernel::gridOf(buffer).element); }

void Kernel::call(LLVM::LLVMFuncOp product, ArrayRef<Expr> arguments) {
  callees.push_back(product);
  SmallVector<Value> operands{addParameter(ptr).value()};
  operands.append(toValues(arguments));
  LLVM::CallOp::create(builder, product.getFunctionType(), operands);
}

KeyTable Kernel::keys() {
  KeyTable keys;
  keys.tallyLanes = machine.tallyLanes();
  keys.flagsPerVector = machine.isFreestanding ? 8 : 64;
  keys.capacity = *field(Field::KeyCapacity);
  const Expr length = keys.capacity + KeyTable::kSpare;
  const Pointer first(*field(Field::KeyTable), i8);
  Pointer next = first;
  const auto column = [&](Type element) {
    return std::exchange(next, next + length * bytesOf(element)).as(element);
  };
  column(i32); // Where `position` is, but for a helper.
  keys.position = {*field(Field::Positions), i32};
  for (Pointer *wide : {&keys.key, &keys.entry, &keys.sorted})
    *wide = column(f64);
  for (Pointer *narrow : {&keys.channel, &keys.rank, &keys.byRank})
    *narrow = column(i32);
  keys.flags = column(i8);
  keys.tallies = (first + length * KeyTable::kBytesPerKey).as(f64);
  return keys;
}

Rows Kernel::tables(Value buffer) {
  const Value owner = BufferPlan::ownerOf(buffer);
  Rows rows;
  if (kernel::hasListed(owner))
    rows.starts = fixed(owner, i32);
  if (kernel::hasFresh(owner))
    rows.freshStarts = fixed(owner, i32) + (number(kernel::gridOf(owner).sites) + 1);
  return rows;
}

Rows Kernel::lists(Value buffer) {
  Rows rows = tables(buffer);
  if (rows.starts)
    rows.identities =
        (Pointer(*field(Field::Arena), i8) + *slot(bound(Binding::Kind::Slot, buffer))).as(i32);
  return rows;
}

Rows Kernel::rows(Value buffer) {
  const Grid grid = kernel::gridOf(buffer);
  Rows rows = lists(buffer);
  static_cast<RowFormat &>(rows) = RowFormat(buffer, machine);
  if (!rows.starts)
    return rows;
  const Expr count = rows.starts[number(grid.sites)];
  const Pointer entries = rows.identities.as(i8) + alignUp(count * 4, 64);
  rows.entries = entries.as(grid.element);
  if (rows.maskBytes != 0)
    rows.masks = entries + (count + 1) * number(rows.entryBytes);
  return rows;
}

std::pair<Expr, Expr> Kernel::liveRange(Value buffer) {
  const Pointer live(bound(Binding::Kind::LiveSlots, buffer), i64);
  const Variable begin = variable(*field(Field::ArenaSize));
  const Variable end = variable(index(0));
  loop(*live, [&](Expr at) {
    const Pointer range = slot(live[at + 1]);
    begin.set(min(range[0], *begin));
    end.set(max(range[1], *end));
  });
  return {*begin, *end};
}

// Rows mostly die in the order of their birth, so the arena is used as a ring.
void Kernel::allocate(Value buffer, Expr count, function_ref<void()> body) {
  const RowFormat format(BufferPlan::ownerOf(buffer), machine);
  const Expr bytes = alignUp(count * 4, 64) +
                     alignUp((count + 1) * number(format.entryBytes + format.maskBytes), 64);
  const auto [floor, top] = liveRange(buffer);
  const Expr begin = select(bytes <= floor, 0, top);
  const Pointer range = slot(bound(Binding::Kind::Slot, buffer));
  range.store(begin);
  (range + 1).store(begin + bytes);
  const Pointer live(bound(Binding::Kind::LiveSlots, buffer), i64);
  const Pointer around = slot(live[*live + 1]);
  around.store(min(around[0], begin));
  (around + 1).store(max(around[1], begin + bytes));
  needArena(begin + bytes);
  constexpr int64_t kManyBytes = 1 << 18;
  if (!machine.isFreestanding)
    when(bytes > kManyBytes, [&] {
      when(differs(*field(Field::Attend), 0), [&] {
        const auto type =
            LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(ptr.getContext()), ptr);
        LLVM::CallOp::create(
            builder, type, toValues({*field(Field::Attend).as(ptr), *field(Field::AttendContext)}));
      });
    });
  when(begin + bytes <= *field(Field::ArenaSize), body, [&] { fail(APPROX_WORKSPACE_FULL); });
}

void Kernel::forEachEdge(net::TermAttr term, int64_t sites, Expr site,
                         function_ref<void(Expr, Expr)> body) {
  const Pointer edges = constant(code.constants.edges(term, sites), i32);
  loop(edges[site], edges[site + 1], 2, [&](Expr edge) { body(edges[edge], edges[edge + 1]); });
}

void forEachRow(Kernel &k, const Rows &rows, Expr site, function_ref<void(Expr)> body) {
  if (rows.starts)
    k.loop(rows.starts[site], rows.starts[site + 1], 1,
           [&](Expr at) { body(rows.identities[at]); });
  if (rows.freshStarts)
    k.loop(rows.freshStarts[site], rows.freshStarts[site + 1], 1, body);
}

} // namespace approx::cpu
