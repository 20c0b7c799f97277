#include "approx/Dialect/Net/Partials.h"

#include "approx/Support/Table.h"

#include <map>

using namespace mlir;

namespace approx::net {
namespace {

/// Output `n` reads the neurons in row `n` of `reads`, each with the entry of `weights` in the same
/// place. The other entries of the matrices are `zero`.
template <typename Number>
TermAttr termFrom(MLIRContext *context, ArrayRef<int32_t> reads, ArrayRef<Number> weights,
                  Number zero, Shape input, Shape output) {
  const int64_t run = std::ssize(reads) / output.neurons();
  bool isDiagonal = input.channels == output.channels;
  for (const auto [at, read] : llvm::enumerate(reads))
    isDiagonal &=
        read < 0 || read % input.channels == static_cast<int64_t>(at) / run % output.channels;
  const int64_t rows = isDiagonal ? 1 : input.channels;

  std::vector<Edge> edges;
  std::map<std::vector<Number>, int32_t> numbered;
  std::vector<Number> matrices;
  const auto addEdge = [&](int32_t to, int32_t from, const std::vector<Number> &matrix) {
    const auto [entry, isNew] = numbered.try_emplace(matrix, numbered.size());
    if (isNew)
      llvm::append_range(matrices, matrix);
    edges.push_back({to, from, entry->second});
  };
  for (int32_t site = 0; site < output.sites; ++site) {
    std::map<int32_t, std::vector<Number>> bySource;
    for (int64_t at = site * output.channels * run; at < (site + 1) * output.channels * run; ++at)
      if (reads[at] >= 0)
        bySource.try_emplace(reads[at] / input.channels, rows * output.channels, zero)
            .first->second[reads[at] % rows * output.channels + at / run % output.channels] =
            weights[at];
    for (const auto &[source, matrix] : bySource)
      addEdge(site, source, matrix);
  }
  if (edges.empty())
    addEdge(0, 0, std::vector(rows * output.channels, zero));
  SmallVector<int64_t> sizes{std::ssize(numbered), output.channels};
  if (!isDiagonal)
    sizes.insert(sizes.begin() + 1, rows);
  if constexpr (std::is_integral_v<Number>)
    return makeTerm(std::move(edges), makeTable(context, sizes, matrices));
  else
    return makeTerm(std::move(edges), makeWeights(context, sizes, matrices));
}

/// `reads` and `weights` tell it from the other terms between these two values.
TermAttr remembered(Attribute reads, Attribute weights, Value input, Value output,
                    function_ref<TermAttr()> make) {
  NetDialect::Memo &memo = *input.getContext()->getLoadedDialect<NetDialect>()->memo;
  const std::scoped_lock lock(memo.mutex);
  TermAttr &term = memo.partials[{reads, weights, input.getType(), output.getType()}];
  if (!term)
    term = make();
  return term;
}

/// Each output is `weight` times the one neuron that it reads.
TermAttr selectionOf(ArrayRef<int32_t> reads, double weight, Value input, Value output) {
  if (weight == 1 && shapeOf(input) == shapeOf(output) &&
      llvm::equal(reads, llvm::seq(std::ssize(reads))))
    return TermAttr::identity(input.getContext(), shapeOf(input));
  return termFrom<double>(input.getContext(), reads, std::vector(reads.size(), weight), 0,
                          shapeOf(input), shapeOf(output));
}

} // namespace

ArrayAttr termsOf(Operation *layer) {
  if (auto linear = dyn_cast<LinearOp>(layer))
    return linear.getTerms();
  MLIRContext *context = layer->getContext();
  const Value result = layer->getResult(0);
  if (auto op = dyn_cast<LogSoftmaxOp>(layer))
    return ArrayAttr::get(
        context, {TermAttr::identity(context, shapeOf(result)),
                  remembered(nullptr, op.getGroups(), op.getTotals(), result, [&] {
                    return selectionOf(groupOfEach(op.getGroups()), -1, op.getTotals(), result);
                  })});
  if (isa<DifferenceOp>(layer)) {
    const TermAttr each = remembered(nullptr, nullptr, result, result, [&] {
      const Shape shape = shapeOf(result);
      const auto neurons = llvm::to_vector(llvm::seq(static_cast<int32_t>(shape.neurons())));
      return termFrom<int32_t>(context, neurons, neurons, -1, shape, shape);
    });
    return ArrayAttr::get(context, SmallVector<Attribute>(layer->getNumOperands(), each));
  }
  SmallVector<Attribute> terms;
  const MutableArrayRef<OpOperand> uses = layer->getOpOperands();
  for (auto [use, other] : llvm::zip(uses, llvm::reverse(uses)))
    terms.push_back(remembered(tableOf(use), tableOf(other), use.get(), result, [&] {
      return termFrom<int32_t>(context, Table(tableOf(use)).toVector<int32_t>(),
                               Table(tableOf(other)).toVector<int32_t>(), -1, shapeOf(use.get()),
                               shapeOf(result));
    }));
  return ArrayAttr::get(context, terms);
}

bool isElementwiseProduct(Operation *layer) {
  auto product = dyn_cast<ProductOp>(layer);
  return product && product.getLeft().getShapedType().getDimSize(1) == 1;
}

TermAttr factorsFrom(OpOperand &use) {
  const Value result = use.getOwner()->getResult(0);
  return remembered(tableOf(use), nullptr, use.get(), result, [&] {
    return selectionOf(Table(tableOf(use)).toVector<int32_t>(), 1, use.get(), result);
  });
}

ElementsAttr tableOf(OpOperand &use) {
  if (auto product = dyn_cast<ProductOp>(use.getOwner()))
    return use.getOperandNumber() == 0 ? product.getLeft() : product.getRight();
  return cast<LogSumExpOp>(use.getOwner()).getGroups();
}

std::array<ElementsAttr, 2> pairsOf(TermAttr term, Shape input, Shape output) {
  const Table matrices(term.getMatrices());
  const int64_t rows = term.isDiagonal() ? 1 : input.channels;
  std::vector<std::vector<std::array<int32_t, 2>>> pairs(output.neurons());
  size_t run = 1;
  for (const Edge &edge : term.edgeList())
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < output.channels; ++column)
        if (const double weight = matrices.at(edge.matrix, row, column); weight >= 0) {
          auto &list = pairs[edge.output * output.channels + column];
          const int64_t read = edge.input * input.channels + (term.isDiagonal() ? column : row);
          list.push_back({static_cast<int32_t>(read), static_cast<int32_t>(weight)});
          run = std::max(run, list.size());
        }
  std::array<ElementsAttr, 2> tables;
  for (auto [side, table] : llvm::enumerate(tables)) {
    std::vector<int32_t> entries;
    for (const auto &list : pairs)
      for (size_t at = 0; at < run; ++at)
        entries.push_back(at < list.size() ? list[at][side] : -1);
    table = makeTable(term.getContext(), {output.neurons(), static_cast<int64_t>(run)}, entries);
  }
  return tables;
}

std::vector<int32_t> groupOfEach(ElementsAttr groups) {
  const auto members = Table(groups).toVector<int32_t>();
  std::vector<int32_t> rows(members.size() - llvm::count(members, -1));
  for (const auto [at, member] : llvm::enumerate(members))
    if (member >= 0)
      rows[member] = static_cast<int32_t>(at / groups.getShapedType().getDimSize(1));
  return rows;
}

} // namespace approx::net
