// `kernel.map` and `kernel.contract`: site by site, the products and then, while they are in
// cache, the body on each vector of channels.
#include "Contraction.h"
#include "Vectors.h"

#include "approx/module.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace approx::cpu {
namespace {

/// What the body shares with the rest of its kernel.
struct RowState {
  KeyTable keys;
  Rows rows;
  Variable keyCount;
};

/// Copies a body, with a vector in place of each scalar.
class VectorBody {
public:
  VectorBody(Kernel &k, kernel::Loop loop, const RowState &state, Expr site, Expr query,
             Expr vector)
      : k(k), loop(loop), state(state), grid(loop.grid()), lanes(k.layout.lanes(grid)),
        stride(k.layout.stride(grid)), site(site), query(query), vector(vector),
        channel(vector * lanes) {}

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
        .Case([&](kernel::GetOp get) {
          const int64_t width = k.layout.stride(kernel::gridOf(get.getPlane()));
          return Exprs{placeIn(get.getPlane(), width).load(lanes)};
        })
        .Case([&](kernel::LookupOp lookup) { return Exprs{lookUp(lookup)}; })
        .Case([&](kernel::ReadOp read) { return Exprs{readArgument(read)}; })
        .Case([&](kernel::WriteOp write) { return writeResult(write); })
        .Case([&](kernel::ScanOp scan) { return scanRows(scan); })
        .Case([&](kernel::EmitOp emit) { return emitRows(emit); })
        .Case([&](arith::ConstantOp constant) {
          const Value number = k.builder.clone(*constant)->getResult(0);
          return Exprs{broadcast({k.builder, number}, lanes)};
        })
        .Default([&](Operation *elementwise) {
          Operation *copied = k.builder.clone(*elementwise, values);
          for (Value result : copied->getResults())
            result.setType(VectorType::get({lanes}, result.getType()));
          return toExprs(k.builder, copied->getResults());
        });
  }

  Expr mapped(Value scalar) { return {k.builder, values.lookup(scalar)}; }
  Exprs mapped(ValueRange scalars) {
    return Exprs(llvm::map_range(scalars, [&](Value scalar) { return mapped(scalar); }));
  }

  Pointer placeIn(Value plane) { return placeIn(plane, stride); }
  Pointer placeIn(Value plane, int64_t width) {
    return k.plane(plane) + ((query * grid.sites + site) * width + channel);
  }

  Expr realLanes() { return realChannels(grid.channels, lanes, vector) & ((1 << lanes) - 1); }

  Pointer orderOfLanes(ElementsAttr order) {
    return k.constant(k.constants.order(order, grid, stride), k.i32) + (site * stride + channel);
  }

  /// A stack slot from which single lanes can be read.
  Pointer spill(Expr value) {
    const Pointer slot = k.local(getElementTypeOrSelf(value.type()), lanes);
    slot.store(value);
    return slot;
  }

  Expr lookUp(kernel::LookupOp op) {
    const Pointer table =
        k.constant(k.constants.table(op.getTable(), op.getType(), stride), op.getType());
    const bool isShared = op.getTable().getShapedType().getDimSize(0) == 1;
    return (table + (isShared ? channel : site * stride + channel)).load(lanes);
  }

  Expr readArgument(kernel::ReadOp op) {
    const Pointer record = Pointer(*k.field(Field::Arguments), k.f64) +
                           (query * k.layout.facts.argumentSize + op.getOffset());
    if (!op.getOrderAttr())
      return broadcast(*record, lanes);
    const Pointer order = orderOfLanes(op.getOrderAttr());
    Exprs numbers;
    for (int64_t lane = 0; lane < lanes; ++lane)
      numbers.push_back(record[order[lane]]);
    return {k.builder, vector::FromElementsOp::create(k.builder, VectorType::get({lanes}, k.f64),
                                                      toValues(numbers))};
  }

