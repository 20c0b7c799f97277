#include "Products.h"

#include "Vectors.h"

#include <llvm/Support/FormatVariadic.h>

using namespace mlir;

namespace approx::cpu {
namespace {

constexpr int64_t kWordBits = 64;
static_assert(kWordBits == kernel::kSumBlock, "a word of live channels is one block");
constexpr int64_t kTallestTile = 12;
constexpr int64_t kLongestUnrolled = 4;
/// A panel is made wider only while its tiles can still be this tall.
constexpr int64_t kShortestWideTile = 5;

/// Given a word's index, a bit for each of its 64 input channels that may be non-zero.
using LiveChannels = function_ref<Expr(Expr)>;

/// Some adjacent vectors of the output's channels.
struct Panel {
  Expr first;
  int64_t vectors;
};

/// Builds one product's function, and cuts the product into tiles that fill the registers.
class Schedule : public Emitter {
public:
  Schedule(Code &code, const Product &product, StringRef name)
      : Emitter(code.module, code.module.getLoc(), name), machine(code.machine), product(product),
        element(product.output.element), lanes(machine.lanes(product.output)),
        stride(machine.stride(product.output)), inputStride(machine.stride(product.input)) {}

  Pointer pointerTo(Type type) { return {addParameter(ptr), type}; }

  /// Adds the parameter, and returns null unless the function `polls` it.
  Pointer stopFlag(bool polls) {
    const Pointer flag = pointerTo(i32);
    return polls ? flag : Pointer();
  }

  int64_t matrixSize() const { return stride * (product.isDiagonal ? 1 : product.input.channels); }

  /// Calls `body` with the first channel of each of the output's vectors.
  void forEachVector(function_ref<void(Expr)> body) {
    if (stride > kLongestUnrolled * lanes)
      return loop(index(0), index(stride), lanes, body);
    for (int64_t first = 0; first < stride; first += lanes)
      body(index(first));
  }

  /// How many inputs a tile can have when its panel has this many vectors.
  int64_t tallestTile(int64_t vectors) const {
    const int64_t width = vectors * machine.registersPerVector(product.output);
    // The weights take a panel's worth of registers, and the factor takes one.
    return std::min(kTallestTile, (machine.vectorRegisters - 1 - width) / width);
  }

  int64_t widestPanel(int64_t leastHeight) const {
    const int64_t vectors = stride / lanes;
    int64_t widest = 1;
    while (widest < vectors && tallestTile(widest + 1) >= leastHeight)
      ++widest;
    return llvm::divideCeilSigned(vectors, llvm::divideCeilSigned(vectors, widest));
  }

  /// Panels differ by one vector at most, so that none is too narrow to keep the processor busy.
  void forEachPanel(int64_t widest, function_ref<void(Panel)> body) {
    const int64_t vectors = stride / lanes;
    const int64_t panels = llvm::divideCeilSigned(vectors, widest);
    const int64_t narrow = vectors / panels;
    const int64_t wider = vectors % panels;
    loop(wider, [&](Expr panel) { body({panel * ((narrow + 1) * lanes), narrow + 1}); });
    loop(panels - wider, [&](Expr panel) {
      body({panel * (narrow * lanes) + wider * (narrow + 1) * lanes, narrow});
    });
  }

  /// Covers the inputs from `begin` to `end` with tiles of each height in turn. The last height
  /// is 1. Any `stop` ends that early.
  void forEachTile(Expr begin, Expr end, ArrayRef<int64_t> heights,
                   function_ref<void(Expr, int64_t)> body, Pointer stop = {}) {
    const Variable next = variable(begin);
    for (const int64_t height : heights)
      whileLoop(
          [&] {
            const Expr fits = *next + height <= end;
            return stop ? fits & isRunning(stop) : fits;
          },
          [&] {
            const Expr first = *next;
            next.set(first + height);
            body(first, height);
          });
  }

