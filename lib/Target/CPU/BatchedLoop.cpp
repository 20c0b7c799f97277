// `kernel.map` and `kernel.contract` in a batched program. A vector holds one neuron of all the
// batch's queries, so every lane works however few channels a layer has, and the queries take
// one branch together.
#include "BatchedProducts.h"
#include "VectorBody.h"
#include "Vectors.h"

#include <llvm/ADT/MapVector.h>

using namespace mlir;

namespace approx::cpu {
namespace {

/// What a kernel has added to each of the queries' tallies so far.
using Tallies = llvm::SmallMapVector<uint64_t, Variable, 1>;

Pointer ownTally(Kernel &k, uint64_t column) {
  return k.sums(k.f64) + static_cast<int64_t>(column) * k.batch;
}

class AcrossQueries final : public VectorBody {
public:
  AcrossQueries(Kernel &k, kernel::Loop loop, const Tallies &tallies, Expr site, Expr channel)
      : VectorBody(k, loop, k.batch), tallies(tallies), site(site), channel(channel),
        place((site * k.number(grid.channels) + channel) * lanes) {}

private:
  Pointer placeIn(Value plane) override { return k.plane(plane) + place; }
  Expr realLanes() override { return k.queries(); }
  Expr neuron() override { return site * k.number(k.machine.stride(grid)) + channel; }

  Expr lookUp(kernel::LookupOp op) override {
    const Pointer table = k.weights(op.getTable(), op.getType(), k.machine.stride(grid));
    const bool isShared = op.getTable().getShapedType().getDimSize(0) == 1;
    return broadcast(table[site * k.number(isShared ? 0 : k.machine.stride(grid)) + channel],
                     lanes);
  }

  Exprs copyOwn(Operation &op) override {
    if (auto total = dyn_cast<kernel::TotalOp>(op))
      return {ownTally(k, total.getColumn()).load(lanes)};
    auto tally = cast<kernel::TallyOp>(op);
    const Variable &sum = tallies.find(tally.getColumn())->second;
    sum.set(*sum + mapped(tally.getValue()).to(k.f64));
    return {};
  }

  Expr placeOf(Expr lane, const FieldBuffer &buffer, Pointer order) override {
    return order ? lane * buffer.stride + *order : lane * buffer.stride;
  }

  Expr gather(Pointer start, const FieldBuffer &buffer, Pointer order) override {
    const Pointer first = order ? start + *order : start;
    const Variable numbers = k.variable(broadcast(*first, lanes));
    k.when(differs(buffer.stride, 0), [&] {
      const Pointer each = spill(*numbers);
      k.loop(realLanes(), [&](Expr lane) { (each + lane).store(first[lane * buffer.stride]); });
      numbers.set(each.load(lanes));
    });
    return *numbers;
  }

  const Tallies &tallies;
  const Expr site;
  const Expr channel;
  const Expr place;
};

/// One plane times one term.
struct Factor {
  LLVM::LLVMFuncOp product;
  Pointer edges, matrices, sums, plane, lists;
};

/// Writes each site's number of channels that are not zero in every query, and then those channels.
void listLiveChannels(Kernel &k, Value plane, Pointer lists) {
  const Grid grid = kernel::gridOf(plane);
  const Expr channels = k.number(grid.channels);
  k.loop(k.number(grid.sites), [&](Expr site) {
    const Pointer list = lists + site * (channels + 1);
    const Variable count = k.variable(k.index(0));
    k.loop(channels, [&](Expr channel) {
      const Expr numbers = (k.plane(plane) + (site * channels + channel) * k.batch).load(k.batch);
      (list + (*count + 1)).store(channel);
      count.set(*count + differs(bitsOf(differs(numbers, 0)), 0).to(k.i64));
    });
    list.store(*count);
  });
}

SmallVector<Factor, 0> factorsOf(Kernel &k, kernel::ContractOp contract, Pointer sums) {
  const Grid grid = contract.getGrid();
  const Expr sumSize = k.number(grid.channels * k.batch);
  Pointer lists = (sums + sumSize * std::ssize(contract.getAbsolute())).as(k.i32);
  SmallVector<Factor, 0> factors;
  for (auto [index, term] : llvm::enumerate(contract.getTerms().getAsRange<net::TermAttr>()))
    for (auto [sum, plane] : llvm::enumerate(contract.planesOf(index))) {
      const Grid input = kernel::gridOf(plane);
      const Product product{input, grid, term.isDiagonal(), storedType(term, grid),
                            listsLiveChannels(term, plane)};
      factors.push_back(
          {batchedProduct(k.code, product,
                          {contract.getAbsolute()[sum], k.batch, index > 0,
                           kernel::summingFor(contract), term.isIndexed()}),
           k.constant(k.code.constants.edges(term, grid.sites), k.i32),
           term.isIndexed() ? k.plane(contract.weightsOf(index))
                            : k.weights(term.getMatrices(), product.stored, k.machine.stride(grid)),
           sums + sumSize * sum, k.plane(plane), lists});
      if (product.skipsZeros) {
        listLiveChannels(k, plane, lists);
        lists = lists + k.number(input.neurons() + input.sites);
      }
    }
  return factors;
}

} // namespace

void emitBatchedLoop(Kernel &k, kernel::Loop loop) {
  const Grid grid = loop.grid();
  const Expr channels = k.number(grid.channels);
  const Pointer sums = (k.sums(k.i8) + ownTallyBytes(k.batch)).as(grid.element);
  auto contract = dyn_cast<kernel::ContractOp>(loop.operation());
  const auto factors = contract ? factorsOf(k, contract, sums) : SmallVector<Factor, 0>();
  Tallies tallies;
  loop.body().walk([&](kernel::TallyOp op) {
    if (!tallies.contains(op.getColumn()))
      tallies.insert({op.getColumn(), k.variable(ownTally(k, op.getColumn()).load(k.batch))});
  });
  loopWhileRunning(k, k.stopFlag(), k.index(0), k.number(grid.sites), 1, [&](Expr site) {
    for (const Factor &factor : factors)
      k.call(factor.product, {factor.edges.address(), factor.edges[site], factor.edges[site + 1],
                              factor.matrices.address(), factor.sums.address(),
                              factor.plane.address(), factor.lists.address()});
    k.loop(channels, [&](Expr channel) {
      Exprs given;
      for (int64_t sum = 0; sum < loop.body().getNumArguments(); ++sum)
        given.push_back((sums + (channels * sum + channel) * k.batch).load(k.batch));
      AcrossQueries(k, loop, tallies, site, channel).run(given);
    });
  });
  for (const auto &[column, sum] : tallies)
    ownTally(k, column).store(*sum);
  k.failIfStopped();
}

} // namespace approx::cpu
