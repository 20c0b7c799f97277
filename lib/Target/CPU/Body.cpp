// A body whose vectors hold neighbouring channels of one query.
#include "Body.h"

#include "VectorBody.h"
#include "Vectors.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::cpu {
namespace {

class AcrossChannels final : public VectorBody {
public:
  AcrossChannels(Kernel &k, kernel::Loop loop, const RowState &state, Expr site, Expr query,
                 Expr channel)
      : VectorBody(k, loop, k.machine.lanes(loop.grid())), state(state), stride(state.stride),
        site(site), query(query), channel(channel) {}

  Exprs sums() const {
    Exprs sums;
    const int64_t count = loop.body().getNumArguments();
    for (int64_t sum = 0; sum < count; ++sum)
      sums.push_back(
          (k.sums(grid.element) + ((query * count + sum) * stride + channel)).load(lanes));
    return sums;
  }

private:
  Exprs copyOwn(Operation &op) override {
    return TypeSwitch<Operation *, Exprs>(&op)
        .Case([&](kernel::PeekOp peek) { return Exprs{entriesIn(peek.getRows()).load(lanes)}; })
        .Case([&](kernel::PokeOp poke) {
          entriesIn(poke.getRows()).store(mapped(poke.getValue()));
          return Exprs();
        })
        .Case([&](kernel::TallyOp tally) { return addToTally(tally); })
        .Case([&](kernel::TotalOp total) { return Exprs{readTally(total)}; })
        .Case([&](kernel::ScanOp scan) { return scanRows(scan); })
        .Case([&](kernel::EmitOp emit) { return emitRows(emit); });
  }

  Pointer placeIn(Value plane) override {
    return k.plane(plane) + ((query * state.sites + site) * stride + channel);
  }

  Expr realLanes() override { return min(state.channels - channel, lanes); }
  Expr neuron() override { return site * stride + channel; }

  Expr placeOf(Expr lane, const FieldBuffer &buffer, Pointer order) override {
    return order ? query * buffer.stride + order[lane] : query * buffer.stride;
  }

  Expr gather(Pointer start, const FieldBuffer &buffer, Pointer order) override {
    return order ? gatherEach(start, buffer, order)
                 : broadcast(start[query * buffer.stride], lanes);
  }

  Pointer entriesIn(Value rows) { return state.others.at(rows).entries + (row * stride + channel); }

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
      // Freestanding code adds them in turn, so that its sums do not depend on the processor.
      if (!k.machine.isFreestanding)
        numbers = fold(numbers, state.keys.tallyLanes, op.getLargest());
      numbers = numbers.to(k.f64);
      const Pointer tally = state.keys.tally(op.getColumn(), identity);
      const int64_t width = std::min(lanesOf(numbers), state.keys.tallyLanes);
      Expr total = tally.load(width);
      for (int64_t first = 0; first < lanesOf(numbers); first += width)
        total = combine(slice(numbers, first, width), total, op.getLargest());
      tally.store(total);
    };
    if (op.getCondition())
      k.when(differs(bitsOf(mapped(op.getCondition())), 0), add);
    else
      add();
    return {};
  }

  Expr readTally(kernel::TotalOp op) {
    const auto totalOf = [&](Expr of) {
      const Expr folded = fold(state.keys.tally(op.getColumn(), of).load(state.keys.tallyLanes), 1,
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

  Expr lookUp(kernel::LookupOp op) override {
    const Pointer table = k.weights(op.getTable(), op.getType(), k.machine.stride(grid));
    const bool isShared = op.getTable().getShapedType().getDimSize(0) == 1;
    return (table + (site * k.number(isShared ? 0 : k.machine.stride(grid)) + channel)).load(lanes);
  }

  Exprs scanRows(kernel::ScanOp op) {
    const Rows &rows = state.rows;
    SmallVector<Variable> carried;
    for (const Expr initial : mapped(op.getInitial()))
      carried.push_back(k.variable(initial));
    const auto current = [&] {
      return Exprs(llvm::map_range(carried, [](const Variable &variable) { return *variable; }));
    };
    const bool setsMasks =
        op.writes() || llvm::none_of(loop.body().getOps<kernel::ScanOp>(),
                                     [](kernel::ScanOp scan) { return scan.writes(); });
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
      if (op.writes())
        entries.store(next[0]);
      if (rows.masks && setsMasks)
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

  const RowState &state;
  const Expr stride;
  const Expr site;
  const Expr query;
  const Expr channel;
  /// The row that a scan is at: its place, and its identity.
  Expr row;
  Expr identity;
};

} // namespace

void emitBody(Kernel &k, kernel::Loop loop, const RowState &state, Expr site, Expr query,
              Expr channel) {
  AcrossChannels body(k, loop, state, site, query, channel);
  body.run(body.sums());
}

} // namespace approx::cpu
