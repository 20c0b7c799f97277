#include "Tiles.h"

#include <llvm/Support/FormatVariadic.h>

using namespace mlir;

namespace approx::cpu {
namespace {

struct PlaneParameters {
  PlaneParameters(Schedule &s, const PlaneSums &spec)
      : edges(s.pointerTo(s.i32)), firstEdge(s.addParameter(s.i64)),
        edgesEnd(s.addParameter(s.i64)), matrices(s.pointerTo(s.product.stored)),
        totals(s.pointerTo(s.element)), queries(s.addParameter(s.i64)) {
    while (planes.size() < spec.absolute.size())
      planes.push_back(s.pointerTo(s.element));
  }

  Pointer edges;
  Expr firstEdge;
  Expr edgesEnd;
  Pointer matrices;
  Pointer totals;
  Expr queries;
  SmallVector<Pointer> planes;
};

void buildPlaneProduct(Schedule &s, const PlaneSums &spec) {
  const auto [edges, firstEdge, edgesEnd, matrices, totals, queries, planes] =
      PlaneParameters(s, spec);
  const int64_t sums = std::ssize(planes);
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

// The arithmetic takes longer than loading and storing the sums, so they stay in memory, and each
// matrix is read in order.
void buildCompensatedProduct(Schedule &s, const PlaneSums &spec) {
  const PlaneParameters in(s, spec);
  const int64_t sums = std::ssize(in.planes);
  if (!spec.addsToEarlier)
    s.loop(s.index(0), s.index(sums * s.stride), s.lanes,
           [&](Expr at) { (in.totals + at).store(zeros(s, s.element, s.lanes)); });
  const auto add = [&](int64_t pair, Expr at, Expr weights, DoubleWord factor) {
    const Pointer high = in.totals + (at + pair * s.stride);
    const Pointer low = high + s.stride;
    const DoubleWord product = s.machine.hasFusedMultiplyAdd()
                                   ? fusedTwoProduct(weights, factor.high)
                                   : twoProduct(weights, factor.high);
    const DoubleWord sum = twoSum(high.load(s.lanes), product.high);
    high.store(sum.high);
    low.store(multiplyAdd(weights, factor.low, low.load(s.lanes) + (product.low + sum.low)));
  };
  s.loop(in.firstEdge, in.edgesEnd, 2, [&](Expr edge) {
    const Expr source = in.edges[edge] * s.inputStride;
    const Pointer matrix = in.matrices + in.edges[edge + 1] * s.matrixSize();
    const auto addRow = [&](Pointer row, function_ref<DoubleWord(Expr)> factor, int64_t pair) {
      s.loop(s.index(0), s.index(s.stride), s.lanes,
             [&](Expr at) { add(pair, at, (row + at).load(s.lanes).to(s.element), factor(at)); });
    };
    for (int64_t pair = 0; pair < sums; pair += 2) {
      const Pointer high = in.planes[pair] + source;
      const Pointer low = in.planes[pair + 1] + source;
      if (s.product.isDiagonal) {
        addRow(
            matrix,
            [&](Expr at) {
              return DoubleWord{(high + at).load(s.lanes), (low + at).load(s.lanes)};
            },
            pair);
        continue;
      }
      s.loop(llvm::divideCeilSigned(s.product.input.channels, kWordBits), [&](Expr word) {
        const Expr live = s.nonZeroChannels({high}, word) &
                          realChannels(s.product.input.channels, kWordBits, word);
        forEachBit(s, live, [&](Expr bit) {
          const Expr channel = word * kWordBits + bit;
          const DoubleWord factor{broadcast(high[channel], s.lanes),
                                  broadcast(low[channel], s.lanes)};
          addRow(matrix + channel * s.stride, [&](Expr) { return factor; }, pair);
        });
      });
    }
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

LLVM::LLVMFuncOp planeProduct(Code &code, const Product &product, const PlaneSums &sums) {
  std::string variant = sums.compensated ? "pairs_" : "planes_";
  for (const bool absolute : sums.absolute)
    variant += absolute ? 'a' : 's';
  if (sums.batch > 1)
    variant += llvm::formatv("_{0}of{1}", sums.batch, product.input.sites);
  variant += nameOf(sums.order);
  return shared(code, product,
                variant + (sums.addsToEarlier ? "_adding" : "") +
                    (sums.streams ? "_streaming" : ""),
                [&](Schedule &schedule) {
                  (sums.compensated ? buildCompensatedProduct : buildPlaneProduct)(schedule, sums);
                });
}

} // namespace approx::cpu
