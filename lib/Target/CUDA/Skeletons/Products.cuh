// Contractions of planes and of rows, and gathers.

/// Each thread sums `Planes` planes at `Columns` neurons, for each of `Queries` queries. The body
/// then takes a *turn* for each neuron of each query.
template <class T, int Columns, bool Full, int Planes, int Queries, u32 Absolute>
struct PlaneTile : Tile<T, Planes * Queries, Columns, Full, Absolute> {
  using PlaneTile::Tile::Tile;

  static DEVICE i64 queryOf(int line) {
    return (i64(blockIdx.z) * (kHeight / kLines) + line / kLines) * Queries +
           line % kLines / Planes;
  }

  /// `planes` says where each of the term's planes is in a query's slice.
  template <class Term>
  DEVICE void add(const Launch &launch, const Term &term, const i64 *planes) {
    const Span span = term.edges.into(this->site);
    ROLLED_FOR (int edge = span.begin; edge < span.end; edge += 2)
      this->addEdge(term, edge, [&](int line) -> Line<T> {
        const bool isPresent = queryOf(line) < launch.queries && line % kLines < Planes * Queries;
        const Query query(launch, queryOf(isPresent ? line : 0));
        const int start = term.edges.source(edge) * term.inputs;
        return {query.fixed<T>(planes[line % kLines % Planes]) + start, isPresent};
      });
  }

  DEVICE Neuron neuronIn(int turn) const {
    return {this->site, this->firstChannel + turn / Queries * kAcross, kAcross, this->channels};
  }
  DEVICE i64 queryIn(int turn) const { return queryOf(this->firstLine) + turn % Queries; }
  DEVICE T sum(int plane) const { return this->totals[plane]; }

  /// Moves the next turn's sums to the front, since registers cannot be indexed.
  DEVICE void endTurn() {
#pragma unroll
    for (int at = Planes; at < Planes * Queries * Columns; ++at)
      this->totals[at - Planes] = this->totals[at];
  }
};

/// One thread's sums of `Planes` planes at its neuron, where queries share no tile.
template <class T, int Planes, u32 Absolute>
struct NeuronSums {
  const Query &query;
  const Neuron &neuron;
  T totals[Planes] = {};

  /// Calls `visit(place, weight)` for the neuron's inputs in turn, and `endRun()` after each run.
  template <class Term, class Visit, class EndRun>
  DEVICE void forEachInput(const Term &term, Visit visit, EndRun endRun) const {
    const Span span = term.edges.into(neuron.site);
    const int rows = Term::kDiagonal ? 1 : term.inputs, run = Term::kRuns ? int(kSumBlock) : rows;
    ROLLED_FOR (int edge = span.begin; edge < span.end; edge += 2) {
      const int start =
          term.edges.source(edge) * term.inputs + (Term::kDiagonal ? neuron.channel : 0);
      const auto *weights = term.matrixOf(edge) + neuron.channel;
      ROLLED_FOR (int first = 0; first < rows; first += run, endRun())
#pragma unroll 2
        for (int row = first; row < lesser(first + run, rows); ++row)
          visit(start + row, T(weights[i64(row) * term.stride]));
    }
  }

  template <class Term>
  DEVICE void add(const Term &term, const i64 *planes) {
    T sums[Planes] = {};
    const auto multiply = [&](int place, T weight) {
#pragma unroll
      for (int i = 0; i < Planes; ++i)
        sums[i] = ieee::fma(query.fixed<T>(planes[i])[place],
                            Absolute >> i & 1 ? ieee::abs(weight) : weight, sums[i]);
    };
    forEachInput(term, multiply, [&] {
#pragma unroll
      for (int i = 0; i < Planes; ++i) {
        totals[i] = ieee::add(totals[i], sums[i]);
        sums[i] = 0;
      }
    });
  }

  /// Each even plane is a high sum, and the next takes what that loses.
  template <class Term>
  DEVICE void addCompensated(const Term &term, const i64 *planes) {
    using namespace ieee;
    const auto multiply = [&](int place, T weight) {
#pragma unroll
      for (int i = 0; i < Planes; i += 2) {
        T &high = totals[i], &low = totals[i + 1];
        const T input = query.fixed<T>(planes[i])[place];
        const T product = mul(weight, input), sum = ieee::add(high, product);
        const T share = sub(sum, high);
        const T lost = ieee::add(sub(high, sub(sum, share)), sub(product, share));
        low = ieee::fma(weight, query.fixed<T>(planes[i + 1])[place],
                        ieee::add(low, ieee::add(ieee::fma(weight, input, -product), lost)));
        high = sum;
      }
    };
    forEachInput(term, multiply, [] {});
  }

  DEVICE T sum(int plane) const { return totals[plane]; }
};

/// Some consecutive rows of the output site's `list`. The blocks along y take its tiles in turn.
template <class R, int Columns, bool Full>
struct RowTile : Tile<typename R::Number, kLines, Columns, Full, 0> {
  using T = typename R::Number;
  static constexpr int kWidth = RowTile::Tile::kWidth;

