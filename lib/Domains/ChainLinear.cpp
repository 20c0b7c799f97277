// The affine rules of the chain domain.
#include "Chain.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::chain {
namespace {

struct Offset {
  Expr value;
  /// Its own error, and an allowance for underflow in the products.
  Expr radius;
};

/// With x within r of its chain, the computed product is within |W| (r + share * magnitude) of
/// the true one. The bracket is a plane of its own, so the bound costs one product with |W|.
Buffers withRoundingError(Builder &builder, const Buffers &input, double share) {
  const Buffers widened =
      kernel::map(builder, kernel::MapSpec::as(input.planes[0]), [&](Body &body) {
        const Neuron x = Neuron::of(body, input);
        return Exprs{x.radius + share * x.magnitude};
      });
  return {{input.planes[0], input.planes[1], widened.planes[0]}, input.rows};
}

Buffers affine(Builder &builder, Grid grid, ArrayAttr terms, ArrayRef<Buffers> inputs,
               function_ref<Offset(Body &)> offset) {
  kernel::ContractSpec spec{grid, terms, {}, {false, false, true}, kernel::leastDepth(terms)};
  const double rounding = sumError(spec.depth + 1);
  double slack = 0;
  for (auto [term, input] : llvm::zip(terms.getAsRange<net::TermAttr>(), inputs)) {
    spec.inputs.push_back(withRoundingError(builder, input, rounding + term.relativeError()));
    slack = std::max(slack, term.relativeError());
  }
  const bool hasRows = llvm::any_of(inputs, [](const Buffers &input) { return input.rows; });
  return kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    const Offset bias = offset(body);
    Neuron y{.value = sums[0] + bias.value, .slope = sums[1], .radius = {}, .magnitude = {}};
    y.radius = (sums[2] + (rounding * abs(bias.value) + bias.radius)) * (kInflate * (1 + slack));
    y.magnitude = abs(y.value) + abs(y.slope);
    if (hasRows)
      body.scan({&y.magnitude}, [&](Body::Row row) {
        y.magnitude = y.magnitude + abs(row.entry);
        return row.entry;
      });
    return y.planes();
  });
}

/// The same chain, with rows, none of which is fresh.
Buffers withListedRows(Builder &builder, const Buffers &input) {
  if (input.rows && !kernel::hasFresh(input.rows))
    return input;
  const Grid grid = kernel::gridOf(input.planes[0]);
  const Value rows = input.rows ? input.rows : kernel::noRows(builder, grid);
  return {input.planes, kernel::map(builder, {grid, rows}, [](Body &) { return Exprs(); }).rows};
}

/// Subtracts one neuron from every neuron of a grid.
net::TermAttr subtractFromAll(MLIRContext *context, Shape shape) {
  std::vector<net::Edge> edges(shape.sites);
  for (int32_t site = 0; site < shape.sites; ++site)
    edges[site] = {site, 0, 0};
  return net::makeTerm(std::move(edges), makeWeights(context, {1, 1, shape.channels},
                                                     std::vector<double>(shape.channels, -1)));
}

} // namespace

Buffers seed(Builder &builder, abstract::SegmentOp op) {
  const Grid grid = op.getType().getGrid();
  return kernel::map(builder, {grid}, [&](Body &body) {
    const Expr from = body.read(0, op.getOrder());
    const Expr to = body.read(grid.neurons(), op.getOrder());
    const Expr begin = body.read(op.getStretch());
    const Expr end = body.read(op.getStretch() + 1);
    const Expr value = from + begin * (to - from);
    const Expr slope = (end - begin) * (to - from);
    // Three roundings in the value or in the slope, which share [0, 1] between them, one in the
    // sum, and one for ends that were decimals.
    const Expr radius = (5 * kUnitRoundoff * kInflate) * (abs(from) + abs(to)) + kUnderflow;
    return Neuron{value, slope, radius, abs(value) + abs(slope)}.planes();
  });
}

Buffers linear(Builder &builder, abstract::LinearOp op, ArrayRef<Buffers> inputs) {
  return affine(builder, abstract::gridOf(op), op.getTerms(), inputs, [&](Body &body) {
    return Offset{body.lookup(op.getBiasAttr()), body.lookup(op.getBiasRadiusAttr()) + kUnderflow};
  });
}

Buffers margins(Builder &builder, abstract::MarginsOp op, const Buffers &input) {
  MLIRContext *context = builder.getContext();
  const Grid grid = op.getType().getGrid();
  const Grid single{{1, 1}, grid.element};
  const Buffers outputs = withListedRows(builder, input);
  SmallVector<Type> types(outputs.planes.size(), kernel::PlaneType::get(context, single, false));
  types.push_back(kernel::RowsType::get(context, single, false));
  auto pivot = kernel::PickOp::create(builder, types, outputs.all(), op.getPivot(), op.getOrder());
  const ArrayAttr terms = builder.getArrayAttr(
      {net::TermAttr::identity(context, grid), subtractFromAll(context, grid)});
  return affine(builder, grid, terms, {outputs, Buffers::of(pivot.getResults())}, [&](Body &body) {
    const Expr threshold = body.read(op.getThresholds(), op.getOrder());
    // Sums cannot underflow, so an output that is exactly 0 can be proved not to exceed 0. But
    // a tie between two outputs must stay undecided, and so must one with a decimal threshold.
    const Expr isExact = equals(threshold, 0) & (body.read(op.getPivot()) < 0);
    return Offset{-threshold, select(isExact, 0, kUnitRoundoff * abs(threshold) + kUnderflow)};
  });
}

} // namespace approx::chain
