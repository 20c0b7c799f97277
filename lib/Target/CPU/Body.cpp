// Copies a body, with a vector of channels in place of each scalar.
#include "Body.h"

#include "Vectors.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace approx::cpu {
namespace {

class VectorBody {
public:
  VectorBody(Kernel &k, kernel::Loop loop, const RowState &state, Expr site, Expr query,
             Expr channel)
      : k(k), loop(loop), state(state), grid(loop.grid()), lanes(k.machine.lanes(grid)),
        stride(state.stride), site(site), query(query), channel(channel) {}

  void run() {
    Exprs sums;
    const int64_t count = loop.body().getNumArguments();
    for (int64_t sum = 0; sum < count; ++sum)
      sums.push_back(
          (k.sums(grid.element) + ((query * count + sum) * stride + channel)).load(lanes));
    for (auto [plane, value] : llvm::zip(loop.planes(), copy(loop.body(), sums)))
      placeIn(plane).store(value);
  }

private:
  /// Returns what the block yields.
  Exprs copy(Block &block, ArrayRef<Expr> arguments) {
    values.map(block.getArguments(), toValues(arguments));
    for (Operation &op : block.without_terminator())
      values.map(op.getResults(), toValues(copy(op)));
    return mapped(block.getTerminator()->getOperands());
  }

  Exprs copy(Operation &op) {
    return TypeSwitch<Operation *, Exprs>(&op)
        .Case([&](kernel::GetOp get) { return Exprs{placeIn(get.getPlane()).load(lanes)}; })
        .Case([&](kernel::SetOp set) { return store(placeIn(set.getPlane()), set.getValue()); })
        .Case([&](kernel::PeekOp peek) { return Exprs{entriesIn(peek.getRows()).load(lanes)}; })
        .Case(
            [&](kernel::PokeOp poke) { return store(entriesIn(poke.getRows()), poke.getValue()); })
        .Case([&](kernel::RoundOp round) { return Exprs{readCounter(round)}; })
        .Case([&](kernel::TallyOp tally) { return addToTally(tally); })
        .Case([&](kernel::TotalOp total) { return Exprs{readTally(total)}; })
        .Case([&](kernel::LookupOp lookup) { return Exprs{lookUp(lookup)}; })
        .Case([&](kernel::ReadOp read) { return Exprs{readArgument(read)}; })
        .Case([&](kernel::WriteOp write) { return writeResult(write); })
        .Case([&](kernel::ScanOp scan) { return scanRows(scan); })
        .Case([&](kernel::EmitOp emit) { return emitRows(emit); })
        .Case([&](arith::ConstantOp op) { return Exprs{broadcast(constant(op), lanes)}; })
        .Default([&](Operation *elementwise) {
          Operation *copied = k.builder.clone(*elementwise, values);
          for (Value result : copied->getResults())
            result.setType(VectorType::get({lanes}, result.getType()));
          return toExprs(k.builder, copied->getResults());
        });
  }

  /// Error terms differ from layer to layer, and must not keep those from sharing a function.
  Expr constant(arith::ConstantOp op) {
    const auto real = dyn_cast<FloatAttr>(op.getValue());
    if (real && real.getValue().isFiniteNonZero() && real.getValue().getExactLog2Abs() == INT_MIN)
      return k.real(real);
    return {k.builder, k.builder.clone(*op)->getResult(0)};
  }

  Expr mapped(Value scalar) { return {k.builder, values.lookup(scalar)}; }
  Exprs mapped(ValueRange scalars) {
    return Exprs(llvm::map_range(scalars, [&](Value scalar) { return mapped(scalar); }));
  }

  Pointer placeIn(Value plane) {
    return k.plane(plane) + ((query * state.sites + site) * stride + channel);
  }

  Pointer entriesIn(Value rows) { return state.others.at(rows).entries + (row * stride + channel); }

  Exprs store(Pointer place, Value scalar) {
    place.store(mapped(scalar));
    return {};
  }

  Expr readCounter(kernel::RoundOp op) {
    const int64_t depth = kernel::depthOfCounter(op.getCounter());
    return broadcast(k.field(Field::Counters)[depth].to(op.getType()), lanes);
  }

  /// Folds the two halves of `numbers` together until `width` lanes are left.
  static Expr fold(Expr numbers, int64_t width, bool largest) {
    for (int64_t half = lanesOf(numbers) / 2; half >= width; half /= 2)
      numbers = combine(slice(numbers, 0, half), slice(numbers, half, half), largest);
    return numbers;
  }

  static Expr combine(Expr a, Expr b, bool largest) { return largest ? max(a, b) : a + b; }

  Exprs addToTally(kernel::TallyOp op) {
    const auto add = [&] {
      Expr numbers = select(isReal(), mapped(op.getValue()), 0);
      numbers = fold(numbers, KeyTable::kTallyLanes, op.getLargest()).to(k.f64);
      const Pointer tally = state.keys.tally(op.getColumn(), identity);
      tally.store(combine(numbers, tally.load(lanesOf(numbers)), op.getLargest()));
    };
    if (op.getCondition())
      k.when(differs(bitsOf(mapped(op.getCondition())), 0), add);
    else
      add();
    return {};
  }

