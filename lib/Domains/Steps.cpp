// The rules of back-substitution: Fast-Lin and CROWN.
#include "Steps.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::backward {
namespace {

bool isPlane(Value form) { return isa<kernel::PlaneType>(form.getType()); }

/// For a kernel that visits a form's entries.
kernel::MapSpec over(Value form, bool isSparse) {
  return {kernel::gridOf(form), isPlane(form) ? Value() : form, isSparse};
}

/// Calls `visit` on this neuron's entry in each row. The form stays as it is.
Exprs forEachEntry(const Body &body, Value form, function_ref<void(Expr)> visit) {
  if (isPlane(form))
    visit(body.get(form));
  else
    body.scan({}, [&](Body::Row row) {
      visit(row.entry);
      return row.entry;
    });
  return {};
}

/// The form that such a kernel leaves.
Value after(const Buffers &visited, Value form) { return isPlane(form) ? form : visited.rows; }

/// Coefficients that underflow are off by an amount that does not shrink with them.
Expr underflowCost(Rounding rounding, Interval bounds) {
  return rounding.tiny * (1 + magnitudeOf(bounds));
}

Value backsubstitute(Builder &builder, abstract::BacksubstituteOp op, const Forms &forms,
                     const Context &context) {
  const Rounding rounding(abstract::gridOf(op).element);
  kernel::ContractSpec spec = productOf(op, forms, context);
  // A neuron that is exactly zero adds nothing to a form, whatever its coefficient.
  const Buffers &onto = context.lowered.at(op.getOnto());
  if (spec.absolute.empty() && kernel::isSparse(onto.planes[0]))
    spec.wanted = {onto.planes[0], onto.planes[1]};
  // As at a maximum, whose losers get nothing.
  spec.sparse =
      spec.absolute.empty() &&
      llvm::all_of(spec.terms.getAsRange<net::TermAttr>(),
                   [](net::TermAttr term) { return term.isDiagonal(); }) &&
      llvm::any_of(spec.inputs, [](const Buffers &form) { return kernel::isSparse(form.rows); });
  const Buffers product = kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    const Expr cost = underflowCost(rounding, boundsIn(body, context.lowered.at(op.getOnto())));
    if (!sums.empty())
      body.tally(kConstant, cost);
    else
      body.scan({}, [&](Body::Row row) {
        body.tally(kConstant, cost);
        if (context.isTwoSided)
          body.tally(kOpposite, cost);
        return row.entry;
      });
    return sums;
  });
  return product.all().front();
}

Value concretize(Builder &builder, Value form, const Buffers &box, const Context &context,
                 bool withBall) {
  const Rounding rounding(kernel::gridOf(form).element);
  const auto charge = [&](Body &body) {
    const Interval given = boundsIn(body, box);
    const Expr pad =
        (tallyError(rounding, context) + rounding.ofSum(4)) * magnitudeOf(given) + rounding.tiny;
    const Interval wide{given.lower - pad, given.upper + pad};
    const Expr hasBall = withBall ? ballOf(body) > 0 : Expr();
    const Expr isRound = withBall ? isEuclidean(body) : Expr();
    return forEachEntry(body, form, [&](Expr entry) {
      body.tally(kConstant, entry * select(entry > 0, wide.upper, wide.lower));
      if (context.isTwoSided)
        body.tally(kOpposite, -entry * select(entry > 0, wide.lower, wide.upper));
      if (withBall) {
        body.tally(kSquares, entry * entry + rounding.tiny, hasBall & isRound);
        body.tally(kLargest, abs(entry), hasBall & !isRound);
      }
    });
  };
  return after(kernel::map(builder, over(form, kernel::isSparse(form)), charge), form);
}

} // namespace

double tallyError(Rounding rounding, const Context &context) {
  return rounding.ofSum(12) + sumError(context.mostTallied);
}

