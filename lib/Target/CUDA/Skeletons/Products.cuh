// Contractions. A block owns some channels of one output site, for a tile of *lines*: rows of one
// query, or planes of several queries. It keeps their sums in registers and visits each edge.

/// `Block` inputs at a time are summed apart.
template <class Weight, int Inputs, int Stride, bool Diagonal, int Block>
struct Term {
  static constexpr int kInputs = Inputs, kStride = Stride, kBlock = Block;
  static constexpr bool kDiagonal = Diagonal;

  Edges edges;
  const Weight *matrices;

  /// An indexed term's matrices are a plane. It is declared with the first query's.
  DEVICE Term of(const Launch &launch, const Query &query) const {
    const char *own = reinterpret_cast<const char *>(matrices) + query.index * launch.workspaceSize;
    return {edges, reinterpret_cast<const Weight *>(own)};
  }

  DEVICE const Weight *matrixOf(int edge) const {
    return matrices + i64(edges.matrix(edge)) * (Diagonal ? 1 : Inputs) * Stride;
  }
};

/// A slice of an edge's inputs and of its matrix, in shared memory.
template <class T, int Height, int Width>
struct Stage {
  static constexpr int kDepth = 16;

  const T *sources[Height];
  T inputs[Height][kDepth + 1]; // The spare column puts lines in different banks.
  T weights[kDepth][Width];

  /// All terms of a kernel use the same one.
  static DEVICE Stage &ofBlock() {
    __shared__ Stage stage;
    return stage;
  }
};

/// Threads stand `Across` in a row, and each sums `Lines` lines by `Columns` channels. Bit i of
/// `Absolute` gives each thread's line i the absolute values of the weights.
template <class T, int Channels, int Across, int Lines, int Columns, u64 Absolute>
struct Tile {
  static constexpr int kHeight = kThreads / Across * Lines, kWidth = Across * Columns;
  static constexpr int kPanels = (Channels + kWidth - 1) / kWidth;
  using Shared = Stage<T, kHeight, kWidth>;
  using Sums = T[Lines][Columns];

  int site = blockIdx.x / kPanels, firstChannel = blockIdx.x % kPanels * kWidth;
  int firstLine = threadIdx.x / Across * Lines;
  Sums totals = {};

  DEVICE int columnOf(int j) const { return threadIdx.x % Across + j * Across; }
  DEVICE int channelOf(int j) const { return firstChannel + columnOf(j); }

  static DEVICE void accumulate(Sums &sums, int i, int j, T input, T weight) {
    sums[i][j] = ieee::fma(input, Absolute >> i & 1 ? ieee::abs(weight) : weight, sums[i][j]);
  }

  /// `locate(line)` gives the line's channels at the edge's source, or null if it has none there.
  template <class Term, class Locate>
  DEVICE void addEdge(const Term &term, int edge, Locate locate) {
    if constexpr (Term::kDiagonal)
      addDiagonal(term.matrixOf(edge), locate);
    else
      addDense<Term::kInputs, Term::kStride, Term::kBlock>(term.matrixOf(edge), locate);
  }

  template <class Weight, class Locate>
  DEVICE void addDiagonal(const Weight *diagonal, Locate locate) {
#pragma unroll
    for (int i = 0; i < Lines; ++i) {
      const T *source = locate(firstLine + i);
#pragma unroll
      for (int j = 0; j < Columns; ++j)
        if (source && channelOf(j) < Channels)
          accumulate(totals, i, j, source[channelOf(j)], T(diagonal[channelOf(j)]));
    }
  }

