// `kernel.map` and `kernel.contract`. Rows are multiplied by blocks that each take a tile of them,
// and a body that treats every row alone runs there too. Any other body walks all of a site's rows
// in order, so it gets a thread for each neuron, in the function that multiplies the planes.
#include "Kernel.h"
#include "Tiles.h"

using namespace mlir;

namespace approx::cuda {
namespace {

/// One block can make a contraction's rows, or its planes, if each takes so few multiply-adds.
constexpr int64_t kLightWork = 8192;

class LoopPrinter {
public:
  LoopPrinter(Kernel &k, kernel::Loop loop, Value listsFrom)
      : k(k), loop(loop), contract(dyn_cast<kernel::ContractOp>(loop.operation())),
        listsFrom(listsFrom), grid(loop.grid()), sums(loop.body().getNumArguments()),
        isListed(loop.rows() && kernel::hasListed(loop.rows())),
        work(contract ? kernel::multiplyAdds(contract.getTerms()) : 0) {}

  LogicalResult run(bool hasBatches) {
    if (isListed && treatsRowsAlone())
      return printRows(/*withBody=*/true);
    if (isListed && failed(printRows(/*withBody=*/false)))
      return failure();
    const bool sharesWeights = sums > 0 && contract.getWeights().empty() &&
                               !contract.getCompensated() && (hasBatches || work > kLightWork);
    if (failed(sharesWeights ? printPlaneTile(hasBatches) : printNeurons()))
      return failure();
    if (loop.emits()) {
      k.begin("group", kOneBlock);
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

  bool fills(int64_t columns) const { return grid.channels % (kAcross * columns) == 0; }

  int64_t panelsOf(int64_t width) const {
    return grid.sites * llvm::divideCeilSigned(grid.channels, width);
  }

  uint64_t absoluteLines(int64_t queries) {
    uint64_t lines = 0;
    for (int64_t line = 0; line < sums * queries; ++line)
      lines |= uint64_t{contract.getAbsolute()[line % sums]} << line;
    return lines;
  }

  /// Declares a term, and returns its name.
  std::string declareTerm(size_t index, bool isSparse = false) {
    const auto term = cast<net::TermAttr>(contract.getTerms()[index]);
    const Type stored = grid.element.isF32() || term.isIndexed()
                            ? grid.element
                            : term.getMatrices().getElementType();
    const int64_t stride = term.isIndexed() ? grid.channels : k.stride(grid);
    const std::string edges = k.edges(term, grid.sites);
    const std::string matrices = term.isIndexed() ? k.use(contract.weightsOf(index))
                                                  : k.weights(term.getMatrices(), stored, stride);
    const std::string inputs = k.number(term.inputChannels());
    k.line("const Term<{0}, {1}, {2}, {3}> term{4}{{{5}, {6}, {7}, {8}};", spell(stored),
           term.isDiagonal(), kernel::summingFor(contract) == kernel::Summing::ByBlock, isSparse,
           index, edges, matrices, inputs, k.number(stride));
    return text("term{0}", index);
  }

  /// `call` takes a term and its planes.
  void addPlanes(StringRef call) {
    for (size_t index = 0; index < contract.getTerms().size(); ++index) {
      const std::string term = declareTerm(index);
      k.line("sums.{0}{1}, step.table + {2});", call, term, k.table.size());
      for (const Value plane : contract.planesOf(index))
        k.bind(TableEntry::Kind::Offset, plane);
    }
  }

  /// Declares the block's `list`.
  void declareList(StringRef result, int64_t panels) {
    k.line("const u32 panels = {0};", k.number(panels));
    if (!listsFrom)
      return k.line("const Span list = {0}.listedAt(block.x / panels);", result);
    const std::string source = k.use(listsFrom);
    k.line("const Span list = copied({0}, {1}).listWithin(query, {2}, block.x / panels, "
           "block.x % panels == 0 && block.y == 0);",
           source, result, k.liveSlots(loop.rows()));
  }

  LogicalResult printRows(bool withBody) {
    const int64_t columns = columnsOfTile(grid, kLines, /*isAlone=*/false);
    const int64_t blocks = panelsOf(kAcross * columns);
    // A wide layer whose rows are only copied has many, but one that is fed by few channels seldom.
    const bool isHeavy = work > kLightWork || (blocks > 2 && work <= 2 * grid.neurons());
    k.begin("rows", {.blocks = blocks, .shares = true, .isHeavy = isHeavy});
    const std::string result = listsFrom ? k.useUnplaced(loop.rows()) : k.use(loop.rows());
    declareList(result, blocks / grid.sites);
    SmallVector<std::string> products;
    for (auto [index, rows] : llvm::enumerate(contract ? contract.getRows() : ValueRange())) {
      const std::string input = k.use(rows);
      products.push_back(
          text("tile.add(query, {0}, {1});", declareTerm(index, kernel::isSparse(rows)), input));
    }
    k.line(
        "ROLLED_FOR (RowTile<decltype({0}), {1}, {2}> tile({0}, list, block); tile.rowsLeft() > 0; "
        "tile.advance()) {{",
        result, columns, fills(columns));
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

  LogicalResult printPlaneTile(bool hasBatches) {
    const int64_t queries = hasBatches ? kLines / sums : 1;
    const int64_t columns = columnsOfTile(grid, sums * queries, /*isAlone=*/!hasBatches);
    k.begin("", {.blocks = panelsOf(kAcross * columns), .queries = kThreads / kAcross * queries},
            Serves::Tile);
    k.line("PlaneTile<{0}, {1}, {2}, {3}, {4}, {5:x}> sums(block, {6});", spell(grid.element),
           columns, fills(columns), sums, queries, absoluteLines(queries), k.number(grid.channels));
    addPlanes("add(launch, ");
    k.line("ROLLED_FOR (int turn = 0; turn < {0}; ++turn, sums.endTurn()) {{", columns * queries);
    k.line("const Query query(launch, sums.queryIn(turn));");
    k.line("const Neuron neuron = sums.neuronIn(turn);");
    k.line("if (!neuron.exists() || !query.runs()) continue;");
    const LogicalResult printed = printWholeBody();
    k.line("}");
    return printed;
  }

  LogicalResult printNeurons() {
    const int64_t width = std::min<int64_t>(llvm::PowerOf2Ceil(grid.channels), kWarp);
    const int64_t blocks = llvm::divideCeilSigned(panelsOf(width), kThreads / width);
    const bool scans = kernel::holds<kernel::ScanOp>(loop.operation());
    k.begin("", {.blocks = blocks,
                 .isHeavy = blocks > 1 && (scans || (sums > 0 && work > kLightWork))});
    k.line("const Neuron neuron = neuronOfThread<{0}>(block, {1});", width, k.shape(grid));
    k.line("if (!neuron.exists()) return;");
    if (sums > 0) {
      k.line("NeuronSums<{0}, {1}, {2:x}> sums{{query, neuron};", spell(grid.element), sums,
             absoluteLines(1));
      addPlanes(contract.getCompensated() ? "addCompensated(" : "add(");
    }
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
  Value listsFrom;
  const Grid grid;
  const int64_t sums;
  const bool isListed;
  const int64_t work;
};

} // namespace

LogicalResult printLoop(Kernel &k, kernel::Loop loop, bool hasBatches, Value listsFrom) {
  return LoopPrinter(k, loop, listsFrom).run(hasBatches);
}

} // namespace approx::cuda