Value substitute(Builder &builder, Value form, const Buffers &relaxation, const Tuning &tuning,
                 const Context &context) {
  return kernel::map(builder, over(form, kernel::isSparse(relaxation.planes[0])),
                     [&](Body &body) {
                       const Lines lines = Lines::of(body, relaxation);
                       const Expr gap =
                           context.isTwoSided ? body.get(relaxation.planes.back()) : Expr();
                       body.scan({}, [&](Body::Row row) {
                         if (context.isTwoSided)
                           body.tally(kOpposite, lines.costOf(-row.entry, lines.usual(-row.entry)) +
                                                     abs(row.entry) * gap);
                         if (tuning.blend)
                           body.poke(tuning.coefficient, row.entry);
                         const Line line = tuning.blend
                                               ? lines.tuned(row.entry, body.peek(tuning.blend))
                                               : lines.usual(row.entry);
                         body.tally(kConstant, lines.costOf(row.entry, line));
                         return row.entry * line.slope;
                       });
                       return Exprs();
                     })
      .rows;
}

kernel::ContractSpec productOf(Grid grid, ArrayAttr terms, ArrayRef<Value> forms, int64_t depth,
                               Value like) {
  kernel::ContractSpec spec{grid, terms, {}, {}, depth, like};
  for (const Value form : forms)
    spec.inputs.push_back(Buffers::of(form));
  if (isPlane(forms.front()))
    spec.absolute = {false};
  return spec;
}

kernel::ContractSpec productOf(abstract::BacksubstituteOp op, const Forms &forms,
                               const Context &context) {
  kernel::ContractSpec spec =
      productOf(abstract::gridOf(op), net::transposed(op.getTerms().getValue()),
                llvm::map_to_vector(op.getForms(), [&](Value form) { return forms.at(form); }),
                static_cast<int64_t>(op.getDepth()));
  for (const Value weights : op.getWeights())
    spec.weights.push_back(context.lowered.at(weights).planes[0]);
  return spec;
}

Value replayLinear(Builder &builder, Value form, const Forms &points, Value like,
                   const Context &context) {
  SmallVector<Attribute> terms;
  SmallVector<Value> inputs;
  SmallVector<Value> weights;
  for (OpOperand &use : form.getUses()) {
    auto op = cast<abstract::BacksubstituteOp>(use.getOwner());
    terms.push_back(op.getTerms()[use.getOperandNumber()]);
    inputs.push_back(points.at(op.getResult()));
    if (const Value own =
            net::weightsByTerm(op.getTerms(), op.getWeights())[use.getOperandNumber()])
      weights.push_back(context.lowered.at(own).planes[0]);
  }
  const ArrayAttr all = builder.getArrayAttr(terms);
  const int64_t depth = depthFor(like ? kernel::Summing::ByEdge : kernel::Summing::Running, all);
  kernel::ContractSpec spec = productOf(abstract::gridOf(form), all, inputs, depth, like);
  spec.weights = std::move(weights);
  return kernel::contract(builder, spec, [](Body &, const Exprs &sums) { return sums; })
      .all()
      .front();
}

Lines Lines::of(const Body &body, const Buffers &lines) {
  const Exprs p = body.get(lines.planes);
  return {{p[0], p[1]}, {p[2], p[3]}, {p[4], p[5]}, {p[6], p[7]}, p[8]};
}

Exprs Lines::planes() const {
  Exprs planes;
  for (const Line line : {above, below, aboveShift, belowShift})
    planes.append({line.slope, line.intercept});
  planes.push_back(floor);
  return planes;
}

