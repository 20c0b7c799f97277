// The box domain: interval bound propagation.
#include "Bounds.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::box {
namespace {

/// For each neuron, the most that a term can make of a vector of length 1, in the 1-norm or the
/// 2-norm. That is the dual norm of the neuron's weights.
std::vector<double> dualNorms(net::TermAttr term, Shape shape, bool euclidean) {
  const Table weights(term.getMatrices());
  const int64_t rows = term.isDiagonal() ? 1 : term.inputChannels();
  std::vector<double> ofMatrices(weights.size() / rows);
  const auto include = [&](double &norm, double size) {
    norm = euclidean ? roundedUp(norm + size) : std::max(norm, size);
  };
  for (int64_t index = 0; index < weights.size(); ++index) {
    const double weight = std::abs(weights[index]);
    include(ofMatrices[index / (rows * shape.channels) * shape.channels + index % shape.channels],
            euclidean ? roundedUp(weight * weight) : weight);
  }
  std::vector<double> norms(shape.neurons());
  DenseMap<std::pair<int32_t, int32_t>, int64_t> edgesBetween;
  int64_t overlap = 1;
  for (const net::Edge &edge : term.edgeList()) {
    overlap = std::max(overlap, ++edgesBetween[{edge.output, edge.input}]);
    for (int64_t channel = 0; channel < shape.channels; ++channel)
      include(norms[edge.output * shape.channels + channel],
              ofMatrices[edge.matrix * shape.channels + channel]);
  }
  for (double &norm : norms)
    norm =
        roundedUp(static_cast<double>(overlap) * (euclidean ? roundedUp(std::sqrt(norm)) : norm));
  return norms;
}

/// How far the region's ball can move this neuron of a layer that reads only the region.
Expr reachOfBall(Builder &builder, const Body &body, abstract::LinearOp op) {
  const Grid grid = abstract::gridOf(op);
  const auto dual = [&](bool euclidean) {
    Expr sum = body.constant(Rounding(grid.element).tiny);
    for (const net::TermAttr term : op.getTerms().getAsRange<net::TermAttr>())
      sum = roundedUp(sum + body.lookup(makeTable(op.getContext(), {grid.sites, grid.channels},
                                                  dualNorms(term, grid, euclidean))));
    return sum;
  };
  const Options options(builder, body);
  const Expr ball = options.ball();
  return select(ball > 0, ball * select(options.isEuclidean(), dual(true), dual(false)), 0);
}

} // namespace

Buffers region(Builder &builder, abstract::RegionOp op) {
  const Grid grid = op.getType().getGrid();
  return kernel::map(builder, {grid}, [&](Body &body) {
    const Options options(builder, body);
    const Centred given{body.read(0, op.getOrder()),
                        body.read(grid.neurons(), op.getOrder()) + kUnderflow};
    const Interval whole = given.ends(Rounding(builder.getF64Type()));
    const Expr isCut = equals(options.read(APPROX_BOUNDS_BALL), 0);
    const Expr low = select(isCut, roundedDown(options.read(APPROX_BOUNDS_LOW)), -kInfinity);
    const Expr high = select(isCut, roundedUp(options.read(APPROX_BOUNDS_HIGH)), kInfinity);
    const Interval cut{max(low, whole.lower), min(high, whole.upper)};
    if (grid.element.isF64())
      return planesOf(cut);
    return planesOf(
        {roundedDown(cut.lower.to(grid.element)), roundedUp(cut.upper.to(grid.element))});
  });
}

Buffers hullOfRegion(Builder &builder, const Buffers &region) {
  return kernel::map(builder, {kernel::gridOf(region.planes[0])}, [&](Body &body) {
    const Interval core = boundsIn(body, region);
    const Expr ball = Options(builder, body).ball();
    return planesOf({roundedDown(core.lower - ball), roundedUp(core.upper + ball)});
  });
}

Buffers linear(Builder &builder, abstract::LinearOp op, ArrayRef<Buffers> inputs) {
  const Grid grid = abstract::gridOf(op);
  const AffineError error(grid, op.getTerms());
  kernel::ContractSpec spec{grid, op.getTerms(), {}, {false, true}, error.depth};
  for (auto [term, input] : llvm::zip(op.getTerms().getAsRange<net::TermAttr>(), inputs))
    spec.inputs.push_back(
        kernel::map(builder, kernel::MapSpec::as(input.planes[0]), [&](Body &body) {
          const Centred x = Centred::of(boundsIn(body, input));
          return Exprs{x.centre, error.operand(term, x.radius, abs(x.centre))};
        }));
  const bool hasBall = isa<abstract::RegionType>(op.getInputs()[0].getType());
  return kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    const Centred bias =
        error.bias(body, op, hasBall ? sums[1] + reachOfBall(builder, body, op) : sums[1]);
    return planesOf(Centred{sums[0] + bias.centre, bias.radius}.ends(error.rounding));
  });
}

Buffers apply(Builder &builder, const Neuronwise &layer, const Buffers &input) {
  return kernel::map(
      builder, {.grid = kernel::gridOf(input.planes[0]), .sparse = layer.makesZeros()},
      [&](Body &body) { return planesOf(layer.imageOf(body, boundsIn(body, input))); });
}

Buffers slopes(Builder &builder, const Activation &activation, const Buffers &input) {
  return kernel::map(builder, {kernel::gridOf(input.planes[0])}, [&](Body &body) {
    return planesOf(slopesOf(activation, boundsIn(body, input)));
  });
}

Buffers factors(Builder &builder, abstract::FactorsOp op) {
  const Grid grid = op.getType().getGrid();
  const ElementsAttr order = unchangedOrder(op.getContext(), grid.neurons());
  const auto offset = static_cast<int64_t>(op.getOffset());
  return kernel::map(builder, {.grid = grid, .sparse = op.getSparse()}, [&](Body &body) {
    return Exprs{body.read(offset, order), body.read(offset + grid.neurons(), order)};
  });
}

Buffers meet(Builder &builder, const Buffers &first, const Buffers &second) {
  return kernel::map(builder, {kernel::gridOf(first.planes[0])}, [&](Body &body) {
    const Interval a = boundsIn(body, first);
    const Interval b = boundsIn(body, second);
    return planesOf({tighterLower(a.lower, b.lower), tighterUpper(a.upper, b.upper)});
  });
}

Buffers maximum(Builder &builder, const Buffers &first, const Buffers &second) {
  return kernel::map(builder, {kernel::gridOf(first.planes[0])}, [&](Body &body) {
    const Interval a = boundsIn(body, first);
    const Interval b = boundsIn(body, second);
    const Expr isBounded = isFinite(a.upper) & isFinite(b.upper);
    return planesOf({select(isDefined(a) & isDefined(b), tighterLower(a.lower, b.lower), NAN),
                     select(isBounded, max(a.upper, b.upper), NAN)});
  });
}

} // namespace approx::box
