// The skeletons that decide which rows a value lists. One kernel reserves a range of the arena,
// and the next fills it, with a block for each site.

/// A term's edges: for each output site where its own start, then (input site, matrix) pairs.
struct Edges {
  const int *table;

  DEVICE Span into(int site) const { return {table[site], table[site + 1]}; }
  DEVICE int source(int edge) const { return table[edge]; }
  DEVICE int matrix(int edge) const { return table[edge + 1]; }
};

/// A set of rows, as a bit for each of some consecutive ranks.
struct Window {
  static constexpr int kRanks = 32 * 8 * kThreads;
  u32 *bits;
  const int *rank;
  int site, first;

  /// All merges of a kernel use the same ones.
  static DEVICE u32 *bitsOfBlock() {
    __shared__ u32 bits[kRanks / 32];
    return bits;
  }

  DEVICE void mark(const int *list, Span span) const {
    ROLLED_FOR (int at = span.begin + threadIdx.x % kWarp; at < span.end; at += kWarp)
      if (const u32 bit = rank[list[at]] - first; bit < kRanks)
        atomicOr(bits + bit / 32, 1u << bit % 32);
  }

  /// Adds the rows at the other ends of this site's edges, with a warp for each edge.
  template <class R>
  DEVICE void mark(const Query &query, Edges edges, const R &rows) const {
    const Span span = edges.into(site);
    ROLLED_FOR (int edge = span.begin + threadIdx.x / kWarp * 2; edge < span.end;
                edge += kThreads / kWarp * 2) {
      if (R::kListed)
        mark(rows.identities, rows.listedAt(edges.source(edge)));
      if (R::kFresh)
        mark(query.frame->bySite, rows.freshAt(edges.source(edge)));
    }
  }
};

/// Counts the rows that `markAll(window)` marks for this site, or once that is done, lists them.
template <bool Fills, class R, class MarkAll>
DEVICE void mergeSite(const Query &query, int site, const R &result, MarkAll markAll) {
  u32 *const bits = Window::bitsOfBlock();
  const Frame &frame = *query.frame;
  const int ranks = frame.ranked;
  const int words = (lesser(ranks, int(Window::kRanks)) + 32 * kThreads - 1) / (32 * kThreads);
  const int begin = threadIdx.x * words, end = begin + words;
  int length = 0;
  ROLLED_FOR (int first = 0; first < ranks; first += Window::kRanks) {
    ROLLED_FOR (int word = begin; word < end; ++word)
      bits[word] = 0;
    __syncthreads();
    markAll(Window{bits, frame.rank, site, first});
    __syncthreads();
    int marked = 0;
    ROLLED_FOR (int word = begin; word < end; ++word)
      marked += __popc(bits[word]);
    const Prefix prefix = prefixSum(marked);
    if (Fills) {
      int *next = result.identities + result.starts[site] + length + prefix.before;
      ROLLED_FOR (int word = begin; word < end; ++word)
        ROLLED_FOR (u32 rest = bits[word]; rest != 0; rest &= rest - 1)
          *next++ = frame.byRank[first + word * 32 + __ffs(int(rest)) - 1];
    }
    length += int(prefix.total);
  }
  if (!Fills && threadIdx.x == 0)
    result.starts[site] = length;
}

template <class R>
DEVICE void reserveMerged(const Query &query, const R &result, const i64 *live) {
  const i64 count = countsToStarts(result.starts, result.sites, 0);
  if (threadIdx.x == 0)
    result.reserve(query, live, count);
}

template <class R>
DEVICE void setList(const R &result, int site, Span span) {
  if (threadIdx.x == 0)
    result.starts[site + 1] = span.end;
  if (threadIdx.x == 0 && site == 0)
    result.starts[0] = 0;
}

/// Gives the result's site the source's list: that of the same site, or of its only one.
template <class Source, class R>
struct Copied {
  const Source &source;
  R &result;
  bool spreads = source.sites < result.sites;

  DEVICE i64 count() const {
    return i64(source.starts[source.sites]) * (spreads ? result.sites : 1);
  }
  DEVICE int shiftAt(int site) const { return spreads ? site * source.starts[1] : 0; }
  DEVICE Span listAt(int site) const {
    const Span span = source.listedAt(spreads ? 0 : site);
    return {span.begin + shiftAt(site), span.end + shiftAt(site)};
  }

