// Where back-substitutions start, and where their bounds go.
#include "Steps.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::backward {
namespace {

/// A table with `entry(neuron)` for each neuron.
ElementsAttr tableOf(Builder &builder, Shape shape, function_ref<double(double)> entry) {
  std::vector<double> entries(shape.neurons());
  for (auto [neuron, place] : llvm::enumerate(entries))
    place = entry(static_cast<double>(neuron));
  return makeTable(builder.getContext(), {shape.sites, shape.channels}, entries);
}

Buffers copyOf(Builder &builder, const Buffers &box) {
  return kernel::map(builder, {kernel::gridOf(box.planes[0])},
                     [&](Body &body) { return body.get(box.planes); });
}

/// Rows of -1 and +1 for each `wanted` neuron of this part of `count`, or only the second if it
/// `screens`. The planes hold their identities.
Buffers seedsFor(Builder &builder, Grid grid, Value part, StringRef count, bool screens,
                 function_ref<Expr(Body &)> wanted) {
  constexpr double kLargeLayer = 4096;
  constexpr double kFewParts = 8;
  const auto neurons = static_cast<double>(grid.neurons());
  const ElementsAttr shares =
      tableOf(builder, grid, [&](double neuron) { return neuron / neurons; });
  return kernel::map(builder, {grid}, [&](Body &body) {
    // A small layer uses fewer of many parts, since a product is slow on a handful of rows.
    const Expr parts = numberIn(body, count);
    const Expr used =
        min(max(parts * std::clamp(neurons / kLargeLayer, 1 / kFewParts, 1.0), kFewParts), parts);
    const Expr place = body.lookup(shares) * used;
    const Expr emits = wanted(body) & (place >= body.round(part)) & (place < body.round(part) + 1);
    Exprs identities;
    for (const double sign : {-1, 1})
      if (sign > 0 || !screens)
        identities.push_back(
            body.emit(emits, [&] { return Body::Row{body.constant(0), body.constant(sign)}; }));
    return identities;
  });
}

/// Narrows `box` to what the seeds' rows have proved, plus `offset` if there is one.
void narrow(Builder &builder, const Buffers &box, const Buffers &seeds, const Buffers *offset,
            const Context &context) {
  kernel::map(builder, {kernel::gridOf(seeds.rows)}, [&](Body &body) {
    const Exprs rows = body.get(seeds.planes);
    Interval found{
        -boundOfRow(body, rows.front(), context, rows.size() == 1 ? kOpposite : kConstant),
        boundOfRow(body, rows.back(), context)};
    if (offset) {
      const Interval rest = boundsIn(body, *offset);
      found = {roundedDown(found.lower + rest.lower), roundedUp(found.upper + rest.upper)};
    }
    const Interval known = boundsIn(body, box);
    // In this order, another part's neuron keeps even the bits of a NaN.
    body.set(box.planes[0], tighterLower(known.lower, found.lower));
    body.set(box.planes[1], tighterUpper(known.upper, found.upper));
    return Exprs();
  });
}

/// Runs the steps from `start()`, once or as often as tuning takes, and then `collect`. `shape`
/// lists the same rows as that. Returns the last form, or null if there are many runs.
Value prove(Builder &builder, Block &steps, bool tuned, const Context &context,
            function_ref<Value()> shape, function_ref<Value()> start,
            function_ref<void()> collect) {
  if (!tuned || !hasLines(steps)) {
    kernel::ZeroTalliesOp::create(builder);
    const Value last = runSteps(builder, steps, start(), context);
    collect();
    return last;
  }
  const Value lists = shape();
  kernel::repeat(builder, "steps", [&](Value round) {
    kernel::ZeroTalliesOp::create(builder);
    runTunedSteps(builder, steps, start(), lists, round, context);
    collect();
  });
  return nullptr;
}

/// The rows of both, with every one listed. No row is in both, so nothing rounds.
Value joined(Builder &builder, Value first, Value second) {
  const Grid grid = kernel::gridOf(first);
  const Attribute identity = net::TermAttr::identity(builder.getContext(), grid);
  const ArrayAttr terms = builder.getArrayAttr({identity, identity});
  return kernel::contract(builder,
                          {grid,
                           terms,
                           {{{}, first}, {{}, second}},
                           {},
                           depthFor(kernel::Summing::ByEdge, terms)},
                          [](Body &, const Exprs &) { return Exprs(); })
      .rows;
}

/// Writes the coefficients that the steps have left on the region, if they reach it.
void storeSlopes(Builder &builder, Block *steps, Value last) {
  while (Block *shared = sharedAfter(*steps))
    steps = shared;
  if (auto region = steps->back().getOperands().back().getDefiningOp<abstract::RegionOp>())
    kernel::StoreOp::create(builder, last, "slopes", region.getOrder());
}

} // namespace

