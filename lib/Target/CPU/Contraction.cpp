// Rows are multiplied edge by edge: a tile of neighbouring rows of the input site, times the
// edge's matrix, is added to those rows' places in the output site. No product is spent on a row
// that an edge does not carry, nor on a channel that is zero throughout the tile.
#include "Contraction.h"

#include "Vectors.h"

using namespace mlir;

namespace approx::cpu {
namespace {

constexpr int64_t kWordBits = 64;
constexpr int64_t kTallestTile = 12;
constexpr int64_t kLongestUnrolled = 4;
int64_t knob(const char *name, int64_t value) { return getenv(name) ? atoi(getenv(name)) : value; }

/// Given a word's index, a bit for each of its 64 input channels that may be non-zero.
using LiveChannels = function_ref<Expr(Expr)>;

/// The channels in which any of `inputs` is not +0. Bits past the site's end mean nothing.
Expr nonZeroChannels(Kernel &k, Grid grid, ArrayRef<Pointer> inputs, Expr word) {
  const int64_t lanes = k.layout.lanes(grid);
  const Type bits = k.builder.getIntegerType(grid.element.getIntOrFloatBitWidth());
  Expr live = k.index(0);
  for (int64_t first = 0; first < std::min(kWordBits, grid.channels); first += lanes) {
    const auto load = [&](Pointer input) {
      return (input + word * kWordBits + first).load(lanes).bitcast(bits);
    };
    Expr any = load(inputs[0]);
    for (const Pointer input : inputs.drop_front())
      any = any | load(input);
    live = live | (bitsOf(differs(any, 0)) << first);
  }
  return live;
}

} // namespace

class Contraction::Tile {
public:
  Tile(Contraction &owner, Panel panel, int64_t height)
      : k(owner.k), owner(owner), panel(panel), height(height) {
    for (int64_t sum = 0; sum < height * panel.vectors; ++sum)
      sums.push_back(k.variable(zeros(k, owner.grid.element, owner.lanes)));
  }

  /// Adds each input's channels times `matrix`, or times its absolute value.
  void multiply(const Term &term, Pointer matrix, ArrayRef<Pointer> inputs, ArrayRef<bool> absolute,
                LiveChannels live) {
    const int64_t channels = term.input.channels;
    if (term.attribute.isDiagonal())
      return add(matrix, absolute, [&](int64_t input, int64_t vector) {
        return (inputs[input] + panel.first + vector * owner.lanes).load(owner.lanes);
      });
    const auto addChannel = [&](Expr channel) {
      add(matrix + channel * owner.stride, absolute,
          [&](int64_t input, int64_t) { return broadcast(inputs[input][channel], owner.lanes); });
    };
    if (live)
      k.loop(llvm::divideCeilSigned(channels, kWordBits), [&](Expr word) {
        forEachBit(k, live(word) & realChannels(channels, kWordBits, word),
                   [&](Expr bit) { addChannel(word * kWordBits + bit); });
      });
    else if (channels > kLongestUnrolled)
      k.loop(channels, addChannel);
    else
      for (int64_t channel = 0; channel < channels; ++channel)
        addChannel(k.index(channel));
  }

  /// Adds one input's `factor` times a row of weights.
  void add(Pointer weights, ArrayRef<bool> absolute, function_ref<Expr(int64_t, int64_t)> factor) {
    Exprs loaded;
    for (int64_t vector = 0; vector < panel.vectors; ++vector)
      loaded.push_back(
          (weights + panel.first + vector * owner.lanes).load(owner.lanes).to(owner.grid.element));
    for (const bool takesAbsolute : {false, true})
      for (int64_t input = 0; input < height; ++input) {
        if (takesAbsolute != (!absolute.empty() && absolute[input % absolute.size()]))
          continue;
        for (int64_t vector = 0; vector < panel.vectors; ++vector) {
          const Variable &sum = sums[input * panel.vectors + vector];
          sum.set(multiplyAdd(factor(input, vector),
                              takesAbsolute ? abs(loaded[vector]) : loaded[vector], *sum));
        }
      }
  }

