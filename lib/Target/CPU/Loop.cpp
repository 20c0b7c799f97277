// `kernel.map` and `kernel.contract`: site by site, the products and then, while they are in
// cache, the body on each vector of channels.
//
// Rows are multiplied edge by edge: the input site's rows, times the edge's matrix, are added to
// their places in the output site. So no product is spent on a row that an edge does not carry.
#include "Body.h"
#include "Products.h"
#include "Vectors.h"

#include "approx/module.h"

using namespace mlir;

namespace approx::cpu {
namespace {

/// About as many bytes of weights as stay in the second-level cache.
constexpr int64_t kBytesInCache = int64_t{1} << 20;

struct Term {
  net::TermAttr attribute;
  Product product;
  Pointer matrices;
  ValueRange planes;
  Rows rows;
};

class Sites {
public:
  Sites(Kernel &k, kernel::Loop loop)
      : k(k), loop(loop), contract(dyn_cast<kernel::ContractOp>(loop.operation())),
        grid(loop.grid()), lanes(k.machine.lanes(grid)), stride(k.machine.stride(grid)),
        state{k.number(grid.sites),
              k.number(grid.channels),
              k.number(stride),
              k.keys(),
              k.variable(*k.field(Field::KeyCount)),
              loop.rows() ? k.rows(loop.rows()) : Rows(),
              DenseMap<Value, Rows>()},
        rows(state.rows) {
    loop.operation()->walk([&](Operation *op) {
      if (isa<kernel::PeekOp, kernel::PokeOp>(op))
        state.others[op->getOperand(0)] = k.rows(op->getOperand(0));
    });
    if (contract)
      for (auto [index, attribute] :
           llvm::enumerate(contract.getTerms().getAsRange<net::TermAttr>()))
        terms.push_back(describe(attribute, index));
  }

  void emit() {
    const bool onlyScans =
        rows.starts && loop.planes().empty() &&
        !kernel::holds<kernel::EmitOp, kernel::SetOp, kernel::WriteOp>(loop.operation());
    // A map of planes is as quick as reading them.
    const Pointer stop = contract || rows.starts ? k.stopFlag() : Pointer();
    loopWhileRunning(k, stop, k.index(0), state.sites, 1, [&](Expr site) {
      if (contract && !contract.getAbsolute().empty())
        multiplyPlanes(site);
      if (rows.starts) {
        state.firstRow = rows.starts[site];
        state.endOfRows = rows.starts[site + 1];
        k.when(state.firstRow < state.endOfRows, [&] {
          multiplyRows(site);
          if (onlyScans)
            runScans(site);
        });
      }
      if (rows.freshStarts)
        (rows.freshStarts + site).store(*state.keyCount);
      if (!onlyScans)
        runBody(site, stopWithinSite());
    });
    if (rows.freshStarts) {
      (rows.freshStarts + state.sites).store(*state.keyCount);
      k.field(Field::KeyCount).store(*state.keyCount);
      k.when(*state.keyCount > state.keys.capacity, [&] { k.fail(APPROX_WORKSPACE_FULL); });
    }
    if (stop)
      k.failIfStopped();
  }

private:
  Term describe(net::TermAttr attribute, size_t index) {
    const ValueRange planes = contract.planesOf(index);
    const Value source = contract.getRows().empty() ? Value() : contract.getRows()[index];
    const Type stored = storedType(attribute, grid);
    return {
        attribute,
        {kernel::gridOf(source ? source : planes[0]), grid, attribute.isDiagonal(), stored, false},
        attribute.isIndexed() ? k.plane(contract.weightsOf(index))
                              : k.weights(attribute.getMatrices(), stored, stride),
        planes,
        source ? k.rows(source) : Rows()};
  }

  /// Null unless the work on a site is polled too. A stop may then leave its rows unwritten.
  Pointer stopWithinSite() const {
    return rows.starts && hasLongRows(k.machine, grid) ? k.stopFlag() : Pointer();
  }

  void runBody(Expr site, Pointer stop) {
    k.loop(k.queries(), [&](Expr query) {
      loopWhileRunning(k, stop, k.index(0), state.stride, lanes,
                       [&](Expr channel) { emitBody(k, loop, state, site, query, channel); });
    });
  }