Buffers support(Builder &builder, abstract::SupportOp op) {
  const Grid grid = abstract::gridOf(op);
  kernel::ClearOp::create(builder);
  const Value forms =
      kernel::LoadOp::create(builder, kernel::RowsType::get(builder.getContext(), grid, false),
                             "forms", "objective", op.getOrder());
  return Buffers::of(kernel::map(builder, {grid, forms}, [&](Body &body) {
                       Expr mark = select(equals(numberIn(body, "forms"), 0), 1, body.constant(0));
                       body.scan({&mark}, [&](Body::Row row) {
                         mark = select(equals(row.entry, 0), mark, 1);
                         return row.entry;
                       });
                       return Exprs{mark};
                     }).planes[0]);
}

Buffers reach(Builder &builder, abstract::ReachOp op, ArrayRef<Buffers> marks) {
  const kernel::ContractSpec spec{abstract::gridOf(op),
                                  op.getTerms(),
                                  llvm::to_vector(marks),
                                  {true},
                                  depthFor(kernel::Summing::Running, op.getTerms())};
  return kernel::contract(builder, spec, [](Body &body, const Exprs &sums) {
    return Exprs{select(equals(sums[0], 0), 0, body.constant(1))};
  });
}

Buffers tighten(Builder &builder, abstract::TightenOp op, const Neuronwise *next,
                const Context &context) {
  const Buffers &input = context.lowered.at(op.getInput());
  const Buffers box = copyOf(builder, input);
  const auto boundPart = [&](Value part) {
    kernel::ClearOp::create(builder);
    const auto isLoose = [&](Body &body) {
      if (!next)
        return Expr::integer(builder, builder.getI1Type(), 1);
      if (!op.getLive())
        return next->isUnstable(body, boundsIn(body, box));
      const Interval image = next->imageOf(body, boundsIn(body, box));
      return differs(image.lower, image.upper);
    };
    const auto wanted = [&](Body &body) {
      const Value marks = op.getReached();
      return marks ? isLoose(body) & differs(body.get(context.lowered.at(marks).planes[0]), 0)
                   : isLoose(body);
    };
    const Buffers seeds =
        seedsFor(builder, abstract::gridOf(op), part, op.getCount(), op.getScreens(), wanted);
    const auto start = [&] { return seeds.rows; };
    prove(builder, *op.getBody(), op.getTuned(), context, start, start,
          [&] { narrow(builder, box, seeds, &context.lowered.at(op.getOffset()), context); });
  };
  kernel::repeat(builder, op.getCount(), boundPart, /*isShared=*/true);
  return box;
}

Buffers bound(Builder &builder, abstract::BoundOp op, const Context &context) {
  MLIRContext *mlir = builder.getContext();
  const Grid grid = abstract::gridOf(op.getInput());
  const Grid objective{{1, approx_bounds_rows(grid.neurons())}, grid.element};
  const Buffers &input = context.lowered.at(op.getInput());
  const Buffers box = copyOf(builder, input);
  const Buffers best =
      kernel::map(builder, {objective}, [](Body &body) { return Exprs{body.constant(kInfinity)}; });

  // The objective's rows are all in the first part.
  const auto collectObjective = [&](Body &body, Value part) {
    const Expr row = body.lookup(tableOf(builder, objective, [](double index) { return index; }));
    const Expr isGiven = isFinite(body.readRow("objective", row)); // The buffer may lack the row.
    const Expr exists = (row < numberIn(body, "forms")) & isGiven & equals(body.round(part), 0);
    const Expr found = boundOfRow(body, select(exists, row, -1), context);
    body.set(best.planes[0], tighterUpper(body.get(best.planes[0]), found));
    return Exprs();
  };
  const auto boundPart = [&](Value part) {
    kernel::ClearOp::create(builder);
    const Value loaded = kernel::LoadOp::create(builder, kernel::RowsType::get(mlir, grid, false),
                                                "forms", "objective", op.getOrder());
    const Buffers seeds = seedsFor(builder, grid, part, "parts", /*screens=*/false,
                                   [&](Body &body) { return equals(numberIn(body, "forms"), 0); });
    const auto both = [&] { return joined(builder, loaded, seeds.rows); };
    const Value last = prove(
        builder, *op.getBody(), op.getTuned(), context, both,
        [&] { return chargeForLoading(builder, both(), input); },
        [&] {
          narrow(builder, box, seeds, nullptr, context);
          kernel::map(builder, {objective},
                      [&](Body &body) { return collectObjective(body, part); });
        });
    // Slopes are true only beside the bound of their own pass, and tuning makes many passes.
    if (!op.getTuned())
      storeSlopes(builder, op.getBody(), last);
  };
  kernel::repeat(builder, "parts", boundPart, /*isShared=*/true);
  output(builder, box, "output", op.getOrder());
  output(builder, best, "bounds", unchangedOrder(mlir, objective.channels));
  return box;
}

} // namespace approx::backward