  Expr readTally(kernel::TotalOp op) {
    const auto totalOf = [&](Expr of) {
      const Expr folded = fold(state.keys.tally(op.getColumn(), of).load(KeyTable::kTallyLanes), 1,
                               op.getLargest());
      return Expr(k.builder, vector::ExtractOp::create(k.builder, folded.value(), 0));
    };
    if (!op.getIdentity())
      return broadcast(*spill(totalOf(identity)), lanes);
    const Expr identities = mapped(op.getIdentity());
    const Pointer each = spill(identities);
    const Pointer totals = spill(zeros(k, k.f64, lanes));
    forEachBit(k, bitsOf((identities >= 0) & isReal()),
               [&](Expr lane) { (totals + lane).store(totalOf(each[lane].to(k.i64))); });
    return totals.load(lanes);
  }

  /// For each lane, whether it is a channel and not padding.
  Expr isReal() {
    Exprs places;
    for (int64_t lane = 0; lane < lanes; ++lane)
      places.push_back(Expr::integer(k.builder, k.i32, lane));
    return fromLanes(places) < broadcast((state.channels - channel).to(k.i32), lanes);
  }

  Pointer orderOfLanes(ElementsAttr order) {
    return k.constant(k.code.constants.order(order, grid, k.machine.stride(grid)), k.i32) +
           (site * stride + channel);
  }

  /// A stack slot from which single lanes can be read.
  Pointer spill(Expr value) {
    const Pointer slot = k.local(getElementTypeOrSelf(value.type()), lanes);
    slot.store(value);
    return slot;
  }

  Expr lookUp(kernel::LookupOp op) {
    const Pointer table = k.weights(op.getTable(), op.getType(), k.machine.stride(grid));
    const bool isShared = op.getTable().getShapedType().getDimSize(0) == 1;
    return (table + (site * k.number(isShared ? 0 : k.machine.stride(grid)) + channel)).load(lanes);
  }

  Expr readArgument(kernel::ReadOp op) {
    const Pointer record =
        k.arguments() + (query * *k.field(Field::ArgumentStride) + k.number(op.getOffset()));
    if (!op.getOrderAttr())
      return broadcast(*record, lanes);
    const Pointer order = orderOfLanes(op.getOrderAttr());
    Exprs numbers;
    for (int64_t lane = 0; lane < lanes; ++lane)
      numbers.push_back(record[order[lane]]);
    return fromLanes(numbers);
  }

  Exprs writeResult(kernel::WriteOp op) {
    const Pointer record = Pointer(*k.field(Field::Results), k.f64) +
                           (query * *k.field(Field::ResultStride) + op.getOffset());
    const Pointer order = orderOfLanes(op.getOrder());
    const Pointer numbers = spill(mapped(op.getValue()));
    k.loop(min(state.channels - channel, lanes),
           [&](Expr lane) { (record + order[lane]).store(numbers[lane]); });
    return {};
  }

  Exprs scanRows(kernel::ScanOp op) {
    const Rows &rows = state.rows;
    SmallVector<Variable> carried;
    for (const Expr initial : mapped(op.getInitial()))
      carried.push_back(k.variable(initial));
    const auto current = [&] {
      return Exprs(llvm::map_range(carried, [](const Variable &variable) { return *variable; }));
    };
    k.loop(state.firstRow, state.endOfRows, 1, [&](Expr at) {
      row = at;
      identity = rows.identities[at];
      const Pointer entries = rows.entries + (row * stride + channel);
      const Expr key = state.keys.key[identity].to(grid.element);
      Exprs arguments{broadcast(key, lanes), entries.load(lanes)};
      arguments.append(current());
      const Exprs next = copy(op.getStep().front(), arguments);
      for (auto [variable, value] : llvm::zip(carried, llvm::drop_begin(next)))
        variable.set(value);
      if (!op.writes())
        return;
      entries.store(next[0]);
      if (rows.masks)
        (rows.masks + ((row * stride + channel) >> 3))
            .as(k.builder.getIntegerType(lanes))
            .store(bitsOf(differs(next[0], 0)));
    });
    return current();
  }

  Exprs emitRows(kernel::EmitOp op) {
    const KeyTable &keys = state.keys;
    const Expr emitting = bitsOf(mapped(op.getCondition()) & isReal());
    const Pointer identities = spill(zeros(k, grid.element, lanes) - 1);
    k.when(seldom(differs(emitting, 0)), [&] {
      const Exprs fresh = copy(op.getRow().front(), {});
      const Pointer key = spill(fresh[0]);
      const Pointer entry = spill(fresh[1]);
      forEachBit(k, emitting, [&](Expr lane) {
        const Expr next = min(*state.keyCount, keys.capacity);
        (keys.key + next).store(key[lane]);
        (keys.entry + next).store(entry[lane]);
        (keys.channel + next).store(channel + lane);
        if (!op.getIdentity().use_empty())
          (identities + lane).store(next);
        state.keyCount.set(*state.keyCount + 1);
      });
    });
    return {identities.load(lanes)};
  }

  Kernel &k;
  kernel::Loop loop;
  const RowState &state;
  const Grid grid;
  const int64_t lanes;
  const Expr stride;
  const Expr site;
  const Expr query;
  const Expr channel;
  /// The row that a scan is at: its place, and its identity.
  Expr row;
  Expr identity;
  IRMapping values;
};

} // namespace

void emitBody(Kernel &k, kernel::Loop loop, const RowState &state, Expr site, Expr query,
              Expr channel) {
  VectorBody(k, loop, state, site, query, channel).run();
}

} // namespace approx::cpu
