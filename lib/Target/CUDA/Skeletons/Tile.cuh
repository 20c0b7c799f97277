// A tile of a matrix product. A block owns some channels of one output site, for 64 *lines*: rows
// of one query, or planes of several queries. It keeps their sums in registers and visits each
// edge.

/// `Run` inputs at a time are summed apart. A `Sparse` term's inputs are often zero.
template <class Weight, int Inputs, int Stride, bool Diagonal, int Run, bool Sparse>
struct Term {
  static constexpr int kInputs = Inputs, kStride = Stride, kRun = Run;
  static constexpr bool kDiagonal = Diagonal, kSparse = Sparse;

  Edges edges;
  const Weight *matrices;

  DEVICE const Weight *matrixOf(int edge) const {
    return matrices + i64(edges.matrix(edge)) * (Diagonal ? 1 : Inputs) * Stride;
  }
};

/// A block's threads stand this many in a row, and each row has this many lines.
constexpr int kAcross = 16, kLines = 8, kHeight = kThreads / kAcross * kLines;
constexpr int kMostColumns = 4; ///< Channels of one thread. They lie `kAcross` apart.
constexpr int kDepth = kAcross; ///< Input channels in a stage.
constexpr int kUnrolled = 4;
constexpr int kSurveyed = 512; ///< Input channels that are searched for live ones together.

/// A slice of an edge's inputs and of its matrix, in shared memory. A thread's numbers lie side by
/// side, so that it loads 16 bytes at once. The spare 16 put neighbouring slices in other banks.
template <class T>
struct Stage {
  alignas(16) T inputs[kDepth][kHeight + 16 / sizeof(T)];
  alignas(16) T weights[kDepth][kAcross * kMostColumns + 16 / sizeof(T)];
  const T *sources[kHeight];
  /// For each `kDepth` channels, each warp's vote on which are not zero in all its lines.
  alignas(16) u32 votes[kSurveyed / kDepth][kThreads / kWarp];
  int live[kSurveyed];

  /// All tiles of a kernel use the same one.
  static DEVICE Stage &ofBlock() {
    __shared__ Stage stage;
    return stage;
  }
};

/// Each thread sums its first `Lines` lines by `Columns` channels. Bit i of `Absolute` gives its
/// line i the absolute values of the weights.
template <class T, int Channels, int Lines, int Columns, u32 Absolute>
struct Tile {
  static constexpr int kWidth = kAcross * Columns, kPanels = (Channels + kWidth - 1) / kWidth;
  using Sums = T[Columns * Lines];
  using Sources = const T *[Lines];

  int site, firstChannel;
  int across = threadIdx.x % kAcross, firstLine = threadIdx.x / kAcross * kLines;
  Sums totals = {};

  DEVICE Tile(Block block) : site(block.x / kPanels), firstChannel(block.x % kPanels * kWidth) {}

  DEVICE int channelOf(int j) const { return firstChannel + across + j * kAcross; }
  static DEVICE bool has(int channel) { return Channels % kWidth == 0 || channel < Channels; }

  static DEVICE void accumulate(Sums &sums, int i, int j, T input, T weight) {
    T &sum = sums[j * Lines + i];
    sum = ieee::fma(input, Absolute >> i & 1 ? ieee::abs(weight) : weight, sum);
  }

  /// `locate(line)` gives the line's channels at the edge's source, or null if it has none there.
  template <class Term, class Locate>
  DEVICE void addEdge(const Term &term, int edge, Locate locate) {
    Stage<T> &stage = Stage<T>::ofBlock();
    if (!__syncthreads_or(threadIdx.x < kHeight &&
                          (stage.sources[threadIdx.x] = locate(int(threadIdx.x)))))
      return;
    Sources sources;
    bool hasWork = false;
#pragma unroll
    for (int i = 0; i < Lines; ++i)
      hasWork |= (sources[i] = stage.sources[firstLine + i]) != nullptr;
    if constexpr (Term::kDiagonal) {
      addDiagonal(term.matrixOf(edge), sources);
      __syncthreads();
    } else {
      constexpr int kStep = Term::kSparse ? kSurveyed : Term::kInputs;
      Sums sums = {};
#pragma unroll 1
      for (int first = 0; first < Term::kInputs; first += kStep) {
        const int end = lesser(first + kStep, int(Term::kInputs));
        addDense<Term>(sums, term.matrixOf(edge), sources, hasWork,
                       Term::kSparse ? listLive(sources, first, end) : end);
      }
      moveToTotals(sums);
    }
  }

  template <class Weight>
  DEVICE void addDiagonal(const Weight *diagonal, const Sources &sources) {
#pragma unroll
    for (int j = 0; j < Columns; ++j)
#pragma unroll
      for (int i = 0; i < Lines; ++i)
        if (sources[i] && has(channelOf(j)))
          accumulate(totals, i, j, sources[i][channelOf(j)], T(diagonal[channelOf(j)]));
  }