Lines Lines::widened(const Relaxation &lines, Interval x, int64_t depth, const Context &context) {
  const Rounding rounding(x.lower.type());
  const auto widen = [&](Side side, double outward) {
    const auto [usual, other] = side;
    // Blending rounds 6 times at most, in units of the larger line, and substituting once
    // more.
    const Expr error =
        rounding.ofSum(depth + 8) * (most(abs(usual.slope), abs(other.slope)) * magnitudeOf(x)) +
        (tallyError(rounding, context) + rounding.ofSum(8)) *
            most(abs(usual.intercept), abs(other.intercept));
    const Expr pad = select(differs(usual.slope, 0) | differs(other.slope, 0) |
                                differs(usual.intercept, 0) | differs(other.intercept, 0),
                            error * (rounding.covering(8) + 2 * tallyError(rounding, context)) +
                                rounding.tiny * (1 + magnitudeOf(x)),
                            0);
    return std::pair(Line{usual.slope, usual.intercept + scaled(outward, pad)},
                     Line{other.slope - usual.slope, other.intercept - usual.intercept});
  };
  const auto [above, aboveShift] = widen(lines.above, 1);
  const auto [below, belowShift] = widen(lines.below, -1);
  return {above, below, aboveShift, belowShift, underflowCost(rounding, x)};
}

Line Lines::usual(Expr coefficient) const { return either(coefficient > 0, above, below); }
Line Lines::shift(Expr coefficient) const {
  return either(coefficient > 0, aboveShift, belowShift);
}

Line Lines::tuned(Expr coefficient, Expr blend) const {
  const Line from = usual(coefficient);
  const Line by = shift(coefficient);
  return {from.slope + blend * by.slope, from.intercept + blend * by.intercept};
}

Buffers relax(Builder &builder, abstract::RelaxOp op, const Neuronwise &layer,
              const Context &context) {
  const Buffers &over = context.lowered.at(op.getOver());
  const Grid grid = abstract::gridOf(op);
  return kernel::map(builder, {.grid = grid, .sparse = layer.makesZeros()}, [&](Body &body) {
    const Interval x = boundsIn(body, over);
    const bool mayBeParallel = kernel::findField(op, kernel::kArguments, "parallel").size > 0;
    const Relaxation lines = layer.linesAround(
        body, x,
        mayBeParallel ? isSet(body, "parallel") : Expr::integer(builder, builder.getI1Type(), 0));
    const Lines widened = Lines::widened(lines, x, static_cast<int64_t>(op.getDepth()), context);
    Exprs planes = widened.planes();
    // What it costs a line to take the other one's slope. The factor covers all that then rounds.
    const Expr turn = abs(widened.above.slope - widened.below.slope);
    if (context.isTwoSided)
      planes.push_back(select(equals(turn, 0), 0, 1.125 * turn * magnitudeOf(x) + widened.floor));
    return planes;
  });
}

Buffers offset(Builder &builder, abstract::OffsetOp op, ArrayRef<Buffers> inputs) {
  const Grid grid = abstract::gridOf(op);
  const AffineError error(op, grid, op.getTerms());
  kernel::ContractSpec spec{grid, op.getTerms(), {}, {true}, error.depth};
  spec.weights = weightsOf(op, inputs);
  for (auto [term, input] : llvm::zip(op.getTerms().getAsRange<net::TermAttr>(), inputs))
    spec.inputs.push_back(
        kernel::map(builder, kernel::MapSpec::as(input.planes[0]), [&](Body &body) {
          return Exprs{error.operand(term, body.constant(0), magnitudeOf(boundsIn(body, input)),
                                     static_cast<int64_t>(op.getDepth()))};
        }));
  const bool hasBall = isa<abstract::RegionType>(op.getInputs()[0].getType());
  return kernel::contract(builder, spec, [&](Body &body, const Exprs &sums) {
    const auto share = [&](net::TermAttr term) {
      return error.shareOf(term, static_cast<int64_t>(op.getDepth()));
    };
    const Expr product = hasBall ? sums[0] + error.ofBall(body, share) : sums[0];
    return planesOf(error.bias(addendOf(body, op, inputs), product).ends(error.rounding));
  });
}

