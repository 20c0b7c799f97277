// The zonotope domain. A neuron is its centre, plus its entries times the symbols, plus at most
// its radius. If the query has a ball, the symbols with key 0 lie together in the unit ball of its
// norm. Each other one lies in [-1, 1].
#include "Bounds.h"

using namespace mlir;

namespace approx::zonotope {
namespace {

struct Neuron {
  Expr centre;
  Expr radius;
  Expr magnitude; ///< Not below |centre| + the sum of |entry|.

  static Neuron of(const Body &body, const Buffers &zonotope) {
    const Exprs planes = body.get(zonotope.planes);
    return {planes[0], planes[1], planes[2]};
  }
  Exprs planes() const { return {centre, radius, magnitude}; }
};

/// Covers the rounding of a sum of `count` numbers of one sign, for any count of rows.
Expr coveringSum(Expr count) { return 1 + (2 * Rounding(count.type()).unit) * (count + 8); }

/// As a share of a neuron's magnitude. No layer's own rounding comes near it.
double notableRadius(Rounding rounding) { return std::min(1.0, 0x1p28 * rounding.unit); }

/// Sets each entry to `change(entry)`, and returns `first` plus the sum of their sizes, or more.
Expr scanSizes(const Body &body, Expr first, function_ref<Expr(Expr)> change) {
  Expr count = body.constant(0);
  body.scan({&first, &count}, [&](Body::Row row) {
    const Expr entry = change(row.entry);
    first = first + abs(entry);
    count = count + 1;
    return entry;
  });
  return first * coveringSum(count);
}

} // namespace

Buffers symbols(Builder &builder, const Buffers &region) {
  const Grid grid = kernel::gridOf(region.planes[0]);
  const Rounding rounding(grid.element);
  return kernel::map(builder, {grid}, [&](Body &body) {
    const Centred x = Centred::of(boundsIn(body, region));
    const Expr radius = x.radius * rounding.covering(1);
    const Expr ball = ballOf(body);
    // An input whose box is only as wide as rounding made it is not worth a symbol.
    const Expr varies =
        equals(ball, 0) & (radius > (16 * rounding.unit) * abs(x.centre) + 16 * rounding.tiny);
    const Expr entry = select(varies, radius, ball);
    body.emit(entry > 0, [&] { return Body::Row{select(varies, body.constant(1), 0), entry}; });
    return Neuron{x.centre, select(varies, 0, radius),
                  (abs(x.centre) + entry) * rounding.covering(1)}
        .planes();
  });
}

Buffers generators(Builder &builder, abstract::GeneratorsOp op) {
  const Grid grid = abstract::gridOf(op);
  const Value rows =
      kernel::LoadOp::create(builder, kernel::RowsType::get(builder.getContext(), grid, false),
                             "directions", "generators", op.getOrder());
  return kernel::map(builder, {grid, rows}, [&](Body &body) {
    const Expr centre = body.read("center", op.getOrder());
    return Neuron{centre, body.read("residual", op.getOrder()),
                  scanSizes(body, abs(centre), [](Expr entry) { return entry; })}
        .planes();
  });
}

Buffers linear(Builder &builder, abstract::LinearOp op, ArrayRef<Buffers> inputs) {
  const Grid grid = abstract::gridOf(op);
  const AffineError error(op, grid, op.getTerms(), /*hasRows=*/true);
  kernel::ContractSpec spec{grid, op.getTerms(), {}, {false, true}, error.depth};
  spec.weights = weightsOf(op, inputs);
  for (auto [term, input] : llvm::zip(op.getTerms().getAsRange<net::TermAttr>(), inputs)) {
    const Buffers widened =
        kernel::map(builder, kernel::MapSpec::as(input.planes[0]), [&](Body &body) {
          const Neuron x = Neuron::of(body, input);
          return Exprs{error.operand(term, x.radius, x.magnitude)};
        });
    spec.inputs.push_back({{input.planes[0], widened.planes[0]}, input.rows});
  }
  return kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    Centred addend = addendOf(body, op, inputs);
    const Expr centre = sums[0] + addend.centre;
    Expr magnitude = scanSizes(body, abs(centre), [](Expr entry) { return entry; });
    if (op.getRemainder()) {
      // One that only rounding has made, as beside a fixed factor, is not worth a symbol.
      const double least = std::sqrt(error.rounding.tiny);
      const Expr getsSymbol = isSet(body, "symbols") &
                              (addend.radius > (256 * error.rounding.unit) * magnitude + least);
      const Expr gap = roundedUp(addend.radius);
      body.emit(getsSymbol, [&] { return Body::Row{body.constant(1), gap}; });
      addend.radius = select(getsSymbol, 0, addend.radius);
      magnitude = select(getsSymbol, roundedUp(magnitude + gap), magnitude);
    }
    const Expr radius = (error.bias(addend, sums[1]).radius + error.rounding.unit * abs(centre)) *
                        error.rounding.covering(2);
    return Neuron{centre, radius, magnitude}.planes();
  });
}

