// beta-CROWN: the Lagrangian dual of one subproblem. Each unstable neuron has a slope, alpha, and a
// multiplier on its range, beta. Any values give a true bound, so the search for good ones has no
// error terms. Both add to the row's coefficient on the neuron, and the bound's derivative in that
// is the neuron's value in the relaxed network, at the corner where the bound is attained.
#include "Steps.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::backward {
namespace {

/// Any bound holds on a part that is empty.
constexpr double kBoundOfNothing = -1e30;

/// One activation.
struct Layer {
  std::unique_ptr<Activation> function;
  Buffers lines;
  Buffers whole; ///< Its box before any split.
  Buffers part;  ///< And after them, with the slots.
  double number; ///< From 1 at the last layer.
  bool isFactor; ///< Then a split can gain even where the activation is straight.

  // Planes that the rounds change.
  Value alpha{}, beta{};
  Value rate{};     ///< Grows while the gradient keeps its sign.
  Value gradient{}; ///< The last.
  Value velocity{};
  Value coefficient{}; ///< On the activation's result.

  Expr slotIn(const Body &body) const { return body.get(part.planes[2]); }

  /// What the multipliers hold it to. A part that ends short of a jump stands for all up to it.
  Interval rangeIn(const Body &body) const {
    const Interval range = boundsIn(body, part);
    return hasLevels(function->pieces())
               ? Interval{roundedDown(range.lower), roundedUp(range.upper)}
               : range;
  }
};

/// A multiplier adds beta * (x - end), for the end of the range that makes that not negative.
Expr endFor(Expr beta, Interval range) { return select(beta > 0, range.lower, range.upper); }

class Dual {
public:
  Dual(Builder &builder, abstract::DualOp op, const Context &context)
      : builder(builder), op(op), steps(*op.getBody()), context(context),
        rounding(abstract::gridOf(op.getInput()).element),
        splitsJumps(kernel::findField(op, kernel::kResults, "jump").size > 0) {}

  void run() {
    const Grid outputs = abstract::gridOf(op.getInput());
    const Value seed = plane({outputs}, [&](Body &body) {
      return body.read("form", op.getOrder()).to(outputs.element);
    });
    for (auto step : steps.getOps<abstract::SubstituteOp>())
      layers.try_emplace(step, load(step));
    if (!layers.empty())
      kernel::repeat(builder, "steps", [&](Value round) { replay(estimate(seed), round); });
    prove(seed);
  }

private:
  Value plane(const kernel::MapSpec &spec, function_ref<Expr(Body &)> number) {
    return kernel::map(builder, spec, [&](Body &body) { return Exprs{number(body)}; }).planes[0];
  }

  /// Whether a product or a log-sum-exp reads the form's layer.
  static bool isOnFactor(Value form) {
    auto sum = form.getDefiningOp<abstract::BacksubstituteOp>();
    return sum && llvm::any_of(sum.getWeights(), [](Value weights) {
             return !weights.getDefiningOp<abstract::LineariseDifferenceOp>();
           });
  }

  Layer load(abstract::SubstituteOp step) {
    auto relax = step.getLines().getDefiningOp<abstract::RelaxOp>();
    auto split = relax.getOver().getDefiningOp<abstract::SplitOp>();
    Layer layer{activations().find(relax.getFunctionAttr()), context.lowered.at(relax),
                context.lowered.at(split.getInput()),        context.lowered.at(split),
                static_cast<double>(layers.size() + 1),      isOnFactor(step.getForm())};
    const Buffers state = kernel::map(builder, {abstract::gridOf(relax)}, [&](Body &body) {
      const Expr zero = body.constant(0);
      const Expr slot = layer.slotIn(body);
      const auto read = [&](StringRef field) { return body.readRow(field, slot).to(zero.type()); };
      Exprs planes = body.where(slot >= 0, Exprs(3, zero), [&] {
        const Expr beta = read("beta");
        return Exprs{clamp(read("alpha"), zero, zero.like(1)), select(isFinite(beta), beta, 0),
                     max(read("rate"), 0)};
      });
      planes.append(3, zero);
      return planes;
    });
    const std::array places{&layer.alpha,    &layer.beta,     &layer.rate,
                            &layer.gradient, &layer.velocity, &layer.coefficient};
    for (auto [place, made] : llvm::zip_equal(places, state.planes))
      *place = made;
    return layer;
  }

