// A query's slice of the workspace:   frame | slots | fixed area | table of rows | arena

constexpr int kMostThreads = 512; // Of a block that has a large query to itself.
constexpr int kWarp = 32;

// These mirror the runtime's approx_progress, approx_event, approx_outcome, approx_buffer and
// approx_cuda_launch.
enum Progress { kFinished, kWorkspaceFull, kEventsFull };

struct Event {
  double at;
  int output, track;
};

struct Outcome {
  i64 progress, events, keys, workspace;
};

struct Buffer {
  void *data;
  i64 stride, rows;

  DEVICE bool hasRow(double row) const { return row >= 0 && row < double(rows); }
};

struct Step {
  const i64 *table;
  int rounds[4];
};

struct Launch {
  const char *constants;
  Step step;
  Buffer arguments[kMostArguments], results[kMostResults];
  u64 singles, uniforms;
  Event *events;
  Outcome *outcomes;
  char *workspace;
  i64 queries, eventCapacity, workspaceSize;

  template <class T>
  DEVICE const T *constant(i64 offset) const {
    return reinterpret_cast<const T *>(constants + offset);
  }
};

/// Sizes come from a step's table, so that layers of all sizes share their code.
struct Shape {
  int sites, channels;
};

/// A block's place among those of one query. `shares` blocks along y share the work of each x.
struct Block {
  int x, y, shares;

  static DEVICE Block ofGrid() { return {int(blockIdx.x), int(blockIdx.y), int(gridDim.y)}; }
};

/// What the kernels of one query share.
struct Frame {
  /// Only thread 0 of a block sets it, in a step in which no thread then goes on to a barrier.
  /// Other threads may be reading it.
  volatile i64 progress;
  i64 events;
  u64 keyCount;
  i64 keyPeak, keyCapacity, tallyColumns;
  int grouped, ranked; ///< How many rows `bySite` and `byRank` hold.
  i64 arenaSize, arenaPeak;
  char *arena;

  // The table of rows, by identity. A fresh row is `entry` at (`site`, `channel`).
  double *key, *entry, *tallies;
  int *site, *channel, *rank, *byRank, *bySite, *scratch;
};

/// A range of the arena, which holds identities and then entries.
struct Slot {
  i64 begin, entries, end;
};

/// A thread's neuron. The threads of a warp that share its site and query are its `peers`.
struct Neuron {
  int site, channel, channels;
  int peer, peers; ///< This thread's place among them, and their number.

  /// For threads that take `width` channels from `first` on. `width` divides the warp.
  DEVICE Neuron(int site, int first, int width, int channels)
      : site(site), channel(first + threadIdx.x % width), channels(channels),
        peer(threadIdx.x % width), peers(lesser(width, channels - first)) {}

  DEVICE bool exists() const { return peer < peers; }
  DEVICE int at(int stride) const { return site * stride + channel; }
  DEVICE int place() const { return at(channels); }
  DEVICE u32 peerMask() const { return ~0u >> (kWarp - peers) << (threadIdx.x % kWarp - peer); }
};

struct Query {
  bool exists;
  char *memory;
  Frame *frame;
  i64 index;

  DEVICE Query(const Launch &launch, i64 index, i64 slice)
      : exists(index < launch.queries), memory(launch.workspace + slice * launch.workspaceSize),
        frame(fixed<Frame>(0)), index(index) {}
  DEVICE Query(const Launch &launch, i64 index) : Query(launch, index, index) {}

  template <class T>
  DEVICE T *field(Buffer buffer) const {
    return static_cast<T *>(buffer.data) + index * buffer.stride;
  }

  /// A number of a real argument, which may be as the caller gave it.
  DEVICE double read(const Launch &launch, int argument, i64 place) const {
    place = launch.uniforms >> argument & 1 ? 0 : place;
    return launch.singles >> argument & 1 ? field<float>(launch.arguments[argument])[place]
                                          : field<double>(launch.arguments[argument])[place];
  }

  DEVICE bool runs() const { return exists && frame->progress == kFinished; }
  DEVICE Slot &slot(i64 number) const { return fixed<Slot>(kFrameBytes)[number]; }
  DEVICE void keepNoRows() const { slot(kKeptSlot) = {frame->arenaSize, 0, 0}; }

  template <class T>
  DEVICE T *fixed(i64 offset) const {
    return reinterpret_cast<T *>(memory + offset);
  }

