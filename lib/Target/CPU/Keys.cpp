// The skeletons that work on a query's table of rows.
#include "Kernel.h"
#include "Vectors.h"

#include "approx/module.h"

using namespace mlir;

namespace approx::cpu {
namespace {

/// Moves the rows into buckets by key, and returns the size of the largest that needs sorting. The
/// keys 0 and 1 are the commonest, and each has a bucket to itself.
Expr distribute(Kernel &k, const KeyTable &keys, Expr count) {
  const Pointer next = keys.position;
  const Expr scale = (count - 1).to(k.f64);
  const auto bucketOf = [&](Expr row) {
    const Expr key = keys.key[row];
    return select(key > 0, min(key * scale, scale).to(k.i64) + 1, 0);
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
    largest.set(max(*largest, select((bucket > 0) & (bucket < count), size, 0)));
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

} // namespace

// Spread-out keys are nearly sorted once in buckets. Shell's sort finishes in linear time then,
// and stays quick when they crowd into one bucket.
void emitRank(Kernel &k) {
  const KeyTable keys = k.keys();
  const Expr count = *k.field(Field::KeyCount);
  const Expr largest = distribute(k, keys, count);
  const Variable gap = k.variable(k.index(1));
  k.whileLoop([&] { return *gap * 12 < largest; }, [&] { gap.set(*gap * 3 + 1); });
  k.whileLoop([&] { return (*gap > 0) & isRunning(k.stopFlag()); },
              [&] {
                insertEach(k, keys, count, *gap);
                gap.set(((*gap).to(k.i32) / 3).to(k.i64)); // The Cortex-M7 divides only i32.
              });
  k.loop(count, [&](Expr rank) { (keys.rank + keys.byRank[rank]).store(rank); });
  k.loop(k.index(0), count, keys.flagsPerVector,
         [&](Expr at) { (keys.flags + at).store(keys.noFlags(k)); });
  k.failIfStopped();
}

void emitClear(Kernel &k) {
  k.field(Field::KeyPeak).store(max(*k.field(Field::KeyCount), *k.field(Field::KeyPeak)));
  k.field(Field::KeyCount).store(k.index(0));
  keepNoRows(k, k.frame);
}

void emitZeroTallies(Kernel &k, int64_t columns) {
  const KeyTable keys = k.keys();
  k.loop(columns, [&](Expr column) {
    k.loop(*k.field(Field::KeyCount),
           [&](Expr row) { keys.tally(column, row).store(zeros(k, k.f64, keys.tallyLanes)); });
  });
}

void emitReport(Kernel &k, kernel::ReportOp op) {
  const Grid grid = kernel::gridOf(op.getRows());
  const KeyTable keys = k.keys();
  const Pointer fresh = k.tables(op.getRows()).freshStarts;
  const Pointer order =
      k.constant(k.code.constants.order(op.getOrder(), grid, grid.channels), k.i32);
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