  /// Goes back for the coefficients alone.
  Forms estimate(Value seed) {
    Forms forms{{steps.getArgument(0), seed}};
    for (Operation &step : steps) {
      Value form = forms.at(step.getOperand(0));
      if (auto linear = dyn_cast<abstract::BacksubstituteOp>(step)) {
        kernel::ContractSpec spec = productOf(linear, forms, context);
        spec.depth = depthFor(kernel::Summing::Running, spec.terms);
        form = kernel::contract(builder, spec, [](Body &, Exprs sums) { return sums; }).planes[0];
      } else if (isa<abstract::SubstituteOp>(step)) {
        form = estimateThrough(layers.at(&step), form);
      }
      forms[step.getResult(0)] = form;
    }
    return forms;
  }

  // Lines are read anew in a `where`, so that a stable neuron loads only the planes that it needs.
  Value estimateThrough(const Layer &layer, Value form) {
    return plane(kernel::MapSpec::as(layer.lines.planes[0]), [&](Body &body) {
      const Expr a = body.get(form);
      const Expr usual = a * Lines::of(body, layer.lines).above.slope;
      return body.where(layer.slotIn(body) >= 0, usual, [&] {
        body.set(layer.coefficient, a);
        const Line line = Lines::of(body, layer.lines).tuned(a, body.get(layer.alpha));
        return Exprs{a * line.slope + body.get(layer.beta)};
      })[0];
    });
  }

  /// Runs the relaxed network from the corner, up to its last activation, and takes a step.
  void replay(const Forms &forms, Value round) {
    Forms points;
    size_t left = layers.size();
    for (Operation &step : llvm::reverse(steps)) {
      if (left == 0)
        return;
      const Value result = step.getResult(0);
      if (!result.use_empty() && !points.contains(result))
        points[result] = replayLinear(builder, result, points, nullptr, context);
      if (auto end = dyn_cast<abstract::ConcretizeOp>(step)) {
        points[end.getForm()] = result.use_empty()
                                    ? corner(end, forms.at(result))
                                    : withBias(end, points.at(result), forms.at(result));
      } else if (auto activation = dyn_cast<abstract::SubstituteOp>(step)) {
        points[activation.getForm()] = replayThrough(layers.at(&step), points.at(result), round);
        --left;
      }
    }
  }

  Value corner(abstract::ConcretizeOp end, Value form) {
    return plane({abstract::gridOf(end)}, [&](Body &body) {
      return cornerOf(boundsIn(body, context.lowered.at(end.getOver())), body.get(form));
    });
  }

  Value withBias(abstract::ConcretizeOp end, Value point, Value form) {
    auto offset = end.getOver().getDefiningOp<abstract::OffsetOp>();
    return plane({abstract::gridOf(end)}, [&](Body &body) {
      return body.get(point) +
             (offset.getRemainder()
                  ? cornerOf(boundsIn(body, context.lowered.at(offset)), body.get(form))
                  : body.lookup(offset.getBiasAttr()));
    });
  }

  Value replayThrough(const Layer &layer, Value point, Value round) {
    return plane(kernel::MapSpec::as(layer.lines.planes[0]), [&](Body &body) {
      const Expr x = body.get(point);
      const Line usual = Lines::of(body, layer.lines).above;
      return body.where(layer.slotIn(body) >= 0, usual.slope * x + usual.intercept, [&] {
        const Lines lines = Lines::of(body, layer.lines);
        const Expr a = body.get(layer.coefficient);
        const Line line = lines.tuned(a, body.get(layer.alpha));
        descend(body, layer, x, a, lines.shift(a), body.round(round));
        return Exprs{line.slope * x + line.intercept};
      })[0];
    });
  }