  const R &result;
  Span list;
  int skipped; ///< Rows of the list before this tile.
  int shares;

  DEVICE RowTile(const R &result, Span list, Block block)
      : RowTile::Tile(block, result.channels), result(result), list(list),
        skipped(block.y * kHeight), shares(block.shares) {}

  DEVICE int rowsLeft() const { return list.end - list.begin - skipped; }
  DEVICE void advance() { skipped += shares * kHeight; }
  DEVICE int identityOf(int line) const {
    return line < rowsLeft() ? result.identities[list.begin + skipped + line] : -1;
  }

  template <class Term, class Input>
  DEVICE void add(const Query &query, const Term &term, const Input &input) {
    const Span span = term.edges.into(this->site);
    const double *key = query.frame->key;
    if constexpr (Input::kListed) {
      ROLLED_FOR (int edge = span.begin; edge < span.end; edge += 2)
        if (const Span rows = input.listedAt(term.edges.source(edge)); rows.begin < rows.end)
          this->addEdge(term, edge, [&](int line) { return find(key, input, rows, line); });
    }
    if constexpr (Input::kFresh)
      addFresh(*query.frame, term, span, {input.freshStarts[0], input.freshStarts[input.sites]});
  }

  template <class Input>
  DEVICE Line<T> find(const double *key, const Input &input, Span rows, int line) const {
    const int row = identityOf(line);
    if (row < 0)
      return {input.entriesAt(rows.begin), false};
    // Where sites have the same lists, the first guess is right.
    int place = rows.begin + lesser(skipped + line, rows.end - rows.begin - 1);
    if (input.identities[place] != row)
      place = placeFor(key, input.identities, {rows.begin, rows.end - 1}, row);
    return {input.entriesAt(place), input.identities[place] == row};
  }

  /// A fresh row is zero at all neurons but one, so its product is one row of a matrix, scaled.
  /// The loop works on line 0 and then rotates the lines, which keeps its code short.
  template <class Term>
  DEVICE void addFresh(const Frame &frame, const Term &term, Span edges, Span fresh) {
    ROLLED_FOR (int i = 0; i < kLines; ++i, rotate()) {
      const int row = identityOf(this->firstLine + i);
      if (row < fresh.begin || row >= fresh.end)
        continue;
      const int source = frame.site[row], hot = frame.channel[row];
      const T entry = T(frame.entry[row]);
      ROLLED_FOR (int edge = edges.begin; edge < edges.end; edge += 2) {
        if (term.edges.source(edge) != source)
          continue;
        const auto *weights = term.matrixOf(edge) + (Term::kDiagonal ? 0 : i64(hot) * term.stride);
#pragma unroll
        for (int j = 0; j < Columns; ++j)
          if (const int c = this->channelOf(j); Term::kDiagonal ? c == hot : this->has(c))
            this->accumulate(this->totals, 0, j, entry, T(weights[c]));
      }
    }
  }

  DEVICE void rotate() {
#pragma unroll
    for (int j = 0; j < Columns; ++j) {
      T *const lines = this->totals + j * kLines;
      const T first = lines[0];
#pragma unroll
      for (int i = 1; i < kLines; ++i)
        lines[i - 1] = lines[i];
      lines[kLines - 1] = first;
    }
  }

  /// Writes the sums out, and starts again from zero.
  DEVICE void store() {
    T *const first = result.entriesAt(list.begin + skipped + this->firstLine) + this->channelOf(0);
    const int lines = rowsLeft() - this->firstLine;
#pragma unroll
    for (int at = 0; at < kLines * Columns; ++at) {
      const int i = at % kLines, j = at / kLines;
      if (i < lines && this->has(this->channelOf(j)))
        first[i * result.channels + j * kAcross] = this->totals[at];
      this->totals[at] = 0;
    }
  }

  DEVICE Neuron neuron() const {
    constexpr int kPeers = kWidth < kWarp ? kWidth : kWarp;
    const int first = this->firstChannel + threadIdx.x % kWidth / kPeers * kPeers;
    return {this->site, first, kPeers, result.channels};
  }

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
DEVICE void gather(Block block, const T *source, const int *table, T *result) {
  const i64 neuron = i64(block.x) * kThreads + threadIdx.x;
  if (neuron >= Neurons)
    return;
  T total = Largest ? T(bitcast(u64(0xfff) << 52)) : 0; // Minus infinity.
  ROLLED_FOR (int at = 0; at < Run; ++at)
    if (const int place = table[neuron * Run + at]; place >= 0)
      total = Largest    ? (source[place] > total ? source[place] : total)
              : Run == 1 ? source[place]
                         : ieee::add(total, source[place]);
  result[neuron] = total;
}

/// For a body without a tile: the block's threads take `Across` channels each of several sites.
template <int Across>
DEVICE Neuron neuronOfThread(Block block, Shape shape) {
  const u32 panels = (shape.channels + Across - 1) / Across;
  const u32 panel = block.x * (kThreads / Across) + threadIdx.x / Across;
  return {int(panel / panels), int(panel % panels * Across), Across,
          panel < shape.sites * panels ? shape.channels : 0};
}
