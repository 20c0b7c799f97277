// Values that hold rows. Every list is in order of key and then of identity, an order that later
// rows do not disturb.

struct Span {
  int begin, end;
};

DEVICE bool precedes(const double *key, int row, int other) {
  // A key that is not a number counts as 0, so that the order is total whatever a body emits.
  const double mine = greater(0.0, key[row]);
  const double theirs = greater(0.0, key[other]);
  return mine < theirs || (mine == theirs && row < other);
}

/// The first place in this span of `list` whose row does not precede `row`.
DEVICE int placeFor(const double *key, const int *list, Span span, int row) {
  while (span.begin < span.end) {
    const int middle = span.begin + (span.end - span.begin) / 2;
    if (precedes(key, list[middle], row))
      span.begin = middle + 1;
    else
      span.end = middle;
  }
  return span.begin;
}

template <class T, bool Listed, bool Fresh>
struct Rows : Shape {
  using Number = T;
  static constexpr bool kListed = Listed, kFresh = Fresh;

  int *starts;      ///< For each site and one more, where its listed rows start.
  int *freshStarts; ///< The same for its fresh rows, in the frame's `bySite`.
  Slot *slot;
  int *identities; ///< These two mean nothing in the kernel that calls `reserve`, or before it.
  T *entries;

  DEVICE Rows(const Query &query, Shape shape, i64 offset, i64 slotNumber = 0,
              bool isPlaced = Listed)
      : Shape(shape), starts(query.fixed<int>(offset)), freshStarts(starts + sites + 1),
        slot(&query.slot(slotNumber)), identities(), entries() {
    if (isPlaced)
      placeAt(query, *slot);
  }

  DEVICE void placeAt(const Query &query, Slot range) {
    identities = reinterpret_cast<int *>(query.frame->arena + range.begin);
    entries = reinterpret_cast<T *>(query.frame->arena + range.entries);
  }

  DEVICE Span listedAt(int site) const { return {starts[site], starts[site + 1]}; }
  DEVICE Span freshAt(int site) const { return {freshStarts[site], freshStarts[site + 1]}; }
  DEVICE T *entriesAt(int place) const { return entries + i64(place) * channels; }

  /// A free range for `count` rows, which may lie past the arena's end. `live` counts and lists the
  /// slots in use, and then names one to widen around the range.
  /// Rows mostly die in the order of their birth, so the arena is used as a ring.
  DEVICE Slot rangeFor(const Query &query, const i64 *live, i64 count) const {
    const i64 listBytes = alignUp(count * i64(sizeof(int)));
    const i64 bytes = listBytes + alignUp(count * channels * i64(sizeof(T)));
    i64 floor = query.frame->arenaSize, top = 0;
    ROLLED_FOR (int other = 1; other <= live[0]; ++other) {
      floor = lesser(floor, query.slot(live[other]).begin);
      top = greater(top, query.slot(live[other]).end);
    }
    const i64 begin = bytes <= floor ? 0 : top;
    return {begin, begin + listBytes, begin + bytes};
  }

  /// Takes that range, or fails the query.
  DEVICE void take(const Query &query, const i64 *live, Slot range) const {
    Frame &frame = *query.frame;
    *slot = range;
    Slot &around = query.slot(live[live[0] + 1]);
    around.begin = lesser(around.begin, range.begin);
    around.end = greater(around.end, range.end);
    frame.arenaPeak = greater(frame.arenaPeak, range.end);
    if (range.end > frame.arenaSize)
      frame.progress = kWorkspaceFull;
  }

  DEVICE void reserve(const Query &query, const i64 *live, i64 count) const {
    take(query, live, rangeFor(query, live, count));
  }
};

/// One neuron's walk over some listed rows. It loads a row ahead, since each step of a scan waits
/// for the one before.
template <class R>
struct Scan {
  using T = typename R::Number;
  struct Row {
    int identity;
    T key, entry;
  };

  const R &rows;
  const double *keys;
  int channel, place, end;
  Row row{}, ahead{};

  DEVICE Scan(const Query &query, const R &rows, const Neuron &neuron, Span span)
      : rows(rows), keys(query.frame->key), channel(neuron.channel), place(span.begin - 1),
        end(span.end) {
    loadAhead();
  }

  DEVICE bool next() {
    row = ahead;
    ++place;
    loadAhead();
    return place < end;
  }

  /// This entry, in rows with the same lists.
  template <class Other>
  DEVICE T &in(const Other &other) const {
    return other.entriesAt(place)[channel];
  }

  DEVICE void loadAhead() {
    if (place + 1 < end) {
      const int identity = rows.identities[place + 1];
      ahead = {identity, T(keys[identity]), rows.entriesAt(place + 1)[channel]};
    }
  }
};

struct Prefix {
  i64 before, total;
};

/// Sums `value` over the block's threads. A barrier must come between two calls.
DEVICE Prefix prefixSum(i64 value) {
  __shared__ i64 ofWarps[kMostThreads / kWarp];
  const int lane = threadIdx.x % kWarp, warp = threadIdx.x / kWarp;
  i64 upToHere = value;
  ROLLED_FOR (int distance = 1; distance < kWarp; distance *= 2) {
    const i64 earlier = __shfl_sync(~0u, upToHere, greater(lane - distance, 0));
    upToHere += lane >= distance ? earlier : 0;
  }
  if (lane == kWarp - 1)
    ofWarps[warp] = upToHere;
  __syncthreads();
  Prefix prefix{upToHere - value, 0};
  ROLLED_FOR (int other = 0; other < int(blockDim.x) / kWarp; ++other) {
    prefix.before += other < warp ? ofWarps[other] : 0;
    prefix.total += ofWarps[other];
  }
  return prefix;
}

/// Turns a count for each site into where each site starts, from `first` on. Returns the sum.
DEVICE i64 countsToStarts(int *table, int sites, int first) {
  const int each = (sites + blockDim.x - 1) / blockDim.x;
  const int begin = threadIdx.x * each, end = lesser(begin + each, sites);
  i64 mine = 0;
  ROLLED_FOR (int site = begin; site < end; ++site)
    mine += table[site];
  const Prefix prefix = prefixSum(mine);
  i64 next = first + prefix.before;
  ROLLED_FOR (int site = begin; site < end; ++site) {
    const int count = table[site];
    table[site] = int(next);
    next += count;
  }
  if (threadIdx.x == 0)
    table[sites] = int(first + prefix.total);
  return prefix.total;
}