  /// Changes the coefficient on the neuron against its gradient: by alpha while that has room, and
  /// otherwise by beta.
  void descend(const Body &body, const Layer &layer, Expr x, Expr a, Line shift, Expr round) const {
    constexpr double kFaster = 1.3;
    constexpr double kSlower = 0.6;
    constexpr double kLeastRate = 0.02;
    constexpr double kMostRate = 1.5;
    constexpr double kSmallGradient = 0.03; // Of the neuron's range. Below it, steps shrink.
    constexpr double kShareOfExcess = 0.1;
    constexpr double kLeastWidth = 1e-4;
    constexpr double kMomentum = 0.4;
    constexpr double kCooling = 0.8; // By the last round.
    const Interval range = boundsIn(body, layer.part);
    const Interval whole = boundsIn(body, layer.whole);
    const Expr alpha = body.get(layer.alpha);
    const Expr beta = body.get(layer.beta);
    const Expr lever = a * shift.slope;
    const Expr ofAlpha = x + shift.intercept / shift.slope;
    const Expr hasRoom = select(ofAlpha * lever > 0, alpha > 0, alpha < 1) & differs(lever, 0);
    const Expr ofBeta =
        x - select(differs(beta, 0), endFor(beta, range), clamp(x, range.lower, range.upper));
    const Expr takesAlpha = hasRoom & equals(beta, 0);
    const Expr gradient = select(takesAlpha, ofAlpha, ofBeta);

    const Expr agreement = gradient * body.get(layer.gradient);
    const Expr change = select(agreement > 0, kFaster, select(agreement < 0, a.like(kSlower), 1));
    const Expr last = body.get(layer.rate);
    const Expr rate =
        select(last > 0, clamp(last * change, a.like(kLeastRate), a.like(kMostRate)), 0);
    Expr width = whole.upper - whole.lower + rounding.tiny;
    if (splitsJumps) // Earlier splits may have left it no width, and steps are measured by that.
      width = width + abs(gradient) + kLeastWidth * (1 + magnitudeOf(whole));
    const Expr share = gradient / (abs(gradient) + kSmallGradient * width);
    const Expr kept = select(differs(gradient, 0), kMomentum * body.get(layer.velocity), 0);
    // The excess lets a multiplier start where the row has no coefficient.
    const Expr scale = abs(a) + abs(beta) +
                       select(equals(a, 0), kShareOfExcess * numberIn(body, "excess") / width, 0);
    const Expr velocity = kept - rate * share * scale;
    const Expr move =
        numberIn(body, "pace") * velocity * (1 - kCooling * round / numberIn(body, "steps"));
    const Expr moved = beta + move;
    body.set(layer.alpha,
             select(takesAlpha, clamp(alpha + move / lever, a.like(0), a.like(1)), alpha));
    body.set(layer.beta, select(takesAlpha | !(moved * beta >= 0), 0, moved));
    body.set(layer.rate, rate);
    body.set(layer.gradient, gradient);
    body.set(layer.velocity, velocity);
  }

  void prove(Value seed) {
    chargeForLoading(builder, seed, context.lowered.at(op.getInput()));
    const Forms forms = runOwnSteps(
        builder, steps, seed, context, [&](abstract::SubstituteOp step, const Forms &sofar) {
          const auto depth = step.getLines().getDefiningOp<abstract::RelaxOp>().getDepth();
          return proveThrough(layers.at(step), sofar.at(step.getForm()),
                              static_cast<int64_t>(depth), lossPerRadius(step.getForm(), sofar));
        });
    Operation &last = steps.back();
    if (auto inputs = last.getOperands().back().getDefiningOp<abstract::GivenOp>())
      output(builder, {{forms.at(last.getResult(0))}, {}}, "slopes", inputs.getOrder());
    const Grid single{{1, 1}, abstract::gridOf(op.getInput()).element};
    kernel::map(builder, {single}, [&](Body &body) {
      body.write(roundedUp(body.total(kConstant) + rounding.tiny), "bound");
      return Exprs();
    });
  }

  /// For each neuron of the form's layer, what the remainders of the products that read it add to
  /// the bound, for each unit of its radius. Null if there are no such products.
  Value lossPerRadius(Value form, const Forms &forms) {
    auto sum = form.getDefiningOp<abstract::BacksubstituteOp>();
    if (!sum || sum.getWeights().empty())
      return nullptr;
    SmallVector<Attribute> terms;
    SmallVector<Value> sizes;
    SmallVector<Value> doubts;
    for (auto [later, term, weights] :
         llvm::zip(sum.getForms(), sum.getTerms(),
                   net::weightsByTerm(sum.getTerms(), sum.getWeights()))) {
      if (!weights)
        continue;
      terms.push_back(term);
      sizes.push_back(plane({abstract::gridOf(later)},
                            [&](Body &body) { return abs(body.get(forms.at(later))); }));
      doubts.push_back(context.lowered.at(weights).planes[1]);
    }
    const ArrayAttr back = net::transposed(terms);
    kernel::ContractSpec spec =
        productOf(abstract::gridOf(form), back, sizes, depthFor(kernel::Summing::Running, back));
    spec.weights = std::move(doubts);
    return kernel::contract(builder, spec, [](Body &, Exprs sums) { return sums; }).planes[0];
  }