  /// The channels in which any of `inputs` is not +0. Bits past the site's end mean nothing.
  Expr nonZeroChannels(ArrayRef<Pointer> inputs, Expr word) {
    const int64_t width = machine.lanes(product.input);
    const Type bits = builder.getIntegerType(element.getIntOrFloatBitWidth());
    Expr live = index(0);
    for (int64_t first = 0; first < std::min(kWordBits, product.input.channels); first += width) {
      const auto load = [&](Pointer input) {
        return (input + word * kWordBits + first).load(width).bitcast(bits);
      };
      Expr any = load(inputs[0]);
      for (const Pointer input : inputs.drop_front())
        any = any | load(input);
      live = live | (bitsOf(differs(any, 0)) << first);
    }
    return live;
  }

  const Machine &machine;
  const Product &product;
  const Type element;
  const int64_t lanes;
  const int64_t stride;
  const int64_t inputStride;
};

/// Sums held in registers: one panel of the products of several inputs.
class Tile {
public:
  Tile(Schedule &schedule, Panel panel, int64_t height)
      : s(schedule), panel(panel), height(height) {
    for (int64_t sum = 0; sum < height * panel.vectors; ++sum)
      sums.push_back(s.variable(zeros(s, s.element, s.lanes)));
  }

  /// Adds each input's channels times `matrix`. `absolute`, repeated over the inputs, says which
  /// of them take the matrix's absolute value. `afterBlock` is called after each word of channels.
  void multiply(Pointer matrix, ArrayRef<Pointer> inputs, ArrayRef<bool> absolute,
                LiveChannels live, bool streams = false, function_ref<void()> afterBlock = {}) {
    const int64_t channels = s.product.input.channels;
    if (s.product.isDiagonal)
      return add(matrix, absolute,
                 [&](int64_t input, int64_t vector) { return load(inputs[input], vector); });
    const auto addChannel = [&](Expr channel) {
      if (streams)
        fetchNextPanel(matrix + channel * s.stride);
      add(matrix + channel * s.stride, absolute,
          [&](int64_t input, int64_t) { return broadcast(inputs[input][channel], s.lanes); });
    };
    if (s.product.skipsZeros || afterBlock)
      s.loop(llvm::divideCeilSigned(channels, kWordBits), [&](Expr word) {
        const Expr first = word * kWordBits;
        if (s.product.skipsZeros)
          forEachBit(s, live(word) & realChannels(channels, kWordBits, word),
                     [&](Expr bit) { addChannel(first + bit); });
        else
          s.loop(first, min(first + kWordBits, channels), 1, addChannel);
        if (afterBlock)
          afterBlock();
      });
    else if (channels > kLongestUnrolled)
      s.loop(channels, addChannel);
    else
      for (int64_t channel = 0; channel < channels; ++channel)
        addChannel(s.index(channel));
  }

  /// Writes each input's sums to the row of channels at `destination(input)`, or adds them to it.
  void store(bool adding, function_ref<Pointer(int64_t)> destination) {
    for (int64_t input = 0; input < height; ++input) {
      const Pointer row = destination(input);
      for (int64_t vector = 0; vector < panel.vectors; ++vector) {
        const Expr sum = *sums[input * panel.vectors + vector];
        (row + panel.first + vector * s.lanes).store(adding ? load(row, vector) + sum : sum);
      }
    }
  }

  void clear() {
    for (const Variable &sum : sums)
      sum.set(zeros(s, s.element, s.lanes));
  }

private:
  Expr load(Pointer row, int64_t vector) const {
    return (row + panel.first + vector * s.lanes).load(s.lanes).to(s.element);
  }

  void fetchNextPanel(Pointer weights) const {
    constexpr int64_t kLineBytes = 64;
    const int64_t width = panel.vectors * s.lanes;
    for (int64_t at = 0; at < width; at += kLineBytes / bytesOf(s.product.stored))
      prefetch(weights + panel.first + (width + at));
  }