  template <int Inputs, int Stride, int Block, class Weight, class Locate>
  DEVICE void addDense(const Weight *matrix, Locate locate) {
    constexpr int kDepth = Inputs < Shared::kDepth ? Inputs : Shared::kDepth;
    static_assert(Block >= Inputs || Block % kDepth == 0, "a block must end with a stage");
    Shared &stage = Shared::ofBlock();
    bool found = false;
    for (int line = threadIdx.x; line < kHeight; line += kThreads)
      found |= (stage.sources[line] = locate(line)) != nullptr;
    if (!__syncthreads_or(found))
      return;
    bool hasWork = false;
    for (int i = 0; i < Lines; ++i)
      hasWork |= stage.sources[firstLine + i] != nullptr;

    Sums sums = {};
#pragma unroll 1
    for (int first = 0; first < Inputs; first += kDepth) {
      if (first > 0)
        __syncthreads();
      fillStage<kDepth, Stride>(matrix, first, Inputs);
      __syncthreads();
      if (hasWork)
        multiplyStage<kDepth>(sums);
      if (Block < Inputs && (first + kDepth) % Block == 0)
        moveToTotals(sums);
    }
    moveToTotals(sums);
  }

  DEVICE void moveToTotals(Sums &sums) {
#pragma unroll
    for (int at = 0; at < Lines * Columns; ++at) {
      totals[at / Columns][at % Columns] += sums[at / Columns][at % Columns];
      sums[at / Columns][at % Columns] = 0;
    }
  }

  template <int Depth, int Stride, class Weight>
  DEVICE void fillStage(const Weight *matrix, int first, int inputs) const {
    Shared &stage = Shared::ofBlock();
    for (int at = threadIdx.x; at < kHeight * Depth; at += kThreads) {
      const T *source = stage.sources[at / Depth];
      const int input = first + at % Depth;
      stage.inputs[at / Depth][at % Depth] = source && input < inputs ? source[input] : 0;
    }
    for (int at = threadIdx.x; at < Depth * kWidth; at += kThreads) {
      const int input = first + at / kWidth, channel = firstChannel + at % kWidth;
      stage.weights[at / kWidth][at % kWidth] =
          input < inputs && channel < Channels ? T(matrix[i64(input) * Stride + channel]) : 0;
    }
  }

  template <int Depth>
  DEVICE void multiplyStage(Sums &sums) const {
    const Shared &stage = Shared::ofBlock();
#pragma unroll 2
    for (int k = 0; k < Depth; ++k)
#pragma unroll
      for (int i = 0; i < Lines; ++i)
#pragma unroll
        for (int j = 0; j < Columns; ++j)
          accumulate(sums, i, j, stage.inputs[firstLine + i][k], stage.weights[k][columnOf(j)]);
  }
};

/// Each thread sums `Planes` planes at one neuron, for each of `Turns` queries.
template <class T, int Channels, int Across, int Planes, int Turns, u64 Absolute>
struct PlaneTile : Tile<T, Channels, Across, Planes * Turns, 1, Absolute> {
  i64 firstQuery = i64(blockIdx.z) * (kThreads / Across * Turns);

  /// `planes` says where each of the term's planes is in a query's slice.
  template <class Term>
  DEVICE void add(const Launch &launch, const Term &term, const i64 *planes) {
    const Span span = term.edges.into(this->site);
    for (int edge = span.begin; edge < span.end; edge += 2)
      this->addEdge(term, edge, [&](int line) -> const T * {
        const Query query(launch, firstQuery + line / Planes);
        const int start = term.edges.source(edge) * Term::kInputs;
        return query.exists ? query.fixed<T>(planes[line % Planes]) + start : nullptr;
      });
  }

  /// The queries share no weights, so each thread multiplies alone.
  template <class Term>
  DEVICE void addIndexed(const Launch &launch, const Term &term, const i64 *planes) {
    const Span span = term.edges.into(this->site);
    const int channel = this->channelOf(0), rows = Term::kDiagonal ? 1 : Term::kInputs;
#pragma unroll
    for (int line = 0; line < Planes * Turns; ++line) {
      const Query query(launch, queryOf(line / Planes));
      if (!query.exists || channel >= Channels)
        continue;
      for (int edge = span.begin; edge < span.end; edge += 2) {
        const T *inputs = query.fixed<T>(planes[line % Planes]) +
                          term.edges.source(edge) * Term::kInputs + (Term::kDiagonal ? channel : 0);
        const T *weights = term.of(launch, query).matrixOf(edge) + channel;
        for (int first = 0; first < rows; first += Term::kBlock) {
          T sum = 0;
          for (int row = first; row < lesser(first + Term::kBlock, rows); ++row) {
            const T weight = weights[i64(row) * Term::kStride];
            sum = ieee::fma(inputs[row], Absolute >> line & 1 ? ieee::abs(weight) : weight, sum);
          }
          this->totals[line][0] += sum;
        }
      }
    }
  }

