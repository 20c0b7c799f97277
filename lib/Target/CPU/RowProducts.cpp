#include "Tiles.h"

using namespace mlir;

namespace approx::cpu {
namespace {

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

/// The parameters of a product of listed rows.
class ListedRows {
public:
  explicit ListedRows(Schedule &s)
      : s(s), stop(s.stopFlag(s.matrixSize() >= kLargeMatrix ||
                              hasLongRows(s.machine, s.product.output))),
        edges(s), starts(s.pointerTo(s.i32)), identities(s.pointerTo(s.i32)),
        entries(s.pointerTo(s.element)), masks(s.pointerTo(s.i8)), result(s.pointerTo(s.element)),
        position(s.pointerTo(s.i32)) {}

  /// The channels of one word in which a row is not zero.
  Expr maskOf(Expr row, Expr word) const {
    return unalignedWord(masks + (row * (s.inputStride / 8) + word * 8));
  }

  /// Calls `body` with the first row and the height of each tile of a site's rows.
  void forEachTile(Expr source, int64_t tallest, function_ref<void(Expr, int64_t)> body) const {
    s.forEachTile(starts[source], starts[source + 1], shrinkingFrom(tallest), body, stop);
  }

  // Neighbouring rows have close keys, so they tend to be zero in the same channels.
  void multiply(Tile tile, Pointer matrix, Expr first, int64_t height) const {
    SmallVector<Pointer> inputs;
    for (int64_t row = 0; row < height; ++row)
      inputs.push_back(entries + first * s.inputStride + row * s.inputStride);
    tile.multiply(matrix, inputs, {false}, [&](Expr word) {
      Expr any = maskOf(first, word);
      for (int64_t row = 1; row < height; ++row)
        any = any | maskOf(first + row, word);
      return any;
    });
    tile.store(
        true, [&](int64_t row) { return result + position[(identities + first)[row]] * s.stride; });
  }

  static constexpr int64_t kLargeMatrix = 4096;
  Schedule &s;
  const Pointer stop;
  const Edges edges;
  const Pointer starts, identities, entries, masks, result, position;
};

void buildListedProduct(Schedule &s) {
  const ListedRows rows(s);
  const int64_t widest = s.widestPanel(kShortestWideTile);
  rows.edges.forEach([&](Expr source, Pointer matrix) {
    rows.forEachTile(source, s.product.isDiagonal ? 1 : s.tallestTile(widest),
                     [&](Expr first, int64_t height) {
                       s.forEachPanel(widest, [&](Panel panel) {
                         rows.multiply({s, panel, height}, matrix, first, height);
                       });
                     });
  });
}

/// The scratch of packed products: a count, that many wanted channels with zeros after them, and
/// the weights of some of those channels, as [panel][input channel][channel in the panel].
struct Packing {
  explicit Packing(Schedule &s)
      : count(s.pointerTo(s.i32)), columns(count + 1),
        weights((count.as(s.i8) + listBytes(s.stride)).as(s.element)) {}

  static int64_t listBytes(int64_t stride) {
    return static_cast<int64_t>(llvm::alignTo(4 * (stride + 1), 64));
  }

  /// As many bytes as a panel of the most vectors takes for each input channel.
  static constexpr int64_t kWidestPanelBytes = 512;
  /// The rows that are not skipped then stay in the second-level cache.
  static constexpr int64_t kBytes = int64_t{384} << 10;

