// The affine rules of the chain domain.
#include "Bounds.h"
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

/// With x within r of its chain, the computed product is within
/// |W| ((1 + slack) r + (rounding + slack) magnitude) of the true one. The bracket is a plane of
/// its own, so the bound costs one product with |W|.
Buffers withRoundingError(Builder &builder, const Buffers &input, double rounding, double slack) {
  const std::optional<double> limit = net::limitAround(builder.getBlock()->getParentOp());
  const Buffers widened =
      kernel::map(builder, kernel::MapSpec::as(input.planes[0]), [&](Body &body) {
        const Neuron x = Neuron::of(body, input);
        const Expr size = x.magnitude();
        return Exprs{unlessBeyond(limit, x.radius + size,
                                  scaled(1 + slack, x.radius) + (rounding + slack) * size)};
      });
  return {{input.planes[0], input.planes[1], widened.planes[0]}, input.rows};
}

Buffers affine(Builder &builder, Grid grid, ArrayAttr terms, ArrayRef<Buffers> inputs,
               function_ref<Offset(Body &)> offset, ArrayRef<Value> weights = {},
               ArrayRef<Value> wanted = {}) {
  kernel::ContractSpec spec{
      grid, terms, {}, {false, false, true}, depthFor(kernel::Summing::ByEdge, terms)};
  spec.weights.assign(weights);
  spec.wanted.assign(wanted);
  const double rounding = sumError(spec.depth + 1);
  for (auto [term, input] : llvm::zip(terms.getAsRange<net::TermAttr>(), inputs))
    spec.inputs.push_back(withRoundingError(builder, input, rounding, term.relativeError()));
  return kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    const Offset bias = offset(body);
    const Expr radius = (sums[2] + (rounding * abs(bias.value) + bias.radius)) * kInflate;
    return Neuron{sums[0] + bias.value, sums[1], radius, sumOfBends(body, anyHasRows(inputs))}
        .planes();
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

/// Makes `count` copies of a value, each with sites of its own.
net::TermAttr copiesOf(MLIRContext *context, Shape shape, int64_t count) {
  std::vector<net::Edge> edges(count * shape.sites);
  for (int32_t site = 0; site < std::ssize(edges); ++site)
    edges[site] = {site, static_cast<int32_t>(site % shape.sites), 0};
  return net::makeTerm(std::move(edges), net::TermAttr::identity(context, shape).getMatrices());
}

/// Multiplies each neuron by its weight among the arguments.
Buffers weighted(Builder &builder, const Buffers &input, ElementsAttr order) {
  return kernel::map(builder, {kernel::gridOf(input.planes[0]), input.rows}, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    const Expr weight = body.read("weights", order);
    const Expr error = body.read("weight_errors", order);
    if (input.rows)
      body.scan({}, [&](Body::Row row) { return weight * row.entry; });
    const Expr size = x.magnitude() + x.radius;
    const Expr magnitude = abs(weight) * x.magnitude();
    const Expr radius =
        abs(weight) * x.radius + error * size + kUnitRoundoff * magnitude + kUnderflow;
    // What is exactly zero stays so, and can be proved not to exceed 0.
    const Expr isZero = equals(size, 0) | (equals(abs(weight) + error, 0) & (size < kInfinity));
    return Neuron{weight * x.value, weight * x.slope, select(isZero, 0, radius * kInflate),
                  abs(weight) * x.bends * kInflate}
        .planes();
  });
}

} // namespace

net::TermAttr sumsOf(MLIRContext *context, Shape shape, int64_t count) {
  std::vector<net::Edge> edges(count * shape.sites);
  for (int32_t site = 0; site < std::ssize(edges); ++site)
    edges[site] = {static_cast<int32_t>(site / shape.sites), site, 0};
  return net::makeTerm(std::move(edges), makeWeights(context, {1, shape.channels, 1},
                                                     std::vector<double>(shape.channels, 1)));
}

Expr spreadOf(const Body &body, abstract::SegmentOp op) {
  if (kernel::findField(op, kernel::kArguments, "spread").size == 0)
    return body.constant(0);
  const Expr spread = body.read("spread"); // It is NaN unless the caller gives a row.
  return select(spread > 0, spread * kInflate, 0);
}

