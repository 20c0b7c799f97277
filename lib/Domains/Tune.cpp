// alpha-CROWN. A row's bound is attained at one corner of the region by the relaxed network, and
// the bound's derivative in a line is the row's coefficient times the line's change at that point.
// So the gradient is the steps run in reverse, each replaced by the forward op that it undoes.
//
// Each bound has lines of its own, and a tighter bound never hurts a later one. So each layer is
// tuned for its own bounds in turn, and nothing is differentiated through earlier bounds.
// Nothing here bears on soundness but that a blend stays in [0, 1].
#include "Steps.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::backward {
namespace {

// Steps follow AdaMax: a running mean of the gradient, over a fading maximum of its size.
constexpr double kFirstStep = 1;
constexpr double kSlowing = 0.1;
constexpr double kMemory = 0.5;
constexpr double kFading = 0.9;

/// The last form that is made from `form` on the same layer, and so has the same lists.
Value lastOnLayer(Value form) {
  for (Operation *user : form.getUsers())
    if (isa<abstract::SubstituteOp, abstract::ConcretizeOp>(user))
      return lastOnLayer(user->getResult(0));
  return form;
}

class Replay {
public:
  Replay(Builder &builder, const Context &context, const Forms &first, const Tunings &tunings,
         Value round)
      : builder(builder), context(context), first(first), tunings(tunings), round(round) {}

  /// Improves every blend, given the forms of the pass that has just run.
  void run(Block &steps, const Forms &forms) {
    for (Operation &step : llvm::reverse(steps)) {
      const Value result = step.getResult(0);
      if (!result.use_empty() && !points.contains(result))
        points[result] = throughLinear(result);
      if (auto op = dyn_cast<abstract::SubstituteOp>(step))
        points[op.getForm()] = throughLines(op);
      if (auto op = dyn_cast<abstract::ConcretizeOp>(step))
        points[op.getForm()] = result.use_empty() ? corner(op, forms.at(result)) : withBias(op);
    }
  }

private:
  /// For each row, the point of the region at which its product is largest.
  Value corner(abstract::ConcretizeOp op, Value coefficients) {
    return kernel::map(builder, {.grid = abstract::gridOf(op), .like = coefficients},
                       [&](Body &body) {
                         const Interval box = boundsIn(body, context.lowered.at(op.getOver()));
                         const Options options(builder, body);
                         const Expr ball = options.ball();
                         const Expr isEuclidean = options.isEuclidean();
                         body.scan({}, [&](Body::Row) {
                           const Expr a = body.peek(coefficients);
                           const Expr dual =
                               (sqrt(body.total(kSquares)) + body.total(kLargest)).to(a.type());
                           const Expr moves = (dual > 0) & (isEuclidean | (abs(a) >= dual));
                           return select(a > 0, box.upper, box.lower) +
                                  select(moves, ball / dual * a, 0);
                         });
                         return Exprs();
                       })
        .rows;
  }

  Value throughLinear(Value form) {
    kernel::ContractSpec spec{abstract::gridOf(form), {}, {}, {}, 0, first.at(lastOnLayer(form))};
    SmallVector<Attribute> terms;
    for (OpOperand &use : form.getUses()) {
      auto op = cast<abstract::BacksubstituteOp>(use.getOwner());
      terms.push_back(op.getTerms()[use.getOperandNumber()]);
      spec.inputs.push_back({{}, points.at(op.getResult())});
    }
    spec.terms = builder.getArrayAttr(terms);
    spec.depth = depthFor(kernel::Summing::ByEdge, spec.terms);
    return kernel::contract(builder, spec, [](Body &, const Exprs &) { return Exprs(); }).rows;
  }

  Value withBias(abstract::ConcretizeOp op) {
    return kernel::map(builder, {abstract::gridOf(op), points.at(op.getResult())},
                       [&](Body &body) {
                         const Expr bias =
                             Centred::of(boundsIn(body, context.lowered.at(op.getOver()))).centre;
                         body.scan({}, [&](Body::Row row) { return row.entry + bias; });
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
  const Context &context;
  const Forms &first;
  const Tunings &tunings;
  Value round;
  /// For each form, the relaxed network's values on its layer at each row's corner.
  Forms points;
};

} // namespace

void tune(Builder &builder, Block &steps, const Forms &first, const Context &context,
          function_ref<Forms(const Tunings &)> pass) {
  Tunings tunings;
  for (auto op : steps.getOps<abstract::SubstituteOp>()) {
    const auto zeros = [&] {
      return kernel::map(builder, {.grid = abstract::gridOf(op), .like = first.at(lastOnLayer(op))},
                         [](Body &) { return Exprs(); })
          .rows;
    };
    tunings[op] = {zeros(), zeros(), zeros(), zeros()};
  }
  if (tunings.empty())
    return;
  kernel::repeat(builder, placeOf(builder, APPROX_BOUNDS_STEPS), [&](Value round) {
    Replay(builder, context, first, tunings, round).run(steps, pass(tunings));
  });
}

} // namespace approx::backward