Value chargeForLoading(Builder &builder, Value form, const Buffers &box) {
  const Grid grid = kernel::gridOf(form);
  const Rounding rounding(grid.element);
  // Unless there is an objective, each row is zero in all channels but one.
  constexpr int64_t kFewChannels = 32;
  const auto charge = [&](Body &body) {
    const Interval y = boundsIn(body, box);
    // Once from a decimal, and once to this precision.
    const Expr error = rounding.ofSum(3) * magnitudeOf(y) + rounding.tiny;
    const Expr floor = underflowCost(rounding, y);
    return forEachEntry(body, form,
                        [&](Expr entry) { body.tally(kConstant, abs(entry) * error + floor); });
  };
  return after(kernel::map(builder, over(form, grid.channels > kFewChannels), charge), form);
}

Forms runOwnSteps(Builder &builder, Block &steps, Value seeds, const Context &context,
                  function_ref<Value(abstract::SubstituteOp, const Forms &)> through,
                  const Tunings &tunings) {
  Forms forms{{steps.getArgument(0), seeds}};
  for (Operation &step : steps) {
    if (isa<abstract::ContinueOp>(step))
      break;
    if (auto op = dyn_cast<abstract::SubstituteProductOp>(step)) {
      for (const OpResult factor : op.getResults()) {
        const Value rows =
            substituteProduct(builder, forms.at(op.getForm()), context.lowered.at(op.getPlanes()),
                              factor.getResultNumber(), tunings.lookup(op));
        forms[factor] = rows;
      }
      continue;
    }
    const Value rows =
        TypeSwitch<Operation *, Value>(&step)
            .Case([&](abstract::BacksubstituteOp op) {
              return backsubstitute(builder, op, forms, context);
            })
            .Case([&](abstract::SubstituteOp op) { return through(op, forms); })
            .Case([&](abstract::ConcretizeOp op) {
              return concretize(builder, forms.at(op.getForm()), context.lowered.at(op.getOver()),
                                context, isa<abstract::RegionType>(op.getOver().getType()));
            });
    forms[step.getResult(0)] = rows;
  }
  return forms;
}

Value runShared(Builder &builder, abstract::ContinueOp op, ValueRange inputs,
                const Context &context, function_ref<Value(Block &, ValueRange)> build) {
  abstract::StepsOp shared = op.shared();
  // Rows that are sparse are stored in another way, and so need a routine of their own.
  const std::pair<Operation *, int> key(shared,
                                        2 * inputs.size() + kernel::isSparse(inputs.front()));
  if (!context.routines.contains(key)) {
    const OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(shared);
    const kernel::RoutineOp routine =
        kernel::routine(builder, inputs.getTypes(), [&](ValueRange arguments) {
          return kernel::RowsList{build(*shared.getBody(), arguments)};
        });
    context.routines[key] = routine;
  }
  return kernel::call(builder, context.routines.at(key), inputs).front();
}

Value runSteps(Builder &builder, Block &steps, Value seeds, const Context &context) {
  const Forms forms = runOwnSteps(
      builder, steps, seeds, context, [&](abstract::SubstituteOp op, const Forms &sofar) {
        return substitute(builder, sofar.at(op.getForm()), context.lowered.at(op.getLines()), {},
                          context);
      });
  auto next = dyn_cast<abstract::ContinueOp>(steps.back());
  if (!next)
    return forms.at(steps.back().getResult(0));
  return runShared(builder, next, forms.at(next.getForm()), context,
                   [&](Block &shared, ValueRange arguments) {
                     return runSteps(builder, shared, arguments[0], context);
                   });
}

Block *sharedAfter(Block &steps) {
  auto next = dyn_cast<abstract::ContinueOp>(steps.back());
  return next ? next.shared().getBody() : nullptr;
}

Expr boundOfRow(const Body &body, Expr identity, const Context &context, Body::Tally constant) {
  const Rounding rounding(identity.type());
  const Expr dual = sqrt(body.total(kSquares, identity)) + body.total(kLargest, identity);
  const Expr ofBall = body.read("ball") * dual * (1 + 2 * tallyError(rounding, context));
  const Expr total = roundedUp(body.total(constant, identity) + (ofBall + rounding.tiny));
  return select(identity >= 0, roundedUp(total.to(identity.type())), NAN);
}

} // namespace approx::backward