  /// Writes each input's sums to the row of channels at `destination(input)`, or adds them to it.
  void store(bool adding, function_ref<Pointer(int64_t)> destination) {
    for (int64_t input = 0; input < height; ++input) {
      const Pointer row = destination(input) + panel.first;
      for (int64_t vector = 0; vector < panel.vectors; ++vector) {
        const Pointer place = row + vector * owner.lanes;
        const Expr sum = *sums[input * panel.vectors + vector];
        place.store(adding ? place.load(owner.lanes) + sum : sum);
      }
    }
  }

private:
  Kernel &k;
  Contraction &owner;
  Panel panel;
  int64_t height;
  SmallVector<Variable> sums;
};

Contraction::Contraction(Kernel &kernel, kernel::ContractOp op)
    : k(kernel), op(op), grid(op.getGrid()), lanes(k.layout.lanes(grid)),
      stride(k.layout.stride(grid)) {
  for (auto [index, attribute] : llvm::enumerate(op.getTerms().getAsRange<net::TermAttr>())) {
    const ValueRange planes = op.planesOf(index);
    Term term;
    term.attribute = attribute;
    term.input = kernel::gridOf(planes.empty() ? op.getRows()[index] : planes[0]);
    // Weights that are floats stay floats, which halves their traffic, and widen in registers.
    const Type stored =
        grid.element.isF32() ? grid.element : attribute.getMatrices().getElementType();
    term.matrices = k.constant(k.constants.table(attribute.getMatrices(), stored, stride), stored);
    term.matrixSize = attribute.isDiagonal() ? stride : term.input.channels * stride;
    for (const Value plane : planes)
      term.planes.push_back(k.plane(plane));
    // Few channels are zero in all the queries of a batch, so it takes many to repay the test.
    term.skipsZeroPlanes = llvm::all_of(planes, kernel::isSparse) &&
                           term.input.channels >= (k.layout.batch == 1 ? 8 : 48);
    if (!op.getRows().empty())
      term.rows = k.rows(op.getRows()[index]);
    terms.push_back(term);
  }
}

int64_t Contraction::tallestTile(int64_t vectors) const {
  const Machine &machine = k.layout.machine;
  const int64_t width = vectors * machine.registersPerVector(lanes, grid.element);
  // The weights take a panel's worth of registers, and the factor takes one.
  return std::min(knob("TALL", kTallestTile), (machine.vectorRegisters - 1 - width) / width);
}

int64_t Contraction::widestPanel(int64_t leastHeight) const {
  const int64_t vectors = stride / lanes;
  int64_t widest = 1;
  while (widest < vectors && tallestTile(widest + 1) >= leastHeight)
    ++widest;
  return llvm::divideCeilSigned(vectors, llvm::divideCeilSigned(vectors, widest));
}

// Panels differ by one vector at most, so that none is too narrow to keep the processor busy.
void Contraction::forEachPanel(int64_t widest, function_ref<void(Panel)> body) {
  const int64_t vectors = stride / lanes;
  const int64_t panels = llvm::divideCeilSigned(vectors, widest);
  const int64_t narrow = vectors / panels;
  const int64_t wider = vectors % panels;
  k.loop(wider, [&](Expr panel) { body({panel * ((narrow + 1) * lanes), narrow + 1}); });
  k.loop(panels - wider, [&](Expr panel) {
    body({panel * (narrow * lanes) + wider * (narrow + 1) * lanes, narrow});
  });
}

void Contraction::forEachTile(Expr begin, Expr end, int64_t tallest,
                              function_ref<void(Expr, int64_t)> body) {
  const Variable next = k.variable(begin);
  for (int64_t height = tallest; height > 0; height = height > 1 ? (height + 2) / 3 : 0)
    k.whileLoop([&] { return *next + height <= end; },
                [&] {
                  const Expr first = *next;
                  next.set(first + height);
                  body(first, height);
                });
}

void Contraction::multiplyPlanes(Expr site) {
  const int64_t sums = std::ssize(op.getAbsolute());
  if (sums == 0)
    return;
  const int64_t batch = k.layout.batch;
  const int64_t widest = widestPanel(batch == 1 ? sums + 1 : std::max<int64_t>(sums, 6));
  int64_t queries = std::clamp<int64_t>(tallestTile(widest) / sums, 1, batch);
  while (batch % queries != 0)
    --queries;
  forEachPanel(widest, [&](Panel panel) {
    forEachTile(k.index(0), k.queries(), queries,
                [&](Expr query, int64_t count) { multiplyPlaneTile(site, panel, query, count); });
  });
}

void Contraction::multiplyPlaneTile(Expr site, Panel panel, Expr query, int64_t queries) {
  const int64_t sums = std::ssize(op.getAbsolute());
  const Pointer totals = k.sums(grid.element) + query * (sums * stride);
  const auto total = [&](int64_t input) { return totals + input * stride; };
  const bool sumsEdgesApart =
      static_cast<int64_t>(op.getDepth()) < kernel::runningDepth(op.getTerms());
  Tile running(*this, panel, queries * sums);
  if (sumsEdgesApart)
    running.store(false, total);

  for (const Term &term : terms)
    k.forEachEdge(term.attribute, grid.sites, site, [&](Expr source, Expr matrix) {
      const int64_t size = k.layout.planeSize(term.input);
      const Expr start = query * size + source * k.layout.stride(term.input);
      SmallVector<Pointer> inputs;
      for (int64_t input = 0; input < queries * sums; ++input)
        inputs.push_back(term.planes[input % sums] + start + input / sums * size);
      const auto nonZero = [&](Expr word) { return nonZeroChannels(k, term.input, inputs, word); };
      Tile tile = sumsEdgesApart ? Tile(*this, panel, queries * sums) : running;
      tile.multiply(term, term.matrices + matrix * term.matrixSize, inputs, op.getAbsolute(),
                    term.skipsZeroPlanes ? LiveChannels(nonZero) : nullptr);
      if (sumsEdgesApart)
        tile.store(true, total);
    });
  if (!sumsEdgesApart)
    running.store(false, total);
}

void Contraction::multiplyRows(Expr site, const Rows &result, const KeyTable &keys) {
  const Expr first = result.starts[site];
  const Expr end = result.starts[site + 1];
  k.when(first < end, [&] {
    k.loop(first, end, 1, [&](Expr row) {
      (keys.position + result.identities[row]).store(row);
      k.loop(stride / lanes, [&](Expr vector) {
        (result.entries + (row * stride + vector * lanes)).store(zeros(k, grid.element, lanes));
      });
    });
    const auto destination = [&](Expr identity) {
      return result.entries + keys.position[identity] * stride;
    };
    for (const Term &term : terms)
      k.forEachEdge(term.attribute, grid.sites, site, [&](Expr source, Expr index) {
        const Pointer matrix = term.matrices + index * term.matrixSize;
        if (term.rows.starts)
          multiplyListed(term, source, matrix, destination);
        if (term.rows.freshStarts)
          multiplyFresh(term, source, matrix, keys, destination);
      });
  });
}

void Contraction::multiplyListed(const Term &term, Expr source, Pointer matrix,
                                 function_ref<Pointer(Expr)> destination) {
  const Rows &rows = term.rows;
  const int64_t widest = widestPanel(knob("HIGH", 5));
  const int64_t tallest = term.attribute.isDiagonal() ? 1 : tallestTile(widest);
  forEachTile(
      rows.starts[source], rows.starts[source + 1], tallest, [&](Expr first, int64_t height) {
        SmallVector<Pointer> inputs;
        for (int64_t row = 0; row < height; ++row)
          inputs.push_back(rows.entries + first * rows.stride + row * rows.stride);
        const auto masked = [&](Expr word) {
          const Pointer masks = rows.masks + (first * rows.maskBytes + word * 8);
          Expr any = unalignedWord(masks);
          for (int64_t row = 1; row < height; ++row)
            any = any | unalignedWord(masks + row * rows.maskBytes);
          return any;
        };
        forEachPanel(widest, [&](Panel panel) {
          Tile tile(*this, panel, height);
          tile.multiply(term, matrix, inputs, {}, rows.masks ? LiveChannels(masked) : nullptr);
          tile.store(true,
                     [&](int64_t row) { return destination((rows.identities + first)[row]); });
        });
      });
}

// A fresh row is zero in all channels but one, so its product is one row of the matrix, scaled.
void Contraction::multiplyFresh(const Term &term, Expr source, Pointer matrix, const KeyTable &keys,
                                function_ref<Pointer(Expr)> destination) {
  k.loop(term.rows.freshStarts[source], term.rows.freshStarts[source + 1], 1, [&](Expr row) {
    const Expr channel = keys.channel[row];
    const Expr entry = keys.entry[row].to(grid.element);
    const Pointer target = destination(row);
    if (term.attribute.isDiagonal())
      return (target + channel).store(target[channel] + entry * matrix[channel].to(grid.element));
    const Pointer weights = matrix + channel * stride;
    k.loop(stride / lanes, [&](Expr vector) {
      const Pointer place = target + vector * lanes;
      place.store(multiplyAdd(broadcast(entry, lanes),
                              (weights + vector * lanes).load(lanes).to(grid.element),
                              place.load(lanes)));
    });
  });
}

} // namespace approx::cpu
