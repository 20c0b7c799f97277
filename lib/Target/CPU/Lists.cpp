// The skeletons that order, list and copy rows, and compute nothing from their entries.
#include "Vectors.h"
#include "Workspace.h"

#include "approx/Support/Table.h"
#include "approx/module.h"

using namespace mlir;

namespace approx::cpu {
namespace {

constexpr int64_t kFlagsPerVector = 64;

Expr noFlags(Kernel &k) {
  return Expr::integer(k.builder, VectorType::get({kFlagsPerVector}, k.i8), 0);
}

/// Moves the rows into `count` buckets by key, and returns the size of the largest bucket.
Expr distribute(Kernel &k, const KeyTable &keys, Expr count) {
  const Pointer next = keys.position;
  const Expr scale = count.to(k.f64);
  const auto bucketOf = [&](Expr row) {
    return clamp(keys.key[row] * scale, scale.like(0), scale).to(k.i64);
  };
  k.loop(count + 1, [&](Expr bucket) { (next + bucket).store(k.index(0)); });
  k.loop(count, [&](Expr row) {
    const Pointer size = next + bucketOf(row);
    size.store(*size + 1);
  });
  const Variable start = k.variable(k.index(0));
  const Variable largest = k.variable(k.index(0));
  k.loop(count + 1, [&](Expr bucket) {
    const Expr size = next[bucket];
    (next + bucket).store(*start);
    start.set(*start + size);
    largest.set(max(*largest, size));
  });
  k.loop(count, [&](Expr row) {
    const Pointer cursor = next + bucketOf(row);
    const Expr place = *cursor;
    cursor.store(place + 1);
    (keys.sorted + place).store(keys.key[row]);
    (keys.byRank + place).store(row);
  });
  return *largest;
}

/// One pass of Shell's sort.
void insertEach(Kernel &k, const KeyTable &keys, Expr count, Expr gap) {
  k.loop(gap, count, 1, [&](Expr from) {
    const Expr key = keys.sorted[from];
    const Expr row = keys.byRank[from];
    const Variable hole = k.variable(from);
    k.whileLoop([&] { return (*hole >= gap) & (keys.sorted[max(*hole - gap, 0)] > key); },
                [&] {
                  (keys.sorted + *hole).store(keys.sorted[*hole - gap]);
                  (keys.byRank + *hole).store(keys.byRank[*hole - gap]);
                  hole.set(*hole - gap);
                });
    (keys.sorted + *hole).store(key);
    (keys.byRank + *hole).store(row);
  });
}

/// Flags the rank of each row that `site` of `rows` holds.
void flagRows(Kernel &k, const KeyTable &keys, const Rows &rows, Expr site) {
  const auto flag = [&](Expr row) { (keys.flags + keys.rank[row]).store(k.index(1)); };
  if (rows.starts)
    k.loop(rows.starts[site], rows.starts[site + 1], 1,
           [&](Expr at) { flag(rows.identities[at]); });
  if (rows.freshStarts)
    k.loop(rows.freshStarts[site], rows.freshStarts[site + 1], 1, flag);
}

} // namespace

// Spread-out keys are nearly sorted once in buckets. Shell's sort finishes in linear time then,
// and stays quick when they crowd into one bucket.
void emitRank(Kernel &k) {
  const KeyTable keys = k.keys();
  const Expr count = *k.field(Field::KeyCount);
  const Expr largest = distribute(k, keys, count);
  const Variable gap = k.variable(k.index(1));
  k.whileLoop([&] { return *gap * 12 < largest; }, [&] { gap.set(*gap * 3 + 1); });
  k.whileLoop([&] { return *gap > 0; },
              [&] {
                insertEach(k, keys, count, *gap);
                gap.set(*gap / 3);
              });
  k.loop(count, [&](Expr rank) { (keys.rank + keys.byRank[rank]).store(rank); });
  k.loop(k.index(0), count, kFlagsPerVector, [&](Expr at) { (keys.flags + at).store(noFlags(k)); });
}

void emitMerge(Kernel &k, kernel::MergeOp op) {
  const KeyTable keys = k.keys();
  const Expr count = *k.field(Field::KeyCount);
  const Rows result = k.lists(op.getLists());
  const auto sites = static_cast<int64_t>(op.getSites());
  const Expr room = *k.field(Field::SlotSize) / 4;
  const Variable site = k.variable(k.index(0));
  const Variable total = k.variable(k.index(0));
  k.whileLoop([&] { return (*site < k.number(sites)) & (*total + count <= room); },
              [&] {
                (result.starts + *site).store(*total);
                for (auto [term, input] :
                     llvm::zip(op.getTerms().getAsRange<net::TermAttr>(), op.getRows())) {
                  const Rows rows = k.lists(input);
                  k.forEachEdge(term, sites, *site,
                                [&](Expr source, Expr) { flagRows(k, keys, rows, source); });
                }
                k.loop(k.index(0), count, kFlagsPerVector, [&](Expr first) {
                  const Expr flagged =
                      bitsOf(differs((keys.flags + first).load(kFlagsPerVector), 0));
                  (keys.flags + first).store(noFlags(k));
                  forEachBit(k, flagged, [&](Expr bit) {
                    (result.identities + *total).store(keys.byRank[first + bit]);
                    total.set(*total + 1);
                  });
                });
                site.set(*site + 1);
              });
  (result.starts + *site).store(*total);
  k.when(*site < k.number(sites),
         [&] { k.ifSlotHolds((*total + count) * 8, [&] { k.fail(APPROX_WORKSPACE_FULL); }); });
}

void emitPick(Kernel &k, kernel::PickOp op) {
  const Grid grid = kernel::gridOf(op.getInputs().back());
  const Pointer arguments(*k.field(Field::Arguments), k.f64);
  const Expr named = arguments[static_cast<int64_t>(op.getArgument())];
  const Expr exists = (named >= 0) & (named < grid.neurons());
  const Pointer neurons =
      k.constant(k.constants.order(inverseOrder(op.getOrder()), {grid.neurons(), 1}, 1), k.i32);
  const Expr neuron = neurons[select(exists, named, 0).to(k.i64)];
  const Expr site = neuron / grid.channels;
  const Expr channel = neuron % grid.channels;
  for (auto [input, result] : llvm::zip(op.getInputs().drop_back(), op.getBuffers()))
    k.plane(result).store(
        select(exists, k.plane(input)[site * k.layout.stride(grid) + channel], 0));

  const Rows source = k.rows(op.getInputs().back());
  if (!source.starts)
    return;
  const Expr first = source.starts[site];
  const Expr count = select(exists, source.starts[site + 1] - first, 0);
  const Pointer starts = k.lists(op.getBuffers().back()).starts;
  starts.store(k.index(0));
  (starts + 1).store(count);
  const Rows result = k.rows(op.getBuffers().back());
  k.ifSlotHolds(result.bytes, [&] {
    k.loop(count, [&](Expr row) {
      (result.identities + row).store(source.identities[first + row]);
      (result.entries + row).store(source.entries[(first + row) * source.stride + channel]);
    });
  });
}

void emitReport(Kernel &k, kernel::ReportOp op) {
  const Grid grid = kernel::gridOf(op.getRows());
  const KeyTable keys = k.keys();
  const Pointer fresh = k.lists(op.getRows()).freshStarts;
  const Pointer order = k.constant(k.constants.order(op.getOrder(), grid, grid.channels), k.i32);
  const Expr first = fresh[0] - *k.field(Field::EventCount);
  const Expr total = fresh[grid.sites] - first;
  k.field(Field::EventCount).store(total);
  const auto copy = [&] {
    const Pointer events(*k.field(Field::Events), k.i8);
    k.loop(grid.sites, [&](Expr site) {
      k.loop(fresh[site], fresh[site + 1], 1, [&](Expr row) {
        const Pointer event = events + (row - first) * sizeof(approx_event);
        (event + offsetof(approx_event, at)).as(k.f64).store(keys.key[row]);
        (event + offsetof(approx_event, output))
            .as(k.i32)
            .store(order[site * grid.channels + keys.channel[row]]);
        (event + offsetof(approx_event, track)).as(k.i32).store(keys.entry[row]);
      });
    });
  };
  k.when(total <= *k.field(Field::EventCapacity), copy, [&] { k.fail(APPROX_EVENTS_FULL); });
}

} // namespace approx::cpu