  Exprs writeResult(kernel::WriteOp op) {
    const Pointer record = Pointer(*k.field(Field::Results), k.f64) +
                           (query * k.layout.facts.resultSize + op.getOffset());
    const Pointer order = orderOfLanes(op.getOrder());
    const Pointer numbers = spill(mapped(op.getValue()));
    forEachBit(k, realLanes(), [&](Expr lane) { (record + order[lane]).store(numbers[lane]); });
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
    k.loop(rows.starts[site], rows.starts[site + 1], 1, [&](Expr row) {
      const Pointer entries = rows.entries + (row * stride + channel);
      const Expr key = state.keys.key[rows.identities[row]].to(grid.element);
      Exprs arguments{broadcast(key, lanes), entries.load(lanes)};
      arguments.append(current());
      const Exprs next = copy(op.getStep().front(), arguments);
      for (auto [variable, value] : llvm::zip(carried, llvm::drop_begin(next)))
        variable.set(value);
      if (!op.writes())
        return;
      entries.store(next[0]);
      if (rows.masks)
        ((rows.masks + row * rows.maskBytes).as(k.builder.getIntegerType(lanes)) + vector)
            .store(bitsOf(differs(next[0], 0)));
    });
    return current();
  }

  Exprs emitRows(kernel::EmitOp op) {
    const KeyTable &keys = state.keys;
    Expr emitting = bitsOf(mapped(op.getCondition()));
    if (grid.channels != stride)
      emitting = emitting & realLanes();
    k.when(seldom(differs(emitting, 0)), [&] {
      const Exprs row = copy(op.getRow().front(), {});
      const Pointer key = spill(row[0]);
      const Pointer entry = spill(row[1]);
      forEachBit(k, emitting, [&](Expr lane) {
        const Expr identity = min(*state.keyCount, keys.capacity);
        (keys.key + identity).store(key[lane]);
        (keys.entry + identity).store(entry[lane]);
        (keys.channel + identity).store(channel + lane);
        state.keyCount.set(*state.keyCount + 1);
      });
    });
    return {};
  }

  Kernel &k;
  kernel::Loop loop;
  const RowState &state;
  const Grid grid;
  const int64_t lanes;
  const int64_t stride;
  const Expr site;
  const Expr query;
  const Expr vector;
  const Expr channel;
  IRMapping values;
};

void emitSites(Kernel &k, kernel::Loop loop, const RowState &state) {
  const Grid grid = loop.grid();
  const Rows &rows = state.rows;
  std::optional<Contraction> contraction;
  if (auto op = dyn_cast<kernel::ContractOp>(loop.operation()))
    contraction.emplace(k, op);
  k.loop(grid.sites, [&](Expr site) {
    if (contraction) {
      contraction->multiplyPlanes(site);
      if (rows.starts)
        contraction->multiplyRows(site, rows, state.keys);
    }
    if (rows.freshStarts)
      (rows.freshStarts + site).store(*state.keyCount);
    k.loop(k.queries(), [&](Expr query) {
      k.loop(k.layout.stride(grid) / k.layout.lanes(grid),
             [&](Expr vector) { VectorBody(k, loop, state, site, query, vector).run(); });
    });
  });
  if (rows.freshStarts) {
    (rows.freshStarts + grid.sites).store(*state.keyCount);
    k.field(Field::KeyCount).store(*state.keyCount);
    k.when(*state.keyCount > state.keys.capacity, [&] { k.fail(APPROX_WORKSPACE_FULL); });
  }
}

} // namespace

void emitLoop(Kernel &k, kernel::Loop loop) {
  const RowState state{k.keys(), loop.rows() ? k.rows(loop.rows()) : Rows(),
                       k.variable(*k.field(Field::KeyCount))};
  if (state.rows.starts)
    k.ifSlotHolds(state.rows.bytes, [&] { emitSites(k, loop, state); });
  else
    emitSites(k, loop, state);
}

} // namespace approx::cpu