  void add(Pointer weights, ArrayRef<bool> absolute, function_ref<Expr(int64_t, int64_t)> factor) {
    Exprs loaded;
    for (int64_t vector = 0; vector < panel.vectors; ++vector)
      loaded.push_back(load(weights, vector));
    // The signed products go first, so that the absolute values can take the weights' registers.
    for (const bool takesAbsolute : {false, true})
      for (int64_t input = 0; input < height; ++input) {
        if (takesAbsolute != absolute[input % absolute.size()])
          continue;
        for (int64_t vector = 0; vector < panel.vectors; ++vector) {
          const Variable &sum = sums[input * panel.vectors + vector];
          sum.set(multiplyAdd(factor(input, vector),
                              takesAbsolute ? abs(loaded[vector]) : loaded[vector], *sum));
        }
      }
  }

  Schedule &s;
  Panel panel;
  int64_t height;
  SmallVector<Variable> sums;
};

/// The function whose name says all that it depends on, built if this is its first use.
LLVM::LLVMFuncOp shared(Code &code, const Product &product, const Twine &variant,
                        function_ref<void(Schedule &)> build) {
  const std::string name = nameOf(product, variant);
  if (auto known = code.functions.lookup<LLVM::LLVMFuncOp>(name))
    return known;
  Schedule schedule(code, product, name);
  build(schedule);
  return code.keep(schedule.function());
}

SmallVector<int64_t> shrinkingFrom(int64_t tallest) {
  SmallVector<int64_t> heights{tallest};
  while (heights.back() > 1)
    heights.push_back((heights.back() + 2) / 3);
  return heights;
}

/// The three parameters that follow the stop flag in a product of rows.
class Edges {
public:
  explicit Edges(Schedule &s)
      : s(s), table(s.pointerTo(s.i32)), site(s.pointerTo(s.i32)),
        matrices(s.pointerTo(s.product.stored)) {}