  Value proveThrough(const Layer &layer, Value form, int64_t depth, Value losses) {
    return plane(kernel::MapSpec::as(layer.lines.planes[0]), [&](Body &body) {
      const Expr a = body.get(form);
      const Lines plain = Lines::of(body, layer.lines);
      const Line usual = plain.usual(a);
      const Exprs stable{a * usual.slope, plain.costOf(a, usual), a.like(0)};
      const Exprs through = body.where(layer.slotIn(body) >= 0, stable, [&] {
        const Lines lines = Lines::of(body, layer.lines);
        const Line line = lines.tuned(a, body.get(layer.alpha));
        const Interval range = layer.rangeIn(body);
        const Expr beta = body.get(layer.beta);
        // Adding beta rounds once, the sum that follows `depth` times, and tallying the rest.
        const Expr error = (rounding.ofSum(depth + 6) + 2 * tallyError(rounding, context)) *
                           (abs(a * line.slope) + abs(beta)) * magnitudeOf(range) *
                           rounding.covering(4);
        report(body, layer, a, line, losses);
        Exprs planes{
            a * line.slope + beta, lines.costOf(a, line),
            select(differs(beta, 0), (error + lines.floor) - beta * endFor(beta, range), 0)};
        if (splitsJumps)
          planes[2] = select(isEmpty(body, layer), kBoundOfNothing, planes[2]);
        return planes;
      });
      body.tally(kConstant, through[1]);
      body.tally(kConstant, through[2]);
      return through[0];
    });
  }

  /// Whether earlier splits have moved the neuron out of the range that its own allow.
  static Expr isEmpty(const Body &body, const Layer &layer) {
    const Interval whole = boundsIn(body, layer.whole);
    const Expr lower = body.readRow("split_lower", layer.slotIn(body));
    const Expr upper = body.readRow("split_upper", layer.slotIn(body));
    return (lower > whole.upper.to(lower.type())) | (upper < whole.lower.to(upper.type()));
  }

  /// Writes the tuned values, and what the search needs to choose a split.
  void report(const Body &body, const Layer &layer, Expr a, Line line, Value losses) const {
    const Expr slot = layer.slotIn(body);
    const Interval range = boundsIn(body, layer.part);
    Expr point = splitPoint(*layer.function, range);
    const bool hasJumps = hasLevels(layer.function->pieces());
    Expr ofProducts = a.like(0);
    if (losses) {
      constexpr double kNarrowest = 1024; // Roundings. A factor that narrow is as good as fixed.
      const Interval image = formula::imageOf(*layer.function, range);
      const Expr middle = Centred::of(range).centre;
      const Expr width = image.upper - image.lower;
      const Expr varies = width > kNarrowest * rounding.unit * magnitudeOf(image) + rounding.tiny;
      const Expr isInside = (middle > range.lower) & (middle < range.upper);
      if (!hasJumps && layer.isFactor)
        point = select(!isFinite(point) & varies & isInside, middle, point);
      ofProducts = 0.5 * width * body.get(losses);
    }
    Expr gap =
        a * (line.slope * point + line.intercept - formula::evaluate(*layer.function, point)) +
        ofProducts;
    Expr jump = a.like(0);
    if (hasJumps) {
      const Lines lines = Lines::of(body, layer.lines);
      gap = abs(a) * (lines.above.intercept - lines.below.intercept) + ofProducts;
      jump = layer.number * sideOfJump(*layer.function, range, point);
    }
    if (splitsJumps)
      body.writeRow(jump, "jump", slot);
    // Where the line touches the graph at the point, a split still tightens later rounds a little.
    constexpr double kWorthOfRange = 0.001;
    body.writeRow(body.get(layer.alpha), "tuned_alpha", slot);
    body.writeRow(body.get(layer.beta), "tuned_beta", slot);
    body.writeRow(body.get(layer.rate), "tuned_rate", slot);
    body.writeRow(point, "point", slot);
    body.writeRow(gap + kWorthOfRange * abs(a) * (range.upper - range.lower), "cost", slot);
  }

  Builder &builder;
  abstract::DualOp op;
  Block &steps;
  const Context &context;
  const Rounding rounding;
  const bool splitsJumps;
  DenseMap<Operation *, Layer> layers;
};

} // namespace

void dual(Builder &builder, abstract::DualOp op, const Context &context) {
  Dual(builder, op, context).run();
}

} // namespace approx::backward
