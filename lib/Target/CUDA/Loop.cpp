// `kernel.map` and `kernel.contract`. Rows are multiplied by blocks that each take a tile of them,
// and a body that treats every row alone runs there too. Any other body walks all of a site's rows
// in order, so it gets a thread for each neuron, in the function that multiplies the planes.
#include "Kernel.h"

using namespace mlir;

namespace approx::cuda {
namespace {

/// Threads across a tile of rows, as in `RowTile`. A tile of planes has at least as many.
constexpr int64_t kLeastAcross = 8;
/// The most lines in a tile of planes that serves extra queries.
constexpr int64_t kTallestTile = 64;

class LoopPrinter {
public:
  LoopPrinter(Kernel &k, kernel::Loop loop)
      : k(k), loop(loop), contract(dyn_cast<kernel::ContractOp>(loop.operation())),
        grid(loop.grid()), sums(loop.body().getNumArguments()),
        isListed(loop.rows() && kernel::hasListed(loop.rows())) {}

  LogicalResult run(bool hasBatches) {
    if (isListed && treatsRowsAlone())
      return printRows(/*withBody=*/true);
    if (isListed && failed(printRows(/*withBody=*/false)))
      return failure();
    if (failed(sums > 0 ? printPlanes(hasBatches) : printNeurons()))
      return failure();
    if (loop.emits()) {
      k.beginForQuery("group", kOneBlock);
      k.line("groupFresh(query, {0});", k.use(loop.rows()));
    }
    return success();
  }

private:
  bool treatsRowsAlone() const {
    return sums == 0 && loop.planes().empty() &&
           !kernel::holds<kernel::EmitOp, kernel::SetOp, kernel::WriteOp>(loop.operation()) &&
           llvm::all_of(loop.body().getOps<kernel::ScanOp>(),
                        [](kernel::ScanOp scan) { return scan.getInitial().empty(); });
  }

  /// How many channels a block takes, and how many such panels the grid has.
  std::pair<int64_t, int64_t> panels(int64_t narrowest) const {
    const int64_t width = std::clamp<int64_t>(llvm::PowerOf2Ceil(grid.channels), narrowest, kWarp);
    return {width, grid.sites * llvm::divideCeilSigned(grid.channels, width)};
  }

  /// Declares a term, and returns its name.
  std::string declareTerm(size_t index) {
    const auto term = cast<net::TermAttr>(contract.getTerms()[index]);
    const Type stored = grid.element.isF32() || term.isIndexed()
                            ? grid.element
                            : term.getMatrices().getElementType();
    const int64_t stride = term.isIndexed() ? grid.channels : k.stride(grid);
    const std::string edges = k.edges(term, grid.sites);
    const int64_t block = kernel::summingFor(contract) == kernel::Summing::ByBlock
                              ? kernel::kSumBlock
                              : term.inputChannels();
    k.line("const Term<{0}, {1}, {2}, {3}, {4}> term{5}{{{6}, {7}};", spell(stored),
           term.inputChannels(), stride, term.isDiagonal(), block, index, edges,
           term.isIndexed() ? text("Query(launch, 0).fixed<{0}>({1})", spell(stored),
                                   k.bind(TableEntry::Kind::Offset, contract.weightsOf(index)))
                            : k.weights(term.getMatrices(), stored, stride));
    return text("term{0}", index);
  }

  LogicalResult printRows(bool withBody) {
    const auto [width, blocks] = panels(kLeastAcross);
    k.beginForQuery("rows", {.blocks = blocks, .shares = true});
    const std::string result = k.use(loop.rows());
    SmallVector<std::string> products;
    for (auto [index, rows] : llvm::enumerate(contract ? contract.getRows() : ValueRange())) {
      const std::string input = k.use(rows);
      products.push_back(text("tile.add(query, {0}{1}, {2});", declareTerm(index),
                              contract.weightsOf(index) ? ".of(launch, query)" : "", input));
    }
    k.line("for (RowTile<decltype({0}), {1}> tile({0}); tile.rowsLeft() > 0; tile.advance()) {{",
           result, width / kLeastAcross);
    for (const std::string &product : products)
      k.line("{0}", product);
    k.line("tile.store();");
    if (withBody && kernel::holds<kernel::ScanOp>(loop.operation())) {
      k.line("const Span span = tile.deal();");
      k.line("const Neuron neuron = tile.neuron();");
      k.line("if (!neuron.exists()) continue;");
      if (failed(printBody(k, loop)))
        return failure();
    }
    k.line("}");
    return success();
  }

  LogicalResult printPlanes(bool hasBatches) {
    const auto [width, blocks] = panels(kLeastAcross);
    const int64_t down = kThreads / width;
    const int64_t turns = hasBatches ? std::clamp<int64_t>(kTallestTile / (down * sums), 1, 8) : 1;
    uint64_t absolute = 0;
    for (int64_t line = 0; line < sums * turns; ++line)
      absolute |= uint64_t{contract.getAbsolute()[line % sums]} << line;
    k.begin("", {.blocks = blocks, .queries = down * turns});
    k.line("PlaneTile<{0}, {1}, {2}, {3}, {4}, {5:x}> tile;", spell(grid.element), grid.channels,
           width, sums, turns, absolute);
    for (size_t index = 0; index < contract.getTerms().size(); ++index) {
      const std::string term = declareTerm(index);
      k.line("tile.{0}(launch, {1}, launch.table + {2});",
             contract.weightsOf(index)   ? "addIndexed"
             : contract.getCompensated() ? "addCompensated"
                                         : "add",
             term, k.table.size());
      for (const Value plane : contract.planesOf(index))
        k.bind(TableEntry::Kind::Offset, plane);
    }
    k.line("const Neuron neuron = tile.neuron();");
    k.line("#pragma unroll 1");
    k.line("for (int turn = 0; turn < {0}; ++turn, tile.endTurn()) {{", turns);
    k.line("const Query query(launch, tile.queryOf(turn));");
    k.line("if (!neuron.exists() || !query.runs()) continue;");
    const LogicalResult printed = printWholeBody();
    k.line("}");
    return printed;
  }

  LogicalResult printNeurons() {
    const auto [width, count] = panels(1);
    k.beginForQuery("", {.blocks = llvm::divideCeilSigned(count, kThreads / width)});
    k.line("const Neuron neuron = neuronOfThread<{0}, {1}, {2}>();", grid.sites, grid.channels,
           width);
    k.line("if (!neuron.exists()) return;");
    return printWholeBody();
  }

  LogicalResult printWholeBody() {
    if (kernel::holds<kernel::ScanOp>(loop.operation()))
      k.line("const Span span = {0}.listedAt(neuron.site);", k.use(loop.rows()));
    return printBody(k, loop);
  }

  Kernel &k;
  kernel::Loop loop;
  kernel::ContractOp contract;
  const Grid grid;
  const int64_t sums;
  const bool isListed;
};

} // namespace

LogicalResult printLoop(Kernel &k, kernel::Loop loop, bool hasBatches) {
  return LoopPrinter(k, loop).run(hasBatches);
}

} // namespace approx::cuda
