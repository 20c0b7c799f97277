// The skeletons that decide which rows a value lists, and give it a range of the arena.
#include "Kernel.h"
#include "Vectors.h"

#include "approx/Support/Table.h"
#include "approx/module.h"

using namespace mlir;

namespace approx::cpu {
namespace {

void copy(Kernel &k, Pointer from, Pointer to, Expr count) {
  k.loop(count, [&](Expr at) { (to + at).store(from[at]); });
}

/// Appends the flagged rows to `list` in order of rank, and clears the flags.
void takeFlagged(Kernel &k, const KeyTable &keys, Expr count, Pointer list,
                 const Variable &length) {
  k.loop(k.index(0), count, keys.flagsPerVector, [&](Expr first) {
    const Expr flagged = bitsOf(differs((keys.flags + first).load(keys.flagsPerVector), 0));
    (keys.flags + first).store(keys.noFlags(k));
    forEachBit(k, flagged, [&](Expr bit) {
      (list + *length).store(keys.byRank[first + bit]);
      length.set(*length + 1);
    });
  });
}

/// `count`, or 0 in the later rounds of a repeat around `op`.
Expr inFirstRound(Kernel &k, Operation *op, Expr count) {
  return kernel::repeatDepth(op) == 0 ? count
                                      : select(equals(*k.field(Field::Counters), 0), count, 0);
}

} // namespace

// The lists are drafted at the arena's free end, since their length is not known beforehand.
void emitMerge(Kernel &k, kernel::MergeOp op) {
  const KeyTable keys = k.keys();
  const Expr count = *k.field(Field::KeyCount);
  const Pointer starts = k.tables(op.getLists()).starts;
  const auto siteCount = static_cast<int64_t>(op.getSites());
  const Expr sites = k.number(siteCount);
  const Expr top = k.arenaTop(op.getLists());
  const Pointer draft = (Pointer(*k.field(Field::Arena), k.i8) + top).as(k.i32);
  const Expr room = min((*k.field(Field::ArenaSize) - top) / 4, INT32_MAX);
  SmallVector<Rows, 0> inputs;
  for (const Value input : op.getRows())
    inputs.push_back(k.lists(input));
  const Variable site = k.variable(k.index(0));
  const Variable total = k.variable(k.index(0));
  const auto mergeSite = [&] {
    for (auto [term, rows] : llvm::zip(op.getTerms().getAsRange<net::TermAttr>(), inputs))
      k.forEachEdge(term, siteCount, *site, [&](Expr source, Expr) {
        forEachRow(k, rows, source,
                   [&](Expr row) { (keys.flags + keys.rank[row]).store(k.index(1)); });
      });
    takeFlagged(k, keys, count, draft, total);
  };
  k.whileLoop([&] { return (*site < sites) & (*total + count <= room) & isRunning(k.stopFlag()); },
              [&] {
                (starts + *site).store(*total);
                k.when(count > 0, mergeSite);
                site.set(*site + 1);
              });
  (starts + *site).store(*total);
  k.when(
      *site < sites,
      [&] {
        k.needArena(2 * *k.field(Field::ArenaSize) + 4 * count);
        k.fail(APPROX_WORKSPACE_FULL);
        k.failIfStopped();
      },
      [&] {
        k.allocate(op.getLists(), *total,
                   [&] { copy(k, draft, k.lists(op.getLists()).identities, *total); });
      });
}

void emitRelist(Kernel &k, kernel::RelistOp op) {
  const Rows source = k.lists(op.getRows());
  const Expr sites = k.number(kernel::gridOf(op.getRows()).sites);
  k.allocate(op.getLists(), source.starts[sites], [&] {
    const Rows result = k.lists(op.getLists());
    copy(k, source.starts, result.starts, sites + 1);
    copy(k, source.identities, result.identities, source.starts[sites]);
  });
}

void emitLoad(Kernel &k, kernel::LoadOp op) {
  const Grid grid = kernel::gridOf(op.getRows());
  const KeyTable keys = k.keys();
  const FieldBuffer given = k.buffer(kernel::fieldOf(op));
  const Expr count =
      inFirstRound(k, op, clamp(*k.buffer(kernel::countOf(op)).first, k.index(0), given.rows));
  const Pointer order =
      k.constant(k.code.constants.order(op.getOrder(), grid, grid.channels), k.i32);
  const auto fill = [&] {
    const Pointer starts = k.tables(op.getRows()).starts;
    k.loop(k.number(grid.sites + 1), [&](Expr site) { (starts + site).store(site * count); });
    const Rows rows = k.rows(op.getRows());
    k.loop(count, [&](Expr row) {
      (keys.key + row).store(Expr::constant(k.builder, k.f64, 0));
      const Pointer numbers = given.first + row * grid.neurons();
      k.loop(grid.sites, [&](Expr site) {
        const Expr place = site * count + row;
        (rows.identities + place).store(row);
        k.loop(rows.stride, [&](Expr channel) {
          const Expr neuron = site * grid.channels + min(channel, grid.channels - 1);
          (rows.entries + (place * rows.stride + channel))
              .store(select(channel < grid.channels, numbers[order[neuron]], 0));
        });
      });
    });
  };
  k.field(Field::KeyCount).store(count);
  k.when(
      count <= keys.capacity, [&] { k.allocate(op.getRows(), count * grid.sites, fill); },
      [&] { k.fail(APPROX_WORKSPACE_FULL); });
}

void emitStore(Kernel &k, kernel::StoreOp op) {
  const Grid grid = kernel::gridOf(op.getRows());
  const FieldBuffer result = k.buffer(kernel::fieldOf(op));
  const Expr count = inFirstRound(k, op, result.rows);
  const Pointer numbers = result.first;
  const Pointer order =
      k.constant(k.code.constants.order(op.getOrder(), grid, grid.channels), k.i32);
  const Rows rows = k.rows(op.getRows());
  k.loop(count * grid.neurons(), [&](Expr at) { (numbers + at).store(k.index(0)); });
  k.loop(select(count > 0, k.number(grid.sites), 0), [&](Expr site) {
    k.loop(rows.starts[site], rows.starts[site + 1], 1, [&](Expr place) {
      const Expr row = rows.identities[place];
      k.loop(select(row < count, k.index(grid.channels), 0), [&](Expr channel) {
        (numbers + (row * grid.neurons() + order[site * grid.channels + channel]))
            .store(rows.entries[place * rows.stride + channel]);
      });
    });
  });
}

void emitPick(Kernel &k, kernel::PickOp op) {
  const Grid grid = kernel::gridOf(op.getInputs().back());
  const Expr named = *k.buffer(kernel::fieldOf(op)).first;
  const Expr exists = (named >= 0) & (named < grid.neurons());
  const Pointer neurons = k.constant(
      k.code.constants.order(inverseOrder(op.getOrder()), {grid.neurons(), 1}, 1), k.i32);
  const Expr neuron = neurons[select(exists, named, 0)];
  const Expr site = neuron / grid.channels;
  const Expr channel = neuron % grid.channels;
  for (auto [input, result] : llvm::zip(op.getInputs().drop_back(), op.getBuffers()))
    k.plane(result).store(
        select(exists, k.plane(input)[site * k.machine.stride(grid) + channel], 0));

  const Rows source = k.rows(op.getInputs().back());
  if (!source.starts)
    return;
  const Value picked = op.getBuffers().back();
  const Expr first = source.starts[site];
  const Expr count = select(exists, source.starts[site + 1] - first, 0);
  k.tables(picked).starts.store(k.index(0));
  (k.tables(picked).starts + 1).store(count);
  k.allocate(picked, count, [&] {
    const Rows result = k.rows(picked);
    copy(k, source.identities + first, result.identities, count);
    k.loop(count, [&](Expr row) {
      (result.entries + row).store(source.entries[(first + row) * source.stride + channel]);
    });
  });
}

} // namespace approx::cpu
