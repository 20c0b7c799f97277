// The skeletons that work on a query's table of rows.

/// Follows each kernel that emits, which appends rows in no order, and sorts them by site.
template <class R>
DEVICE void groupFresh(const Query &query, const R &rows) {
  Frame &frame = *query.frame;
  if (frame.keyCount > u64(frame.keyCapacity)) {
    if (threadIdx.x == 0)
      frame.progress = kWorkspaceFull;
    return;
  }
  const int first = frame.grouped, end = int(frame.keyCount);
  ROLLED_FOR (int site = threadIdx.x; site < rows.sites; site += blockDim.x)
    rows.freshStarts[site] = 0;
  __syncthreads();
  ROLLED_FOR (int row = first + threadIdx.x; row < end; row += blockDim.x)
    frame.scratch[row] = atomicAdd(rows.freshStarts + frame.site[row], 1);
  __syncthreads();
  countsToStarts(rows.freshStarts, rows.sites, first);
  __syncthreads();
  ROLLED_FOR (int row = first + threadIdx.x; row < end; row += blockDim.x)
    frame.bySite[rows.freshStarts[frame.site[row]] + frame.scratch[row]] = row;
  if (threadIdx.x == 0)
    frame.grouped = end;
}

/// Where the row at `at` goes when the sorted runs on both sides of `middle` are merged.
DEVICE int mergedPlace(const double *key, const int *list, Span both, int middle, int at) {
  const Span other = at < middle ? Span{middle, both.end} : Span{both.begin, middle};
  return at + placeFor(key, list, other, list[at]) - middle;
}

/// Merge-sorts the rows that are new since the last call, and merges them with the others.
DEVICE void rankRows(const Query &query) {
  Frame &frame = *query.frame;
  const int old = frame.ranked, count = int(frame.keyCount);
  int *from = frame.byRank, *to = frame.scratch;
  bool isShuffled = false;
  ROLLED_FOR (int row = old + threadIdx.x; row < count; row += blockDim.x) {
    from[row] = row;
    isShuffled |= row > old && precedes(frame.key, row, row - 1);
  }
  ROLLED_FOR (int at = threadIdx.x; at < old; at += blockDim.x)
    to[at] = from[at];
  isShuffled = __syncthreads_or(isShuffled);
  ROLLED_FOR (int run = 1; isShuffled && run < count - old; run *= 2) {
    ROLLED_FOR (int at = old + threadIdx.x; at < count; at += blockDim.x) {
      const int begin = old + ((at - old) & -(2 * run));
      const Span both{begin, lesser(begin + 2 * run, count)};
      to[mergedPlace(frame.key, from, both, lesser(begin + run, count), at)] = from[at];
    }
    int *const merged = to;
    to = from;
    from = merged;
    __syncthreads();
  }
  ROLLED_FOR (int at = threadIdx.x; at < count; at += blockDim.x)
    frame.rank[from[at]] = mergedPlace(frame.key, from, {0, count}, old, at);
  __syncthreads();
  ROLLED_FOR (int row = threadIdx.x; row < count; row += blockDim.x)
    frame.byRank[frame.rank[row]] = row;
  if (threadIdx.x == 0)
    frame.ranked = count;
}

DEVICE void clearRows(const Query &query) {
  Frame &frame = *query.frame;
  frame.keyPeak = greater(frame.keyPeak, i64(frame.keyCount));
  frame.keyCount = frame.grouped = frame.ranked = 0;
  query.keepNoRows();
}

DEVICE void zeroTallies(const Query &query) {
  ROLLED_FOR (int column = 0; column < query.frame->tallyColumns; ++column)
    ROLLED_FOR (int row = threadIdx.x; row < int(query.frame->keyCount); row += blockDim.x)
      *query.tallyOf(column, row) = 0;
}

template <class R>
DEVICE void reserveEvents(const Launch &launch, const Query &query, const R &rows) {
  query.frame->events += rows.freshStarts[rows.sites] - rows.freshStarts[0];
  if (query.frame->events > launch.eventCapacity)
    query.frame->progress = kEventsFull;
}

template <class R>
DEVICE void fillEvents(const Launch &launch, const Query &query, const R &rows, const int *order) {
  const Frame &frame = *query.frame;
  Event *const eventsEnd = launch.events + query.index * launch.eventCapacity + frame.events;
  const int end = rows.freshStarts[rows.sites];
  ROLLED_FOR (int row = rows.freshStarts[0] + threadIdx.x; row < end; row += blockDim.x)
    eventsEnd[row - end] = {frame.key[row],
                            order[frame.site[row] * rows.channels + frame.channel[row]],
                            int(frame.entry[row])};
}
