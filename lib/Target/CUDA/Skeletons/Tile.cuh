// A tile of a matrix product. A block owns some channels of one output site, for 64 *lines*: rows
// of one query, or planes of several queries. It keeps their sums in registers and visits each
// edge.

/// With `Runs`, `kSumBlock` inputs at a time are summed apart. `Sparse` inputs are often zero.
template <class Weight, bool Diagonal, bool Runs, bool Sparse>
struct Term {
  static constexpr bool kDiagonal = Diagonal, kRuns = Runs, kSparse = Sparse;

  Edges edges;
  const Weight *matrices;
  int inputs, stride;

  DEVICE const Weight *matrixOf(int edge) const {
    return matrices + i64(edges.matrix(edge)) * (Diagonal ? 1 : inputs) * stride;
  }
};

/// A block's threads stand this many in a row, and each row has this many lines.
constexpr int kAcross = 16, kLines = 8, kHeight = kThreads / kAcross * kLines;
constexpr int kMostColumns = 4; ///< Channels of one thread. They lie `kAcross` apart.
constexpr int kDepth = kAcross; ///< Input channels in a stage.
constexpr int kUnrolled = 4;
constexpr int kSurveyed = 512; ///< Input channels that are searched for live ones together.

/// Numbers that a thread moves in as few instructions as may be.
template <class T, int Count>
struct alignas(Count * sizeof(T) < 16 ? Count * sizeof(T) : 16) Pack {
  T at[Count];
};

/// A line's channels at an edge's source. One that has none there points at another line's, which
/// spares branches.
template <class T>
struct Line {
  const T *channels;
  int isPresent;
};

/// A slice of an edge's inputs and of its matrix, in shared memory. The spare bytes put the numbers
/// of neighbouring input channels in other banks.
template <class T>
struct Stage {
  struct {
    Pack<T, kLines> lines[kHeight / kLines];
    char spare[16];
  } inputs[kDepth];
  struct {
    alignas(16) T columns[kAcross * kMostColumns];
    char spare[16];
  } weights[kDepth];
  Line<T> sources[kHeight];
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
/// line i the absolute values of the weights. A `Full` tile never reaches past the last channel.
template <class T, int Lines, int Columns, bool Full, u32 Absolute>
struct Tile {
  static constexpr int kWidth = kAcross * Columns;
  using Sums = T[Columns * Lines];
  using Weights = Pack<T, Columns>;

  /// Those of one thread's lines.
  struct Sources {
    const T *at[Lines];
    u32 present = 0; ///< A bit for each.

    DEVICE T read(int i, int channel) const { return inGlobalMemory(at[i])[channel]; }
  };

  int channels, site, firstChannel;
  int across = threadIdx.x % kAcross, firstLine = threadIdx.x / kAcross * kLines;
  Sums totals = {};

  DEVICE Tile(Block block, int channels) : channels(channels) {
    const u32 panels = (channels + kWidth - 1) / kWidth;
    site = block.x / panels;
    firstChannel = block.x % panels * kWidth;
  }

  DEVICE int channelOf(int j) const { return firstChannel + across + j * kAcross; }
  DEVICE bool has(int channel) const { return Full || channel < channels; }

  static DEVICE void accumulate(Sums &sums, int i, int j, T input, T weight) {
    T &sum = sums[j * Lines + i];
    sum = ieee::fma(input, Absolute >> i & 1 ? ieee::abs(weight) : weight, sum);
  }