Buffers seed(Builder &builder, abstract::SegmentOp op) {
  if (op.getPrecise())
    return preciseSeed(builder, op);
  const Grid grid = op.getType().getGrid();
  return kernel::map(builder, {grid}, [&](Body &body) {
    const Expr from = body.read("from", op.getOrder());
    const Expr to = body.read("to", op.getOrder());
    const Expr begin = body.read("begin");
    const Expr end = body.read("end");
    const Expr value = from + begin * (to - from);
    const Expr slope = (end - begin) * (to - from);
    // Three roundings in the value or in the slope, which share [0, 1] between them, one in the
    // sum, and one for ends that were decimals.
    const Expr radius =
        (5 * kUnitRoundoff * kInflate) * (abs(from) + abs(to)) + spreadOf(body, op) + kUnderflow;
    return Neuron{value, slope, radius, body.constant(0)}.planes();
  });
}

Buffers linear(Builder &builder, abstract::LinearOp op, ArrayRef<Buffers> inputs) {
  const Grid grid = abstract::gridOf(op);
  const auto offset = [&](Body &body) {
    const Centred addend = addendOf(body, op, inputs);
    return Offset{addend.centre, addend.radius + kUnderflow};
  };
  const auto image = [&](ArrayRef<Value> wanted) {
    return op.getPrecise() ? preciseLinear(builder, op, inputs, wanted)
                           : affine(builder, grid, op.getTerms(), inputs, offset,
                                    weightsOf(op, inputs), wanted);
  };
  if (!op.getRectified())
    return image({});
  const Buffers live = kernel::map(builder, {grid}, [&](Body &body) {
    return Exprs{select(boundsIn(body, inputs.back()).upper <= 0, 0, body.constant(1))};
  });
  const Buffers chain = image(live.planes);
  return kernel::map(builder, {grid, chain.rows}, [&](Body &body) {
    const Expr isDead = equals(body.get(live.planes[0]), 0);
    if (chain.rows)
      body.scan({}, [&](Body::Row row) { return select(isDead, 0, row.entry); });
    Exprs planes = body.get(chain.planes);
    for (auto [index, number] : llvm::enumerate(planes))
      number = select(isDead, index == 0 ? -1 : 0, number);
    return planes;
  });
}

Buffers margins(Builder &builder, abstract::MarginsOp op, const Buffers &input) {
  MLIRContext *context = builder.getContext();
  const Grid grid = op.getType().getGrid();
  const Grid single{{1, 1}, grid.element};
  const Buffers outputs = withListedRows(builder, input);
  SmallVector<Type> types(outputs.planes.size(), kernel::PlaneType::get(context, single, false));
  types.push_back(kernel::RowsType::get(context, single, false));
  auto pivot = kernel::PickOp::create(builder, types, outputs.all(), "pivot", op.getOrder());
  const ArrayAttr terms = builder.getArrayAttr(
      {net::TermAttr::identity(context, grid), subtractFromAll(context, grid)});
  return affine(builder, grid, terms, {outputs, Buffers::of(pivot.getResults())}, [&](Body &body) {
    const Expr threshold = body.read("threshold", op.getOrder());
    // Sums cannot underflow, so an output that is exactly 0 can be proved not to exceed 0. But
    // a tie between two outputs must stay undecided, and so must one with a decimal threshold.
    const Expr isExact = equals(threshold, 0) & (body.read("pivot") < 0);
    return Offset{-threshold, select(isExact, 0, kUnitRoundoff * abs(threshold) + kUnderflow)};
  });
}

Buffers combine(Builder &builder, abstract::CombineOp op, const Buffers &input) {
  MLIRContext *context = builder.getContext();
  const Grid grid = abstract::gridOf(op.getInput());
  const int64_t count = op.getType().getGrid().sites;
  const Table places(op.getOrder());
  std::vector<int32_t> order;
  for (int64_t first = 0; first < count * grid.neurons(); first += grid.neurons())
    for (int64_t neuron = 0; neuron < grid.neurons(); ++neuron)
      order.push_back(static_cast<int32_t>(first) + static_cast<int32_t>(places[neuron]));

  // Copies and sums cannot underflow.
  const auto none = [](Body &body) { return Offset{body.constant(0), body.constant(0)}; };
  const Buffers copies = affine(builder, {{count * grid.sites, grid.channels}, grid.element},
                                builder.getArrayAttr(copiesOf(context, grid, count)), input, none);
  const Buffers products =
      weighted(builder, copies, makeTable(context, {std::ssize(order)}, order));
  return affine(builder, op.getType().getGrid(), builder.getArrayAttr(sumsOf(context, grid, count)),
                products, none);
}

} // namespace approx::chain