  void forEach(function_ref<void(Expr source, Pointer matrix)> body) const {
    s.loop(site[0], site[1], 2,
           [&](Expr edge) { body(table[edge], matrices + table[edge + 1] * s.matrixSize()); });
  }

private:
  Schedule &s;
  Pointer table;
  Pointer site;
  Pointer matrices;
};

void buildRowClearing(Schedule &s) {
  const Pointer stop = s.stopFlag(hasLongRows(s.machine, s.product.output));
  const Pointer site = s.pointerTo(s.i32);
  const Pointer identities = s.pointerTo(s.i32);
  const Pointer result = s.pointerTo(s.element);
  const Pointer position = s.pointerTo(s.i32);
  loopWhileRunning(s, stop, site[0], site[1], 1, [&](Expr row) {
    (position + identities[row]).store(row);
    s.forEachVector([&](Expr channel) {
      (result + row * s.stride + channel).store(zeros(s, s.element, s.lanes));
    });
  });
}

// Neighbouring rows have close keys, so they tend to be zero in the same channels.
void buildListedProduct(Schedule &s) {
  constexpr int64_t kLargeMatrix = 4096;
  const Pointer stop =
      s.stopFlag(s.matrixSize() >= kLargeMatrix || hasLongRows(s.machine, s.product.output));
  const Edges edges(s);
  const Pointer starts = s.pointerTo(s.i32);
  const Pointer identities = s.pointerTo(s.i32);
  const Pointer entries = s.pointerTo(s.element);
  const Pointer masks = s.pointerTo(s.i8);
  const Pointer result = s.pointerTo(s.element);
  const Pointer position = s.pointerTo(s.i32);
  const int64_t maskBytes = s.inputStride / 8;
  const int64_t widest = s.widestPanel(kShortestWideTile);
  const int64_t tallest = s.product.isDiagonal ? 1 : s.tallestTile(widest);
  const auto multiplyTile = [&](Pointer matrix, Expr first, int64_t height) {
    SmallVector<Pointer> inputs;
    for (int64_t row = 0; row < height; ++row)
      inputs.push_back(entries + first * s.inputStride + row * s.inputStride);
    const auto masked = [&](Expr word) {
      const Pointer words = masks + (first * maskBytes + word * 8);
      Expr any = unalignedWord(words);
      for (int64_t row = 1; row < height; ++row)
        any = any | unalignedWord(words + row * maskBytes);
      return any;
    };
    s.forEachPanel(widest, [&](Panel panel) {
      Tile tile(s, panel, height);
      tile.multiply(matrix, inputs, {false}, masked);
      tile.store(true, [&](int64_t row) {
        return result + position[(identities + first)[row]] * s.stride;
      });
    });
  };
  edges.forEach([&](Expr source, Pointer matrix) {
    s.forEachTile(
        starts[source], starts[source + 1], shrinkingFrom(tallest),
        [&](Expr first, int64_t height) { multiplyTile(matrix, first, height); }, stop);
  });
}

// A fresh row is zero in all channels but one, so its product is one row of the matrix, scaled.
void buildFreshProduct(Schedule &s) {
  const Pointer stop =
      s.stopFlag(!s.product.isDiagonal && hasLongRows(s.machine, s.product.output));
  const Edges edges(s);
  const Pointer starts = s.pointerTo(s.i32);
  const Pointer channels = s.pointerTo(s.i32);
  const Pointer entries = s.pointerTo(s.f64);
  const Pointer result = s.pointerTo(s.element);
  const Pointer position = s.pointerTo(s.i32);
  edges.forEach([&](Expr source, Pointer matrix) {
    loopWhileRunning(s, stop, starts[source], starts[source + 1], 1, [&](Expr row) {
      const Expr channel = channels[row];
      const Expr entry = entries[row].to(s.element);
      const Pointer target = result + position[row] * s.stride;
      if (s.product.isDiagonal)
        return (target + channel).store(target[channel] + entry * matrix[channel].to(s.element));
      s.forEachVector([&](Expr first) {
        const Expr weights = (matrix + channel * s.stride + first).load(s.lanes).to(s.element);
        (target + first)
            .store(multiplyAdd(broadcast(entry, s.lanes), weights, (target + first).load(s.lanes)));
      });
    });
  });
}

void buildPlaneProduct(Schedule &s, const PlaneSums &spec) {
  const Pointer edges = s.pointerTo(s.i32);
  const Expr firstEdge = s.addParameter(s.i64);
  const Expr edgesEnd = s.addParameter(s.i64);
  const Pointer matrices = s.pointerTo(s.product.stored);
  const Pointer totals = s.pointerTo(s.element);
  const Expr queries = s.addParameter(s.i64);
  const int64_t sums = std::ssize(spec.absolute);
  SmallVector<Pointer> planes;
  for (int64_t sum = 0; sum < sums; ++sum)
    planes.push_back(s.pointerTo(s.element));
  const int64_t planeSize = s.product.input.sites * s.inputStride;
  const bool isRunning = spec.order == kernel::Summing::Running;
  const bool hasBlocks = spec.order == kernel::Summing::ByBlock && !s.product.isDiagonal;

  const auto totalsOf = [&](Expr query) {
    return
        [&, query](int64_t input) { return totals + query * (sums * s.stride) + input * s.stride; };
  };
  const auto addEdge = [&](Tile &tile, Expr edge, Expr query, int64_t count) {
    const auto flush = [&] {
      tile.store(true, totalsOf(query));
      tile.clear();
    };
    const Expr start = query * planeSize + edges[edge] * s.inputStride;
    SmallVector<Pointer> inputs;
    for (int64_t input = 0; input < count * sums; ++input)
      inputs.push_back(planes[input % sums] + start + input / sums * planeSize);
    tile.multiply(
        matrices + edges[edge + 1] * s.matrixSize(), inputs, spec.absolute,
        [&](Expr word) { return s.nonZeroChannels(inputs, word); }, spec.streams,
        hasBlocks ? function_ref<void()>(flush) : nullptr);
    if (!isRunning && !hasBlocks)
      flush();
  };

  const int64_t widest =
      s.widestPanel(spec.batch == 1 ? sums + 1 : std::max<int64_t>(sums, kShortestWideTile + 1));
  int64_t together = std::clamp<int64_t>(s.tallestTile(widest) / sums, 1, spec.batch);
  while (spec.batch % together != 0)
    --together;
  s.forEachPanel(widest, [&](Panel panel) {
    const auto forEachTile = [&](function_ref<void(Tile &, Expr, int64_t)> body) {
      const auto withTile = [&](Expr query, int64_t count) {
        Tile tile(s, panel, count * sums);
        body(tile, query, count);
      };
      if (together > 1)
        return s.forEachTile(s.index(0), queries, shrinkingFrom(together), withTile);
      s.loop(spec.batch == 1 ? s.index(1) : queries, [&](Expr query) { withTile(query, 1); });
    };
    if (isRunning)
      return forEachTile([&](Tile &tile, Expr query, int64_t count) {
        s.loop(firstEdge, edgesEnd, 2, [&](Expr edge) { addEdge(tile, edge, query, count); });
        tile.store(spec.addsToEarlier, totalsOf(query));
      });
    if (!spec.addsToEarlier)
      forEachTile([&](Tile &zeros, Expr query, int64_t) { zeros.store(false, totalsOf(query)); });
    // Each edge's weights serve every query while they are in cache.
    s.loop(firstEdge, edgesEnd, 2, [&](Expr edge) {
      forEachTile(
          [&](Tile &tile, Expr query, int64_t count) { addEdge(tile, edge, query, count); });
    });
  });
}

} // namespace

Type storedType(net::TermAttr term, Grid output) {
  return output.element.isF32() || term.isIndexed() ? output.element
                                                    : term.getMatrices().getElementType();
}

std::string nameOf(const Product &product, const Twine &variant) {
  return llvm::formatv("{0}_{1}to{2}_{3}by{4}{5}{6}", variant.str(), product.input.channels,
                       product.output.channels, product.output.element, product.stored,
                       product.isDiagonal ? "_diagonal" : "",
                       product.skipsZeros ? "_skipping" : "");
}

const char *nameOf(kernel::Summing order) {
  return std::array{"", "_apart", "_blocks"}[static_cast<int>(order)];
}

bool hasLongRows(const Machine &machine, Grid grid) {
  constexpr int64_t kLongRowBytes = 512;
  return machine.stride(grid) * bytesOf(grid.element) >= kLongRowBytes;
}

LLVM::LLVMFuncOp rowClearing(Code &code, Grid grid) {
  return shared(code, {grid, grid, false, grid.element, false}, "clear", buildRowClearing);
}

LLVM::LLVMFuncOp listedProduct(Code &code, const Product &product) {
  return shared(code, product, "rows", buildListedProduct);
}

LLVM::LLVMFuncOp freshProduct(Code &code, const Product &product) {
  return shared(code, product, "fresh", buildFreshProduct);
}

LLVM::LLVMFuncOp planeProduct(Code &code, const Product &product, const PlaneSums &sums) {
  std::string variant = "planes_";
  for (const bool absolute : sums.absolute)
    variant += absolute ? 'a' : 's';
  if (sums.batch > 1)
    variant += llvm::formatv("_{0}of{1}", sums.batch, product.input.sites);
  variant += nameOf(sums.order);
  return shared(code, product,
                variant + (sums.addsToEarlier ? "_adding" : "") +
                    (sums.streams ? "_streaming" : ""),
                [&](Schedule &schedule) { buildPlaneProduct(schedule, sums); });
}

} // namespace approx::cpu