  DEVICE void fill(int site) const {
    const Span span = listAt(site);
    setList(result, site, span);
    ROLLED_FOR (int at = span.begin + threadIdx.x; at < span.end; at += kThreads)
      result.identities[at] = source.identities[at - shiftAt(site)];
  }

  /// Reserves and fills within the launch that makes the rows. Each of its blocks finds the same
  /// range, and reads identities from the source. One block `leads` each site, and writes its list.
  /// Returns that list, or none if the query fails.
  DEVICE Span listWithin(const Query &query, const i64 *live, int site, bool leads) const {
    const Slot range = result.rangeFor(query, live, count());
    if (leads && site == 0 && threadIdx.x == 0)
      result.take(query, live, range);
    if (range.end > query.frame->arenaSize)
      return {0, 0};
    result.placeAt(query, range);
    if (leads)
      fill(site);
    result.identities = source.identities - shiftAt(site);
    return listAt(site);
  }
};

template <class Source, class R>
DEVICE Copied<Source, R> copied(const Source &source, R &result) {
  return {source, result};
}

template <class R>
DEVICE void reserveLoaded(const Query &query, const R &result, const i64 *live, i64 wanted) {
  Frame &frame = *query.frame;
  const i64 count = greater(i64(0), wanted);
  frame.keyCount = count;
  frame.grouped = int(count);
  frame.ranked = 0;
  if (count > frame.keyCapacity)
    frame.progress = kWorkspaceFull;
  else
    result.reserve(query, live, count * result.sites);
}

template <class R>
DEVICE void fillLoaded(const Query &query, int site, const R &result, const double *given,
                       const int *order) {
  const int count = int(query.frame->keyCount);
  setList(result, site, {site * count, (site + 1) * count});
  ROLLED_FOR (int row = threadIdx.x; row < count; row += kThreads) {
    result.identities[site * count + row] = row;
    if (site == 0)
      query.frame->key[row] = 0;
  }
  ROLLED_FOR (i64 at = threadIdx.x; at < i64(count) * result.channels; at += kThreads) {
    const double *row = given + at / result.channels * result.sites * result.channels;
    result.entriesAt(site * count)[at] = row[order[site * result.channels + at % result.channels]];
  }
}

/// Writes this site's part of as many rows as the result has room for.
template <class R>
DEVICE void storeRows(const Query &query, int site, const R &rows, Buffer result,
                      const int *order) {
  const i64 neurons = i64(rows.sites) * rows.channels;
  const i64 count = result.rows;
  const Span span = rows.listedAt(site);
  ROLLED_FOR (int channel = threadIdx.x; channel < rows.channels; channel += kThreads) {
    double *numbers = query.field<double>(result) + order[site * rows.channels + channel];
    ROLLED_FOR (i64 row = 0; row < count; ++row)
      numbers[row * neurons] = 0;
    ROLLED_FOR (int at = span.begin; at < span.end; ++at)
      if (const int row = rows.identities[at]; row < count)
        numbers[row * neurons] = rows.entriesAt(at)[channel];
  }
}

/// The neuron that an argument names, if any.
template <int Sites, int Channels>
struct Picked {
  int neuron;

  DEVICE Picked(i64 named, const int *neurons)
      : neuron(named >= 0 && named < Sites * Channels ? neurons[int(named)] : -1) {}

  template <class T>
  DEVICE T from(const T *plane) const {
    return neuron < 0 ? 0 : plane[neuron];
  }

  template <class Source>
  DEVICE Span rowsOf(const Source &source) const {
    return neuron < 0 ? Span{0, 0} : source.listedAt(neuron / Channels);
  }

  template <class Source, class R>
  DEVICE void reserve(const Query &query, const Source &source, const R &result,
                      const i64 *live) const {
    result.reserve(query, live, rowsOf(source).end - rowsOf(source).begin);
  }

  template <class Source, class R>
  DEVICE void fill(const Source &source, const R &result) const {
    const Span span = rowsOf(source);
    setList(result, 0, {0, span.end - span.begin});
    ROLLED_FOR (int at = span.begin + threadIdx.x; at < span.end; at += kThreads) {
      result.identities[at - span.begin] = source.identities[at];
      result.entries[at - span.begin] = source.entriesAt(at)[neuron % Channels];
    }
  }
};