  /// Each even line is a high sum, and the next takes what that loses.
  template <class Term>
  DEVICE void addCompensated(const Launch &launch, const Term &term, const i64 *planes) {
    using namespace ieee;
    const Span span = term.edges.into(this->site);
    const int channel = this->channelOf(0), rows = Term::kDiagonal ? 1 : Term::kInputs;
#pragma unroll
    for (int line = 0; line < Planes * Turns; line += 2) {
      const Query query(launch, queryOf(line / Planes));
      if (!query.exists || channel >= Channels)
        continue;
      const T *highs = query.fixed<T>(planes[line % Planes]);
      const T *lows = query.fixed<T>(planes[line % Planes + 1]);
      T &high = this->totals[line][0], &low = this->totals[line + 1][0];
      for (int edge = span.begin; edge < span.end; edge += 2)
        for (int row = 0; row < rows; ++row) {
          const int at =
              term.edges.source(edge) * Term::kInputs + (Term::kDiagonal ? channel : row);
          const T weight = T(term.matrixOf(edge)[i64(row) * Term::kStride + channel]);
          const T product = mul(weight, highs[at]), sum = ieee::add(high, product);
          const T share = sub(sum, high);
          const T lost = ieee::add(sub(high, sub(sum, share)), sub(product, share));
          low = ieee::fma(weight, lows[at],
                          ieee::add(low, ieee::add(ieee::fma(weight, highs[at], -product), lost)));
          high = sum;
        }
    }
  }

  DEVICE Neuron neuron() const { return {this->site, this->firstChannel, Across, Channels}; }
  DEVICE i64 queryOf(int turn) const { return firstQuery + this->firstLine / Planes + turn; }
  DEVICE T sum(int plane) const { return this->totals[plane][0]; }

  /// Moves the next query's sums to the front, since registers cannot be indexed.
  DEVICE void endTurn() {
#pragma unroll
    for (int line = Planes; line < Planes * Turns; ++line)
      this->totals[line - Planes][0] = this->totals[line][0];
  }
};

/// Some consecutive rows of the output site's list. The blocks along y take its tiles in turn.
template <class R, int Columns>
struct RowTile : Tile<typename R::Number, R::kChannels, 8, 4, Columns, 0> {
  using T = typename R::Number;
  static constexpr int kLines = 4, kHeight = RowTile::Tile::kHeight;
  static constexpr int kWidth = RowTile::Tile::kWidth;

  const R &result;
  Span list;
  int skipped = blockIdx.y * kHeight; ///< Rows of the list before this tile.

  DEVICE RowTile(const R &result) : result(result), list(result.listedAt(this->site)) {}

  DEVICE int rowsLeft() const { return list.end - list.begin - skipped; }
  DEVICE void advance() { skipped += gridDim.y * kHeight; }
  DEVICE int identityOf(int line) const {
    return line < rowsLeft() ? result.identities[list.begin + skipped + line] : -1;
  }

  template <class Term, class Input>
  DEVICE void add(const Query &query, const Term &term, const Input &input) {
    const Span span = term.edges.into(this->site);
    const double *key = query.frame->key;
    if constexpr (Input::kListed)
      for (int edge = span.begin; edge < span.end; edge += 2)
        if (const Span rows = input.listedAt(term.edges.source(edge)); rows.begin < rows.end)
          this->addEdge(term, edge, [&](int line) { return find(key, input, rows, line); });
    if constexpr (Input::kFresh) {
#pragma unroll
      for (int i = 0; i < kLines; ++i) {
        const int row = identityOf(this->firstLine + i);
        if (row >= input.freshStarts[0] && row < input.freshStarts[Input::kSites])
          addFresh(*query.frame, term, span, i, row);
      }
    }
  }

