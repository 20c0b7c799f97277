// alpha-CROWN. A row's bound is attained at one corner of the region by the relaxed network, and
// the bound's derivative in a line is the row's coefficient times the line's change at that point.
// So the gradient is the steps run in reverse, each replaced by the forward op that it undoes.
//
// Each bound has lines of its own, and a tighter bound never hurts a later one. So each layer is
// tuned for its own bounds in turn, and nothing is differentiated through earlier bounds.
// Nothing here bears on soundness but that a blend stays in [0, 1].
#include "Steps.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace approx::backward {
namespace {

// Steps follow AdaMax: a running mean of the gradient, over a fading maximum of its size.
constexpr double kFirstStep = 1;
constexpr double kSlowing = 0.1;
constexpr double kMemory = 0.5;
constexpr double kFading = 0.9;

/// One round through the steps of one block, and through the shared ones after it.
class Round {
public:
  Round(Builder &builder, Block &steps, Value round, const Context &context)
      : builder(builder), steps(steps), round(round), context(context) {}

  void run(Value seeds, Value shape) {
    allocate(shape);
    const Forms forms = runOwnSteps(
        builder, steps, seeds, context, [&](abstract::SubstituteOp op, const Forms &sofar) {
          return substitute(builder, sofar.at(op.getForm()), context.lowered.at(op.getLines()),
                            tunings.at(op));
        });
    for (Operation &step : llvm::reverse(steps)) {
      if (auto op = dyn_cast<abstract::ContinueOp>(step)) {
        points[op.getForm()] = throughShared(op, forms.at(op.getForm()));
        continue;
      }
      const Value result = step.getResult(0);
      if (!result.use_empty() && !points.contains(result))
        points[result] = throughLinear(result);
      if (auto op = dyn_cast<abstract::SubstituteOp>(step))
        points[op.getForm()] = throughLines(op);
      if (auto op = dyn_cast<abstract::ConcretizeOp>(step))
        points[op.getForm()] =
            result.use_empty() ? corner(op, forms.at(result)) : withBias(op, forms.at(result));
    }
  }

private:
  /// Rows of zeros, listed as this step's result will be.
  Value shapeOf(abstract::BacksubstituteOp op) {
    return kernel::contract(builder, productOf(op, shapes, context),
                            [](Body &body, const Exprs &) {
                              body.scan({}, [&](Body::Row) { return body.constant(0); });
                              return Exprs();
                            })
        .rows;
  }

  /// Makes, in the first round, the rows that the later ones go on with.
  void allocate(Value shape) {
    shapes[steps.getArgument(0)] = shape;
    kernel::RowsList made;
    const kernel::RowsList kept = kernel::once(builder, round, [&] {
      for (Operation &step : steps) {
        if (auto op = dyn_cast<abstract::BacksubstituteOp>(step))
          shapes[op] = made.emplace_back(shapeOf(op));
        else if (step.getNumResults() > 0)
          shapes[step.getResult(0)] = shapes.lookup(step.getOperand(0));
        if (auto op = dyn_cast<abstract::SubstituteOp>(step)) {
          const auto zeros = [&] {
            const kernel::MapSpec spec{.grid = abstract::gridOf(op), .like = shapes.at(op)};
            return made.emplace_back(
                kernel::map(builder, spec, [](Body &) { return Exprs(); }).rows);
          };
          // Only the lists of a shape matter, so its entries can hold the coefficients.
          const bool hasOwnShape = op.getForm().getDefiningOp<abstract::BacksubstituteOp>();
          tunings[op] = {zeros(), hasOwnShape ? shapes.at(op) : zeros(), zeros(), zeros()};
        }
      }
      return made;
    });
    IRMapping outside;
    outside.map(made, kept);
    for (Value &rows : llvm::make_second_range(shapes))
      rows = outside.lookupOrDefault(rows);
    for (Tuning &tuning : llvm::make_second_range(tunings))
      for (Value *rows : {&tuning.blend, &tuning.coefficient, &tuning.momentum, &tuning.scale})
        *rows = outside.lookup(*rows);
  }

  Value throughShared(abstract::ContinueOp op, Value rows) {
    return runShared(builder, op, {rows, shapes.at(op.getForm()), round}, context,
                     [&](Block &shared, ValueRange arguments) {
                       Round inner(builder, shared, arguments[2], context);
                       inner.run(arguments[0], arguments[1]);
                       return inner.throughLinear(shared.getArgument(0));
                     });
  }

