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

bool isTunable(Operation &step) {
  return isa<abstract::SubstituteOp, abstract::SubstituteProductOp>(step);
}

Expr heightOf(Line line, Expr x) { return line.slope * x + line.intercept; }

/// One round through the steps of one block, and through the shared ones after it.
class Round {
public:
  Round(Builder &builder, Block &steps, Value round, const Context &context)
      : builder(builder), steps(steps), round(round), context(context) {}

  void run(Value seeds, Value shape) {
    allocate(shape);
    const Forms forms = runOwnSteps(
        builder, steps, seeds, context,
        [&](abstract::SubstituteOp op, const Forms &sofar) {
          return substitute(builder, sofar.at(op.getForm()), context.lowered.at(op.getLines()),
                            tunings.at(op), context);
        },
        tunings);
    for (Operation &step : llvm::reverse(steps)) {
      if (auto op = dyn_cast<abstract::ContinueOp>(step)) {
        points[op.getForm()] = throughShared(op, forms.at(op.getForm()));
        continue;
      }
      for (const Value form : step.getResults())
        if (!form.use_empty())
          pointsOn(form);
      const Value result = step.getResult(0);
      if (auto op = dyn_cast<abstract::SubstituteProductOp>(step))
        points[op.getForm()] = throughPlanes(op);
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
        else
          for (const Value form : step.getResults())
            shapes[form] = shapes.lookup(step.getOperand(0));
        if (isTunable(step)) {
          const Value form = step.getResult(0);
          const auto zeros = [&] {
            const kernel::MapSpec spec{.grid = abstract::gridOf(form), .like = shapes.at(form)};
            return made.emplace_back(
                kernel::map(builder, spec, [](Body &) { return Exprs(); }).rows);
          };
          // Only the lists of a shape matter, so its entries can hold the coefficients.
          const bool hasOwnShape = step.getOperand(0).getDefiningOp<abstract::BacksubstituteOp>();
          tunings[&step] = {zeros(), hasOwnShape ? shapes.at(form) : zeros(), zeros(), zeros()};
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
                       return inner.pointsOn(shared.getArgument(0));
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

  /// Unless one step has used the form and given them, they come through linear terms.
  Value pointsOn(Value form) {
    if (!points.contains(form)) {
      const Value rows = replayLinear(builder, form, points, shapes.at(form), context);
      points[form] = rows;
    }
    return points.at(form);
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

  /// Moves the scanned entry's blend against its `gradient`, as far as `room` allows.
  void improve(const Body &body, const Tuning &tuning, Expr step, Expr gradient,
               Interval room) const {
    const Expr momentum = kMemory * body.peek(tuning.momentum) + (1 - kMemory) * gradient;
    const Expr scale = max(abs(gradient), kFading * body.peek(tuning.scale));
    const Expr move = step * momentum / (scale + Rounding(step.type()).tiny);
    body.poke(tuning.momentum, momentum);
    body.poke(tuning.scale, scale);
    body.poke(tuning.blend, clamp(body.peek(tuning.blend) - move, room.lower, room.upper));
  }

  Expr stepIn(const Body &body) const { return kFirstStep / (1 + kSlowing * body.round(round)); }

  Value throughLines(abstract::SubstituteOp op) {
    const Buffers &relaxation = context.lowered.at(op.getLines());
    const Tuning &tuning = tunings.at(op);
    const auto replay = [&](Body &body) {
      const Lines lines = Lines::of(body, relaxation);
      const Expr step = stepIn(body);
      body.scan({}, [&](Body::Row row) {
        const Expr coefficient = body.peek(tuning.coefficient);
        const Line line = lines.tuned(coefficient, body.peek(tuning.blend));
        improve(body, tuning, step, coefficient * heightOf(lines.shift(coefficient), row.entry),
                {step.like(0), step.like(1)});
        return heightOf(line, row.entry);
      });
      return Exprs();
    };
    return kernel::map(builder,
                       {abstract::gridOf(op), points.at(op.getResult()),
                        kernel::isSparse(relaxation.planes[0])},
                       replay)
        .rows;
  }

  Value throughPlanes(abstract::SubstituteProductOp op) {
    const Tuning &tuning = tunings.at(op);
    const auto replay = [&](Body &body) {
      const Planes planes = Planes::of(body, context.lowered.at(op.getPlanes()));
      // A plane's best blend is seldom at an end, so its steps are shorter.
      const Expr step = 0.5 * stepIn(body);
      body.scan({}, [&](Body::Row row) {
        const Expr coefficient = body.peek(tuning.coefficient);
        const Expr a = row.entry;
        const Expr b = body.peek(points.at(op.getOnB()));
        const Expr change = body.peek(tuning.blend);
        const Expr rise = heightOf(planes.lines[0].shift(coefficient), a) +
                          heightOf(planes.lines[1].shift(coefficient), b);
        const Expr start = planes.start(coefficient);
        improve(body, tuning, step, coefficient * rise, {-start, 1 - start});
        return heightOf(planes.tuned(0, coefficient, change), a) +
               heightOf(planes.tuned(1, coefficient, change), b);
      });
      return Exprs();
    };
    return kernel::map(builder, {abstract::gridOf(op.getOnA()), points.at(op.getOnA())}, replay)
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
  return llvm::any_of(steps, isTunable) || (shared && hasLines(*shared));
}

void runTunedSteps(Builder &builder, Block &steps, Value seeds, Value shape, Value round,
                   const Context &context) {
  Round(builder, steps, round, context).run(seeds, shape);
}

} // namespace approx::backward