  Pointer count;
  Pointer columns;
  Pointer weights;
};

void buildColumnListing(Schedule &s, size_t planes) {
  const Packing packing(s);
  SmallVector<Pointer> wanted;
  while (wanted.size() < planes)
    wanted.push_back(s.pointerTo(s.element));
  const Variable count = s.variable(s.index(0));
  s.loop(s.product.output.channels, [&](Expr channel) {
    Expr isWanted = s.index(planes == 0);
    for (const Pointer plane : wanted)
      isWanted = select(equals(plane[channel], 0), isWanted, 1);
    (packing.columns + *count).store(channel);
    count.set(*count + isWanted);
  });
  packing.count.store(*count);
  s.loop(*count, s.index(s.stride), 1, [&](Expr at) { (packing.columns + at).store(s.index(0)); });
}

void buildPackedProduct(Schedule &s) {
  const ListedRows rows(s);
  const Packing packing(s);
  const int64_t channels = s.product.input.channels;
  const int64_t widest = s.widestPanel(kShortestWideTile);
  const int64_t width = widest * s.lanes;
  const int64_t chunk =
      width * std::max<int64_t>(1, Packing::kBytes / (width * channels * bytesOf(s.element)));
  const Expr columns = alignUp(*packing.count, s.lanes);

  const auto pack = [&](Expr source, Pointer matrix, Expr begin, Expr end) {
    s.loop(llvm::divideCeilSigned(channels, kWordBits), [&](Expr word) {
      const Variable live = s.variable(s.index(s.product.skipsZeros ? 0 : -1));
      if (s.product.skipsZeros)
        s.loop(rows.starts[source], rows.starts[source + 1], 1,
               [&](Expr row) { live.set(*live | rows.maskOf(row, word)); });
      forEachBit(s, *live & realChannels(channels, kWordBits, word), [&](Expr bit) {
        const Expr channel = word * kWordBits + bit;
        s.loop(begin, end, width, [&](Expr panel) {
          const Pointer target =
              packing.weights + ((panel - begin) * channels + channel * width - panel);
          s.loop(panel, min(panel + width, end), s.lanes, [&](Expr first) {
            Exprs weights;
            for (int64_t lane = 0; lane < s.lanes; ++lane)
              weights.push_back((matrix + channel * s.stride)[(packing.columns + first)[lane]]);
            (target + first).store(fromLanes(weights));
          });
        });
      });
    });
  };
  rows.edges.forEach([&](Expr source, Pointer matrix) {
    const Expr hasRows = rows.starts[source] < rows.starts[source + 1];
    loopWhileRunning(s, rows.stop, s.index(0), select(hasRows, columns, 0), chunk, [&](Expr begin) {
      const Expr end = min(begin + chunk, columns);
      pack(source, matrix, begin, end);
      rows.forEachTile(source, s.tallestTile(widest), [&](Expr row, int64_t height) {
        s.loop(begin, end, width, [&](Expr panel) {
          const auto multiply = [&](Expr first, int64_t vectors) {
            rows.multiply({s, {first, vectors}, height, width},
                          packing.weights + ((panel - begin) * channels - panel), row, height);
          };
          if (widest == 1)
            return multiply(panel, 1);
          s.when(
              panel + width <= end, [&] { multiply(panel, widest); },
              [&] { s.loop(panel, end, s.lanes, [&](Expr first) { multiply(first, 1); }); });
        });
      });
    });
  });
}

// No column is before its packed place, so going backwards overwrites none that has yet to move.
void buildUnpacking(Schedule &s) {
  const Packing packing(s);
  const Pointer site = s.pointerTo(s.i32);
  const Pointer result = s.pointerTo(s.element);
  const Expr count = *packing.count;
  const Expr zero = Expr::constant(s.builder, s.element, 0);
  s.loop(site[0], select(count < s.stride, site[1], 0), 1, [&](Expr at) {
    const Pointer row = result + at * s.stride;
    s.loop(count, alignUp(count, s.lanes), 1, [&](Expr spare) { (row + spare).store(zero); });
    s.loop(count, [&](Expr done) {
      const Expr place = count - 1 - done;
      const Expr entry = row[place];
      (row + place).store(zero);
      (row + packing.columns[place]).store(entry);
    });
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

} // namespace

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

int64_t packingBytes(const Machine &machine, kernel::ContractOp contract) {
  const int64_t leastChannels = 256 / bytesOf(contract.getGrid().element);
  constexpr int64_t kLargeMatrix = 1 << 15; // It gains even if all its channels are wanted.
  int64_t channels = 0;
  for (const net::TermAttr term : contract.getTerms().getAsRange<net::TermAttr>())
    channels = std::max(channels, term.isDiagonal() ? 0 : term.inputChannels());
  if (machine.isFreestanding || contract.getRows().empty() ||
      (contract.getWanted().empty() && channels * contract.getGrid().channels < kLargeMatrix) ||
      std::min(channels, contract.getGrid().channels) < leastChannels)
    return 0;
  const int64_t stride = machine.stride(contract.getGrid());
  const int64_t whole =
      channels * (stride * bytesOf(contract.getGrid().element) + Packing::kWidestPanelBytes);
  return Packing::listBytes(stride) +
         std::min(whole, std::max(Packing::kBytes, channels * Packing::kWidestPanelBytes));
}

LLVM::LLVMFuncOp columnListing(Code &code, Grid grid, size_t planes) {
  return shared(code, {grid, grid, false, grid.element, false}, "columns" + Twine(planes),
                [&](Schedule &s) { buildColumnListing(s, planes); });
}

LLVM::LLVMFuncOp packedProduct(Code &code, const Product &product) {
  return shared(code, product, "packed", buildPackedProduct);
}

LLVM::LLVMFuncOp unpacking(Code &code, Grid grid) {
  return shared(code, {grid, grid, false, grid.element, false}, "unpack", buildUnpacking);
}

} // namespace approx::cpu