  /// The new row's identity. If the table is full it is -1, and `groupFresh` fails the query.
  DEVICE int emit(const Neuron &neuron, double key, double entry) const {
    const u64 row = atomicAdd(&frame->keyCount, u64(1));
    if (row >= u64(frame->keyCapacity))
      return -1;
    frame->key[row] = key;
    frame->entry[row] = entry;
    frame->site[row] = neuron.site;
    frame->channel[row] = neuron.channel;
    return int(row);
  }

  DEVICE double *tallyOf(int column, int row) const {
    return frame->tallies + column * frame->keyCapacity + row;
  }

  DEVICE double total(int column, double row) const {
    return row >= 0 ? *tallyOf(column, int(row)) : 0;
  }

  /// All of the neuron's peers call it together. A number passes through 5 additions in `T`.
  template <bool Largest, class T>
  DEVICE void tally(const Neuron &neuron, int column, int row, T number) const {
    const int lane = threadIdx.x % kWarp;
    if (Largest)
      number = greater(T(0), number);
#pragma unroll
    for (int distance = 1; distance < kWarp && distance < neuron.peers; distance *= 2) {
      const bool isPeer = neuron.peer + distance < neuron.peers;
      const T other = __shfl_sync(neuron.peerMask(), number, isPeer ? lane + distance : lane);
      if (isPeer)
        number = Largest ? greater(number, other) : ieee::add(number, other);
    }
    if (neuron.peer != 0 || number == 0)
      return;
    if (Largest) // Positive doubles are ordered as their bits are.
      atomicMax(reinterpret_cast<u64 *>(tallyOf(column, row)), bitcast(double(number)));
    else
      atomicAdd(tallyOf(column, row), double(number));
  }
};

static_assert(sizeof(Launch) == kLaunchBytes && sizeof(Frame) <= kFrameBytes &&
              sizeof(Slot) == kSlotBytes);

/// How a program shares out a slice.
struct Layout {
  i64 fixedEnd, leastKeys, tallyColumns;

  DEVICE i64 keyBytes() const { return kKeyBytes + 8 * tallyColumns; }
  DEVICE i64 least() const { return fixedEnd + leastKeys * keyBytes(); }
};

/// Of the memory beyond the least, the table of rows gets one part in this many.
constexpr i64 kPartsPerTable = 10;
/// A place among a value's rows is an int, and a row takes at least 8 bytes.
constexpr i64 kLargestArena = (i64(1) << 34) - 64;

DEVICE void beginQuery(const Launch &launch, const Query &query, Layout layout) {
  const i64 spare = launch.workspaceSize - layout.least();
  const i64 moreKeys = spare / (kPartsPerTable * layout.keyBytes());
  const i64 keys = lesser(layout.leastKeys + moreKeys, kMostRows) & -64;
  Frame &frame = *query.frame;
  frame.progress = kFinished;
  frame.keyCount = frame.events = frame.keyPeak = frame.arenaPeak = 0;
  frame.grouped = frame.ranked = 0;
  frame.keyCapacity = keys;
  frame.tallyColumns = layout.tallyColumns;
  frame.key = query.fixed<double>(layout.fixedEnd);
  frame.entry = frame.key + keys;
  frame.tallies = frame.entry + keys;
  frame.site = reinterpret_cast<int *>(frame.tallies + layout.tallyColumns * keys);
  frame.channel = frame.site + keys;
  frame.rank = frame.channel + keys;
  frame.byRank = frame.rank + keys;
  frame.bySite = frame.byRank + keys;
  frame.scratch = frame.bySite + keys;
  frame.arena = reinterpret_cast<char *>(frame.scratch + keys);
  frame.arenaSize = lesser(launch.workspaceSize - (frame.arena - query.memory), kLargestArena);
  query.keepNoRows();
  ROLLED_FOR (int column = 0; keys > 0 && column < layout.tallyColumns; ++column)
    *query.tallyOf(column, 0) = 0;
}

DEVICE void endQuery(const Launch &launch, const Query &query, Layout layout) {
  const Frame &frame = *query.frame;
  const i64 keys = greater(i64(frame.keyCount), frame.keyPeak);
  const i64 forKeys = alignUp(keys - layout.leastKeys) * kPartsPerTable * layout.keyBytes();
  const i64 forArena = frame.arenaPeak * kPartsPerTable / (kPartsPerTable - 1);
  launch.outcomes[query.index] = {frame.progress, frame.events, keys - frame.events,
                                  layout.least() + greater(forKeys, forArena)};
}