  /// Lists the input channels in this range at which some line is not zero, and counts them.
  DEVICE int listLive(const Sources &sources, int begin, int end) const {
    Stage<T> &stage = Stage<T>::ofBlock();
#pragma unroll 1
    for (int first = begin; first < end; first += kDepth) {
      bool isLive = false;
#pragma unroll
      for (int i = 0; i < Lines; ++i)
        isLive |= (sources[i] && first + across < end ? sources[i][first + across] : 0) != 0;
      const u32 votes = __ballot_sync(~0u, isLive);
      if (threadIdx.x % kWarp == 0)
        stage.votes[(first - begin) / kDepth][threadIdx.x / kWarp] = votes;
    }
    __syncthreads();
    int count = 0;
#pragma unroll 1
    for (int first = begin; first < end; first += kDepth) {
      const u32 *votes = stage.votes[(first - begin) / kDepth];
      const u32 halves = votes[0] | votes[1] | votes[2] | votes[3];
      const u32 live = (halves | halves >> kAcross) & 0xffff;
      if (threadIdx.x < kAcross && live >> across & 1)
        stage.live[count + __popc(live & ((1u << across) - 1))] = first + across;
      count += __popc(live);
    }
    __syncthreads();
    return count;
  }

  /// What one thread brings to a stage: one input channel of its lines, and a part of a matrix row.
  struct Load {
    T inputs[Lines], weights[2 * Columns];
  };

  /// Past the `count` channels, inputs are zero and the last row of weights is read again.
  template <class Term, class Weight>
  DEVICE Load load(const Weight *matrix, const Sources &sources, int first, int count) const {
    const auto channelAt = [&](int place) {
      place = lesser(place, count - 1);
      return Term::kSparse ? Stage<T>::ofBlock().live[place] : place;
    };
    Load load;
    const int input = channelAt(first + across);
#pragma unroll
    for (int i = 0; i < Lines; ++i)
      load.inputs[i] = sources[i] && first + across < count ? sources[i][input] : 0;
    const int channel = firstChannel + threadIdx.x % 8;
    const Weight *row = matrix + i64(channelAt(first + threadIdx.x / 8)) * Term::kStride + channel;
#pragma unroll
    for (int j = 0; j < 2 * Columns; ++j)
      load.weights[j] = has(channel + 8 * j) ? T(row[8 * j]) : 0;
    return load;
  }

  DEVICE void fillStage(const Load &load) const {
    Stage<T> &stage = Stage<T>::ofBlock();
#pragma unroll
    for (int i = 0; i < Lines; ++i)
      stage.inputs[across][firstLine + i] = load.inputs[i];
#pragma unroll
    for (int j = 0; j < 2 * Columns; ++j)
      stage.weights[threadIdx.x / 8][(threadIdx.x % 8 + j % 2 * 8) * Columns + j / 2] =
          load.weights[j];
  }

  /// A stage's loads are issued together, and are on their way while the one before is multiplied.
  template <class Term, class Weight>
  DEVICE void addDense(Sums &sums, const Weight *matrix, const Sources &sources, bool hasWork,
                       int count) {
    constexpr bool kHasRuns = Term::kRun < Term::kInputs;
    static_assert(!kHasRuns || (Term::kRun % kDepth == 0 && !Term::kSparse));
    if (count == 0)
      return;
    Load ahead = load<Term>(matrix, sources, 0, count);
#pragma unroll 1
    for (int first = 0; first < count; first += kDepth) {
      fillStage(ahead);
      __syncthreads();
      if (first + kDepth < count)
        ahead = load<Term>(matrix, sources, first + kDepth, count);
      multiplyStage(sums, hasWork ? lesser(kDepth, count - first) : 0);
      if (kHasRuns && (first + kDepth) % Term::kRun == 0)
        moveToTotals(sums);
      __syncthreads();
    }
  }

  DEVICE void multiplyStage(Sums &sums, int depth) const {
    const Stage<T> &stage = Stage<T>::ofBlock();
#pragma unroll 1
    for (int first = 0; first < depth; first += kUnrolled)
#pragma unroll
      for (int k = 0; k < kUnrolled; ++k)
#pragma unroll
        for (int i = 0; i < Lines; ++i)
#pragma unroll
          for (int j = 0; j < Columns; ++j)
            accumulate(sums, i, j, stage.inputs[first + k][firstLine + i],
                       stage.weights[first + k][across * Columns + j]);
  }

  DEVICE void moveToTotals(Sums &sums) {
#pragma unroll
    for (int at = 0; at < Lines * Columns; ++at) {
      totals[at] = ieee::add(totals[at], sums[at]);
      sums[at] = 0;
    }
  }
};