  /// `locate(line)` gives the `Line`.
  template <class Term, class Locate>
  DEVICE void addEdge(const Term &term, int edge, Locate locate) {
    Stage<T> &stage = Stage<T>::ofBlock();
    bool isPresent = false;
    if (threadIdx.x < kHeight)
      isPresent = (stage.sources[threadIdx.x] = locate(int(threadIdx.x))).isPresent;
    if (!__syncthreads_or(isPresent))
      return;
    Sources sources;
#pragma unroll
    for (int i = 0; i < Lines; ++i) {
      sources.at[i] = stage.sources[firstLine + i].channels;
      sources.present |= u32(stage.sources[firstLine + i].isPresent) << i;
    }
    if constexpr (Term::kDiagonal) {
      addDiagonal(term.matrixOf(edge), sources);
      __syncthreads();
    } else {
      const int each = Term::kSparse ? kSurveyed : term.inputs;
      Sums sums = {};
      ROLLED_FOR (int first = 0; first < term.inputs; first += each) {
        const int end = lesser(first + each, term.inputs);
        addDense(sums, term, term.matrixOf(edge), sources,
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
        if (sources.present >> i & 1 && has(channelOf(j)))
          accumulate(totals, i, j, sources.read(i, channelOf(j)), T(diagonal[channelOf(j)]));
  }

  /// Lists the input channels in this range at which some line is not zero, and counts them.
  DEVICE int listLive(const Sources &sources, int begin, int end) const {
    Stage<T> &stage = Stage<T>::ofBlock();
    ROLLED_FOR (int first = begin; first < end; first += kDepth) {
      u32 lines = 0;
#pragma unroll
      for (int i = 0; i < Lines; ++i)
        lines |= u32(sources.read(i, lesser(first + across, end - 1)) != 0) << i;
      const u32 votes = __ballot_sync(~0u, (lines & sources.present) && first + across < end);
      if (threadIdx.x % kWarp == 0)
        stage.votes[(first - begin) / kDepth][threadIdx.x / kWarp] = votes;
    }
    __syncthreads();
    int count = 0;
    ROLLED_FOR (int first = begin; first < end; first += kDepth) {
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
    T inputs[Lines];
    Weights weights[2];
  };

  /// Past the `count` channels, it reads the last again.
  template <class Term, class Weight>
  DEVICE Load load(const Term &term, const Weight *matrix, const Sources &sources, int first,
                   int count) const {
    const auto channelAt = [&](int place) {
      place = lesser(place, count - 1);
      return Term::kSparse ? Stage<T>::ofBlock().live[place] : place;
    };
    Load load;
    const int input = channelAt(first + across);
#pragma unroll
    for (int i = 0; i < Lines; ++i)
      load.inputs[i] = sources.read(i, input);
    const int channel = firstChannel + threadIdx.x % 8;
    const Weight *row = matrix + i64(channelAt(first + threadIdx.x / 8)) * term.stride + channel;
#pragma unroll
    for (int j = 0; j < 2 * Columns; ++j)
      load.weights[j % 2].at[j / 2] = has(channel + 8 * j) ? T(row[8 * j]) : 0;
    return load;
  }

  static DEVICE Weights &weightsAt(int depth, int thread) {
    return reinterpret_cast<Weights *>(Stage<T>::ofBlock().weights[depth].columns)[thread];
  }

  static DEVICE Pack<T, kLines> &inputsAt(int depth) {
    return Stage<T>::ofBlock().inputs[depth].lines[threadIdx.x / kAcross];
  }

  /// The lines that are not `present` get zeros.
  DEVICE void fillStage(const Load &load, u32 present) const {
    Pack<T, kLines> inputs = {};
#pragma unroll
    for (int i = 0; i < Lines; ++i)
      inputs.at[i] = present >> i & 1 ? load.inputs[i] : 0;
    inputsAt(across) = inputs;
    weightsAt(threadIdx.x / 8, threadIdx.x % 8) = load.weights[0];
    weightsAt(threadIdx.x / 8, threadIdx.x % 8 + 8) = load.weights[1];
  }

  /// A stage's loads are issued together, and are on their way while the one before is multiplied.
  template <class Term, class Weight>
  DEVICE void addDense(Sums &sums, const Term &term, const Weight *matrix, const Sources &sources,
                       int count) {
    static_assert(kSumBlock % kDepth == 0 && !(Term::kRuns && Term::kSparse));
    if (count == 0)
      return;
    Load ahead = load(term, matrix, sources, 0, count);
    ROLLED_FOR (int first = 0; first < count; first += kDepth) {
      fillStage(ahead, first + across < count ? sources.present : 0);
      __syncthreads();
      if (first + kDepth < count)
        ahead = load(term, matrix, sources, first + kDepth, count);
      multiplyStage(sums, sources.present ? lesser(kDepth, count - first) : 0);
      if (Term::kRuns && (first + kDepth) % kSumBlock == 0)
        moveToTotals(sums);
      __syncthreads();
    }
  }

  DEVICE void multiplyStage(Sums &sums, int depth) const {
    ROLLED_FOR (int first = 0; first < depth; first += kUnrolled)
#pragma unroll
      for (int k = 0; k < kUnrolled; ++k) {
        const Pack<T, kLines> inputs = inputsAt(first + k);
        const Weights weights = weightsAt(first + k, across);
#pragma unroll
        for (int at = 0; at < Lines * Columns; ++at)
          accumulate(sums, at / Columns, at % Columns, inputs.at[at / Columns],
                     weights.at[at % Columns]);
      }
  }

  DEVICE void moveToTotals(Sums &sums) {
#pragma unroll
    for (int at = 0; at < Lines * Columns; ++at) {
      totals[at] = ieee::add(totals[at], sums[at]);
      sums[at] = 0;
    }
  }
};
