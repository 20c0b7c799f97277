// A thread's memory while it runs one program:
//
//   frame | sums of one site | slots | fixed area | table of rows | arena
//
// A plane is [query][site][stride] in the fixed area. Rows have two i32 tables there, each with
// an entry for every site and one more: where the site's listed rows start, and the identity of
// its first fresh row. Their range of the arena holds the identities, the entries, and the masks.
//
// In a batched program, a vector holds one neuron of all the batch's queries, and a plane is
// [site][channel][query]. The queries' tallies come before the sums, and lists of live channels
// after.
#pragma once

#include "approx/Target/CPU/CPU.h"
#include "approx/Target/Common/BufferPlan.h"
#include "approx/Target/Common/Emitter.h"

namespace approx::cpu {

/// What the kernels of one query share. Each field takes 8 bytes at the workspace's start.
enum class Field {
  // Addresses.
  Workspace, ///< The query's, in which a helper's copy of the frame is not.
  Positions, ///< `KeyTable::position`
  Constants,
  Packed,
  Stop,
  Buffers, ///< The call's `approx_buffers`.
  Events,
  Slots, ///< For each, where its range of the arena begins and ends.
  KeyTable,
  Arena,
  ShareContext,
  AttendContext,
  SpreadContext,
  // Numbers.
  FirstQuery, ///< Of the batch, among the call's.
  Share,      ///< A function, or 0.
  Attend,     ///< Likewise.
  Spread,     ///< Likewise.
  FirstSite,  ///< Of a helper's part. It is -1 once helpers have done theirs, and otherwise 0.
  EndOfSites, ///< Of a helper's part, and otherwise 0.
  EventCapacity,
  EventCount,
  Queries, ///< How many of the batch are real.
  Progress,
  KeyCapacity,
  KeyCount,
  KeyPeak, ///< The largest count before a clear.
  ArenaSize,
  ArenaPeak,
  Counters, ///< One for each depth of repeat.
};

constexpr int64_t kFrameBytes = 256;
static_assert(8 * (static_cast<int64_t>(Field::Counters) + kernel::kDeepestRepeat) <= kFrameBytes);

/// What threads can do at once on different sites of a kernel, each with a copy of the frame.
enum class Spreading {
  None,
  Rows, ///< The products of rows. The body adds to tallies or emits, and so runs afterwards.
  All
};
Spreading spreadingOf(mlir::Operation *op);

Pointer fieldOf(Pointer frame, Field name);

/// Empties the range of the rows that are kept. See `BufferPlan`.
void keepNoRows(Emitter &emitter, Pointer frame);

/// For each row that the query has emitted, by identity. Each column has `capacity` entries and
/// some to spare, so a kernel may write one past the end before it reports the overflow.
struct KeyTable {
  static constexpr int64_t kBytesPerKey = 48; ///< Without the tallies.
  static constexpr int64_t kSpare = 64;

  Expr noFlags(Emitter &emitter) const {
    return Expr::integer(emitter.builder, mlir::VectorType::get({flagsPerVector}, emitter.i8), 0);
  }

  Pointer tally(auto column, Expr identity) const {
    return tallies + (column * (capacity + kSpare) + identity) * tallyLanes;
  }

  int64_t tallyLanes = 0;
  int64_t flagsPerVector = 0;
  Expr capacity;
  Pointer key;      ///< f64
  Pointer entry;    ///< f64: the row's one entry at the site that emitted it
  Pointer channel;  ///< i32: where that entry is
  Pointer rank;     ///< i32
  Pointer byRank;   ///< i32: the inverse of `rank`
  Pointer position; ///< i32 scratch
  Pointer sorted;   ///< f64 scratch
  Pointer flags;    ///< i8 by rank, and zero between kernels
  Pointer tallies;  ///< f64
};

/// How many bytes the tallies of a batched program's queries take.
constexpr int64_t ownTallyBytes(int64_t batch) { return kernel::kMostTallies * batch * 8; }

/// Whether a batched product looks for the channels of this plane that are zero in every query.
bool listsLiveChannels(net::TermAttr term, mlir::Value plane);

/// What is fixed for a whole program.
struct Layout {
  Layout(mlir::func::FuncOp program, const Machine &machine);

  /// Queries that go through each kernel together. Only a program without rows has more than one.
  int64_t batch;
  BufferPlan plan;
  int64_t slotsStart;
  int64_t fixedStart;
  int64_t fixedEnd;
  /// What the arena must hold when there are no rows: each value's spare row.
  int64_t leastArena = 0;
};

/// How one rows value is stored. Where `maskBytes` is not 0, each listed row comes with a bit for
/// each channel, which is set where its entry is not zero.
struct RowFormat {
  RowFormat() = default;
  RowFormat(mlir::Value rows, const Machine &machine);

  int64_t stride = 0;
  int64_t entryBytes = 0;
  int64_t maskBytes = 0;
};

/// The most that any query of a program of bounds needs, in one part and with `kFormsPerRun` forms.
struct Demand {
  static Demand of(mlir::func::FuncOp program, const Machine &machine);

  int64_t keys = 0;
  int64_t arena = 0;
};

/// Where one rows value is. After its last row there is a spare one, which takes dropped products.
struct Rows : RowFormat {
  Pointer starts;
  Pointer freshStarts;
  Pointer identities;
  Pointer entries;
  Pointer masks;
};

} // namespace approx::cpu
