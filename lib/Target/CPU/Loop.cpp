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
    const Spreading spreading = spreadingOf(loop.operation());
    const Expr first = *k.field(Field::FirstSite);
    const Expr endOfPart = *k.field(Field::EndOfSites);
    Expr end =
        spreading == Spreading::None ? state.sites : select(endOfPart > 0, endOfPart, state.sites);
    if (spreading == Spreading::All)
      end = select(first < 0, 0, end);
    const auto unlessLeftOut = [&](Expr runs, function_ref<void()> work) {
      spreading == Spreading::Rows ? k.when(runs, work) : work();
    };
    const auto inOrder = [&](function_ref<void()> work) {
      unlessLeftOut(equals(endOfPart, 0), work);
    };
    // A map of planes is as quick as reading them.
    const Pointer stop = contract || rows.starts ? k.stopFlag() : Pointer();
    loopWhileRunning(k, stop, spreading == Spreading::None ? k.index(0) : max(first, 0), end, 1,
                     [&](Expr site) {
                       if (contract && !contract.getAbsolute().empty())
                         inOrder([&] { multiplyPlanes(site); });
                       if (rows.starts) {
                         state.firstRow = rows.starts[site];
                         state.endOfRows = rows.starts[site + 1];
                         k.when(state.firstRow < state.endOfRows, [&] {
                           unlessLeftOut(first >= 0, [&] { multiplyRows(site); });
                           if (onlyScans)
                             inOrder([&] { runScans(site); });
                         });
                       }
                       inOrder([&] {
                         if (rows.freshStarts)
                           (rows.freshStarts + site).store(*state.keyCount);
                         if (!onlyScans)
                           runBody(site, stopWithinSite());
                       });
                     });
    if (rows.freshStarts)
      inOrder([&] {
        (rows.freshStarts + state.sites).store(*state.keyCount);
        k.field(Field::KeyCount).store(*state.keyCount);
        k.when(*state.keyCount > state.keys.capacity, [&] { k.fail(APPROX_WORKSPACE_FULL); });
      });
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
    sums.compensated = contract.getCompensated();
    for (const Term &term : terms) {
      Product product = term.product;
      // Few channels are zero in all the queries of a batch, so it takes many to repay the test.
      product.skipsZeros = !product.isDiagonal && llvm::all_of(term.planes, kernel::isSparse) &&
                           product.input.channels >= (k.batch == 1 ? 8 : 48);
      sums.streams =
          term.attribute.getMatrices().getNumElements() * bytesOf(product.stored) > kBytesInCache;
      const Pointer edges = edgesOf(term);
      // Where each query has matrices of its own, or gains nothing by sharing them, they go in
      // turn.
      const bool goesAlone = (term.attribute.isIndexed() || sums.compensated) && k.batch > 1;
      sums.batch = goesAlone ? 1 : k.batch;
      const auto multiply = [&](Expr query, Expr count) {
        const auto own = [&](Pointer first, int64_t size) {
          return (goesAlone ? first + query * k.number(size) : first).address();
        };
        const Grid matrices = kernel::gridOfMatrices(term.attribute, grid.element);
        Exprs arguments{
            edges.address(),
            edges[site],
            edges[site + 1],
            own(term.matrices, term.attribute.isIndexed() ? matrices.sites * stride : 0),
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
    const auto addListed = [&](bool ofDiagonals, Pointer scratch) {
      for (const Term &term : terms)
        if (term.rows.starts && term.product.isDiagonal == ofDiagonals)
          multiplyListed(term, site, scratch);
    };
    const auto addPacked = [&] {
      const Pointer scratch =
          k.sums(k.i8) + k.number(8 * std::ssize(contract.getAbsolute()) * stride);
      Exprs arguments{scratch.address()};
      for (const Value plane : contract.getWanted())
        arguments.push_back((k.plane(plane) + site * state.stride).address());
      k.call(columnListing(k.code, grid, contract.getWanted().size()), arguments);
      addListed(false, scratch);
      k.call(unpacking(k.code, grid),
             {scratch.address(), (rows.starts + site).address(), rows.entries.address()});
    };
    if (contract && packingBytes(k.machine, contract) > 0)
      k.when(state.endOfRows - state.firstRow >= leastRowsToPack(), addPacked,
             [&] { addListed(false, {}); });
    else
      addListed(false, {});
    addListed(true, {});
    for (const Term &term : terms)
      if (const Pointer edges = edgesOf(term); term.rows.freshStarts)
        call(freshProduct(k.code, term.product),
             {edges, edges + site, term.matrices, term.rows.freshStarts, state.keys.channel,
              state.keys.entry, rows.entries, state.keys.position});
  }

  /// A weight is copied in the time of one vector's multiply-adds with several rows. If all are
  /// wanted, only the cache gains by that.
  int64_t leastRowsToPack() {
    return (contract.getWanted().empty() ? 2048 : 256) / bytesOf(grid.element);
  }

  /// Packed, if there is a `scratch`.
  void multiplyListed(const Term &term, Expr site, Pointer scratch) {
    const Pointer edges = edgesOf(term);
    const Rows &input = term.rows;
    Product product = term.product;
    product.skipsZeros = input.masks && !product.isDiagonal;
    SmallVector<Pointer> arguments{edges,
                                   edges + site,
                                   term.matrices,
                                   input.starts,
                                   input.identities,
                                   input.entries,
                                   input.masks ? input.masks : input.entries,
                                   rows.entries,
                                   state.keys.position};
    if (scratch)
      arguments.push_back(scratch);
    call((scratch ? packedProduct : listedProduct)(k.code, product), arguments);
  }

  Pointer edgesOf(const Term &term) {
    return k.constant(k.code.constants.edges(term.attribute, grid.sites), k.i32);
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