  template <class Input>
  DEVICE const T *find(const double *key, const Input &input, Span rows, int line) const {
    const int row = identityOf(line);
    if (row < 0)
      return nullptr;
    // Where sites have the same lists, the first guess is right.
    int place = rows.begin + lesser(skipped + line, rows.end - rows.begin - 1);
    if (input.identities[place] != row)
      place = placeFor(key, input.identities, {rows.begin, rows.end - 1}, row);
    return input.identities[place] == row ? input.entriesAt(place) : nullptr;
  }

  /// A fresh row is zero at all neurons but one, so its product is one row of a matrix, scaled.
  template <class Term>
  DEVICE void addFresh(const Frame &frame, const Term &term, Span span, int i, int row) {
    const int source = frame.site[row], hot = frame.channel[row];
    const T entry = T(frame.entry[row]);
#pragma unroll 1
    for (int edge = span.begin; edge < span.end; edge += 2) {
      if (term.edges.source(edge) != source)
        continue;
      const auto *weights = term.matrixOf(edge) + (Term::kDiagonal ? 0 : i64(hot) * Term::kStride);
#pragma unroll
      for (int j = 0; j < Columns; ++j)
        if (const int c = this->channelOf(j); Term::kDiagonal ? c == hot : c < R::kChannels)
          this->accumulate(this->totals, i, j, entry, T(weights[c]));
    }
  }

  /// Writes the sums out, and starts again from zero.
  DEVICE void store() {
#pragma unroll
    for (int at = 0; at < kLines * Columns; ++at) {
      const int line = this->firstLine + at / Columns, channel = this->channelOf(at % Columns);
      T &total = this->totals[at / Columns][at % Columns];
      if (line < rowsLeft() && channel < R::kChannels)
        result.entriesAt(list.begin + skipped + line)[channel] = total;
      total = 0;
    }
  }

  DEVICE Neuron neuron() const { return {this->site, this->firstChannel, kWidth, R::kChannels}; }

  /// Waits until the tile is stored, and deals its rows out among the threads of each neuron.
  DEVICE Span deal() const {
    constexpr int kEach = kHeight / (kThreads / kWidth);
    __syncthreads();
    const int begin = lesser(int(threadIdx.x) / kWidth * kEach, rowsLeft());
    const int first = list.begin + skipped;
    return {first + begin, first + lesser(begin + kEach, rowsLeft())};
  }
};

/// `kernel.gather`, with a thread for each neuron.
template <int Neurons, int Run, bool Largest, class T>
DEVICE void gather(const T *source, const int *table, T *result) {
  const i64 neuron = i64(blockIdx.x) * kThreads + threadIdx.x;
  if (neuron >= Neurons)
    return;
  T total = Largest ? T(bitcast(u64(0xfff) << 52)) : 0; // Minus infinity.
  for (int at = 0; at < Run; ++at)
    if (const int place = table[neuron * Run + at]; place >= 0)
      total = Largest    ? (source[place] > total ? source[place] : total)
              : Run == 1 ? source[place]
                         : ieee::add(total, source[place]);
  result[neuron] = total;
}

/// For a body with no sums: the block's threads take `Across` channels each of several sites.
template <int Sites, int Channels, int Across>
DEVICE Neuron neuronOfThread() {
  constexpr int kPanels = (Channels + Across - 1) / Across;
  const int panel = blockIdx.x * (kThreads / Across) + threadIdx.x / Across;
  return {panel / kPanels, panel % kPanels * Across, Across,
          panel < Sites * kPanels ? Channels : 0};
}