  /// A scan takes one vector from each row. Where rows are long, the processor prefetches that only
  /// for a few rows at a time, so scans that carry no state go in blocks.
  void runScans(Expr site) {
    constexpr int64_t kRowsPerBlock = 16;
    bool carriesState = false;
    loop.operation()->walk([&](kernel::ScanOp scan) { carriesState |= scan.getNumResults() > 0; });
    if (carriesState || !hasLongRows(k.machine, grid))
      return runBody(site, stopWithinSite());
    const Expr end = state.endOfRows;
    loopWhileRunning(k, stopWithinSite(), state.firstRow, end, kRowsPerBlock, [&](Expr first) {
      state.firstRow = first;
      state.endOfRows = min(first + kRowsPerBlock, end);
      runBody(site, Pointer());
    });
  }

  void multiplyPlanes(Expr site) {
    PlaneSums sums{contract.getAbsolute(), k.batch, false, kernel::summingFor(contract)};
    for (const Term &term : terms) {
      Product product = term.product;
      // Few channels are zero in all the queries of a batch, so it takes many to repay the test.
      product.skipsZeros = !product.isDiagonal && llvm::all_of(term.planes, kernel::isSparse) &&
                           product.input.channels >= (k.batch == 1 ? 8 : 48);
      sums.streams =
          term.attribute.getMatrices().getNumElements() * bytesOf(product.stored) > kBytesInCache;
      const Pointer edges = k.constant(k.code.constants.edges(term.attribute, grid.sites), k.i32);
      // Where each query has matrices of its own, they go one at a time.
      const bool goesAlone = term.attribute.isIndexed() && k.batch > 1;
      sums.batch = goesAlone ? 1 : k.batch;
      const auto multiply = [&](Expr query, Expr count) {
        const auto own = [&](Pointer first, int64_t size) {
          return (goesAlone ? first + query * k.number(size) : first).address();
        };
        const Grid matrices = kernel::gridOfMatrices(term.attribute, grid.element);
        Exprs arguments{edges.address(),
                        edges[site],
                        edges[site + 1],
                        own(term.matrices, matrices.sites * stride),
                        own(k.sums(grid.element), std::ssize(sums.absolute) * stride),
                        count};
        for (const Value plane : term.planes)
          arguments.push_back(
              own(k.plane(plane), product.input.sites * k.machine.stride(product.input)));
        k.call(planeProduct(k.code, product, sums), arguments);
      };
      if (goesAlone)
        k.loop(k.queries(), [&](Expr query) { multiply(query, k.index(1)); });
      else
        multiply({}, k.queries());
      sums.addsToEarlier = true;
    }
  }

  void multiplyRows(Expr site) {
    const KeyTable &keys = state.keys;
    if (contract && contract.getLists().getDefiningOp<kernel::RelistOp>())
      sendAllToSpareRow(site);
    call(rowClearing(k.code, grid),
         {rows.starts + site, rows.identities, rows.entries, keys.position});
    // A stop may have left positions unset.
    if (const Pointer stop = stopWithinSite())
      k.when(isRunning(stop), [&] { addProducts(site); });
    else
      addProducts(site);
  }

  void addProducts(Expr site) {
    const KeyTable &keys = state.keys;
    for (const Term &term : terms) {
      const Pointer edges = k.constant(k.code.constants.edges(term.attribute, grid.sites), k.i32);
      const Rows &input = term.rows;
      Product product = term.product;
      if (input.freshStarts)
        call(freshProduct(k.code, product),
             {edges, edges + site, term.matrices, input.freshStarts, keys.channel, keys.entry,
              rows.entries, keys.position});
      product.skipsZeros = input.masks && !product.isDiagonal;
      if (input.starts)
        call(listedProduct(k.code, product),
             {edges, edges + site, term.matrices, input.starts, input.identities, input.entries,
              input.masks ? input.masks : input.entries, rows.entries, keys.position});
    }
  }

  void call(LLVM::LLVMFuncOp function, ArrayRef<Pointer> arguments) {
    Exprs addresses{k.stopFlag().address()};
    for (const Pointer pointer : arguments)
      addresses.push_back(pointer.address());
    k.call(function, addresses);
  }

  void sendAllToSpareRow(Expr site) {
    const Expr spare = rows.starts[state.sites];
    for (const Term &term : terms)
      k.forEachEdge(term.attribute, grid.sites, site, [&](Expr source, Expr) {
        forEachRow(k, term.rows, source,
                   [&](Expr row) { (state.keys.position + row).store(spare); });
      });
  }

  Kernel &k;
  kernel::Loop loop;
  kernel::ContractOp contract;
  const Grid grid;
  const int64_t lanes;
  const int64_t stride;
  RowState state;
  const Rows &rows;
  std::vector<Term> terms;
};

} // namespace

void emitLoop(Kernel &k, kernel::Loop loop) { Sites(k, loop).emit(); }

} // namespace approx::cpu