  /// For each row, the point of the region at which its product is largest.
  Value corner(abstract::ConcretizeOp op, Value coefficients) {
    return kernel::map(builder, {.grid = abstract::gridOf(op), .like = coefficients},
                       [&](Body &body) {
                         const Interval box = boundsIn(body, context.lowered.at(op.getOver()));
                         const Expr ball = ballOf(body);
                         const Expr isRound = isEuclidean(body);
                         body.scan({}, [&](Body::Row) {
                           const Expr a = body.peek(coefficients);
                           const Expr dual =
                               (sqrt(body.total(kSquares)) + body.total(kLargest)).to(a.type());
                           const Expr moves = (dual > 0) & (isRound | (abs(a) >= dual));
                           return cornerOf(box, a) + select(moves, ball / dual * a, 0);
                         });
                         return Exprs();
                       })
        .rows;
  }

  Value throughLinear(Value form) {
    return replayLinear(builder, form, points, shapes.at(form), context);
  }

  Value withBias(abstract::ConcretizeOp op, Value coefficients) {
    // A routine's last kernel takes no epilogue, and peeking at its rows is cheaper than a copy.
    const Value point = points.at(op.getResult());
    const bool peeks = point.getDefiningOp<kernel::CallOp>();
    kernel::MapSpec spec{abstract::gridOf(op)};
    (peeks ? spec.like : spec.over) = point;
    return kernel::map(
               builder, spec,
               [&](Body &body) {
                 const Interval offset = boundsIn(body, context.lowered.at(op.getOver()));
                 const Expr centre = Centred::of(offset).centre;
                 const bool isWide =
                     op.getOver().getDefiningOp<abstract::OffsetOp>().getRemainder() != nullptr;
                 body.scan({}, [&](Body::Row row) {
                   const Expr bias = isWide ? cornerOf(offset, body.peek(coefficients)) : centre;
                   return (peeks ? body.peek(point) : row.entry) + bias;
                 });
                 return Exprs();
               })
        .rows;
  }

  Value throughLines(abstract::SubstituteOp op) {
    const Buffers &relaxation = context.lowered.at(op.getLines());
    const Tuning &tuning = tunings.at(op);
    const kernel::MapSpec spec{abstract::gridOf(op), points.at(op.getResult()),
                               kernel::isSparse(relaxation.planes[0])};
    return kernel::map(builder, spec,
                       [&](Body &body) {
                         const Lines lines = Lines::of(body, relaxation);
                         const Expr step = kFirstStep / (1 + kSlowing * body.round(round));
                         const double tiny = Rounding(step.type()).tiny;
                         body.scan({}, [&](Body::Row row) {
                           const Expr coefficient = body.peek(tuning.coefficient);
                           const Expr blend = body.peek(tuning.blend);
                           const Line shift = lines.shift(coefficient);
                           const Expr gradient =
                               coefficient * (shift.slope * row.entry + shift.intercept);
                           const Expr momentum =
                               kMemory * body.peek(tuning.momentum) + (1 - kMemory) * gradient;
                           const Expr scale = max(abs(gradient), kFading * body.peek(tuning.scale));
                           body.poke(tuning.momentum, momentum);
                           body.poke(tuning.scale, scale);
                           body.poke(tuning.blend, clamp(blend - step * momentum / (scale + tiny),
                                                         blend.like(0), blend.like(1)));
                           const Line line = lines.tuned(coefficient, blend);
                           return line.slope * row.entry + line.intercept;
                         });
                         return Exprs();
                       })
        .rows;
  }

  Builder &builder;
  Block &steps;
  Value round;
  const Context &context;
  Forms shapes; ///< For each form, rows with its lists.
  Tunings tunings;
  /// For each form, the relaxed network's values on its layer at each row's corner.
  Forms points;
};

} // namespace

bool hasLines(Block &steps) {
  Block *shared = sharedAfter(steps);
  return !steps.getOps<abstract::SubstituteOp>().empty() || (shared && hasLines(*shared));
}

void runTunedSteps(Builder &builder, Block &steps, Value seeds, Value shape, Value round,
                   const Context &context) {
  Round(builder, steps, round, context).run(seeds, shape);
}

} // namespace approx::backward