Buffers hull(Builder &builder, Buffers &input) {
  const Grid grid = kernel::gridOf(input.rows);
  const Rounding rounding(grid.element);
  const Buffers box =
      kernel::map(builder, {grid, input.rows, kernel::isSparse(input.rows)}, [&](Body &body) {
        const Neuron x = Neuron::of(body, input);
        Expr count = body.constant(0);
        Expr sum = x.radius;
        Expr squares = body.constant(rounding.tiny);
        Expr largest = body.constant(0);
        const Expr hasBall = ballOf(body) > 0;
        body.scan({&count, &sum, &squares, &largest}, [&](Body::Row row) {
          const Expr inBall = select(equals(row.key, 0) & hasBall, abs(row.entry), 0);
          count = count + 1;
          sum = sum + (abs(row.entry) - inBall); // Exact, and a NaN if the entry is not finite.
          squares = squares + inBall * inBall;
          largest = max(inBall, largest);
          return row.entry;
        });
        const Expr ofBall = select(hasBall & isEuclidean(body), sqrt(squares), largest);
        return planesOf(Centred{x.centre, (sum + ofBall) * coveringSum(count)}.ends(rounding));
      });
  input.rows = box.rows;
  return {box.planes, {}};
}

Buffers activate(Builder &builder, const Activation &activation, const Buffers &input,
                 const Buffers &within) {
  const Grid grid = kernel::gridOf(input.rows);
  const Rounding rounding(grid.element);
  return kernel::map(builder, {grid, input.rows, makesZeros(activation.pieces())}, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    const Interval bounds = boundsIn(body, within);
    const Band band = formula::bandAround(activation, bounds);
    const Centred offset = Centred::of(band.offset);
    // A radius grows with the product of |W| over the later layers, and a symbol only as the
    // network does. So deep in a network, rounding errors too are worth a symbol.
    const Expr carried = abs(band.slope) * x.radius;
    const Expr gap = (offset.radius + carried) * rounding.covering(3) + rounding.tiny;
    const Expr hasGrown = carried > notableRadius(rounding) * (abs(band.slope) * x.magnitude);
    const Expr getsSymbol = ((isUnstable(activation, bounds) & (offset.radius > 0)) | hasGrown) &
                            isSet(body, "symbols");
    const Expr scaled = band.slope * x.centre;
    const Expr centre = scaled + offset.centre;
    const Expr magnitude = scanSizes(body, abs(scaled) + abs(centre) + select(getsSymbol, gap, 0),
                                     [&](Expr entry) { return band.slope * entry; });
    body.emit(getsSymbol, [&] { return Body::Row{body.constant(1), gap}; });
    const Expr radius = select(getsSymbol, 0, gap) + rounding.unit * magnitude + rounding.tiny;
    const Expr isZero = equals(band.slope, 0) & equals(magnitudeOf(band.offset), 0);
    return Neuron{centre, select(isZero, 0, radius * rounding.covering(5)), magnitude}.planes();
  });
}

} // namespace approx::zonotope
