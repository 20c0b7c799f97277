#include "Sweep.h"

#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"
#include "approx/module.h"

using namespace mlir;

namespace approx {

using namespace abstract;

namespace {

/// Whether it bounds hidden layers so.
bool backsubstitutes(Method method) {
  return method == Method::Crown || method == Method::AlphaCrown;
}

bool hasWholeWeights(net::LinearOp layer) {
  return !layer.getBiasRadius() &&
         llvm::all_of(layer.getTerms().getAsRange<net::TermAttr>(), [](net::TermAttr term) {
           return term.relativeError() == 0 && isWhole(term.getMatrices());
         });
}

/// Gives each neuron of `value` the weight times one number.
net::TermAttr spreadOver(Value value, double weight) {
  return net::sumOfAll(value.getContext(), net::shapeOf(value), weight).transposed();
}

net::TermAttr sumOver(Value value) {
  return net::sumOfAll(value.getContext(), net::shapeOf(value));
}

net::TermAttr copyOf(Value value) {
  return net::TermAttr::identity(value.getContext(), net::shapeOf(value));
}

/// Whether an elementwise product reads this factor neuron by neuron.
bool isCopied(OpOperand &factor) {
  return factor.get().getType() == factor.getOwner()->getResult(0).getType() &&
         net::factorsFrom(factor) == copyOf(factor.get());
}

/// For margins, one more form reaches the last layer's inputs for each of its terms.
Depths depthsFor(const Network &network, bool forMargins) {
  Depths depths = backwardDepths(network);
  if (auto last = network.output.getDefiningOp<net::LinearOp>(); last && forMargins)
    for (const Value input : last.getInputs()) {
      SmallVector<Attribute> terms = network.readersOf(input);
      terms.append(llvm::count(last.getInputs(), input), copyOf(input));
      depths[input] = depthFor(kernel::Summing::ByEdge, net::transposed(terms));
    }
  return depths;
}

} // namespace

Depths backwardDepths(const Network &network) {
  Depths depths;
  for (Operation *layer : network.layers)
    for (const Value value : layer->getOperands())
      if (const SmallVector<Attribute> terms = network.readersOf(value); !terms.empty())
        depths[value] = depthFor(kernel::Summing::ByEdge, net::transposed(terms));
  return depths;
}

Fields regionArguments(const Network &network, Method method) {
  Fields fields = Fields(network)
                      .reals({"center", "radius"}, network.inputSize())
                      .reals({"clip_low", "clip_high", "ball"})
                      .integers({"norm"});
  if (method != Method::Ibp)
    fields.integers({"parts"});
  if (method >= Method::Zonotope)
    fields.integers({"parallel", "symbols"});
  if (backsubstitutes(method))
    fields.integers({"hidden_parts"});
  if (method == Method::AlphaCrown)
    fields.integers({"steps"});
  return fields;
}

void addObjective(const Network &network, Fields &arguments, Fields &results) {
  arguments.integers({"forms"}).reals({"objective"}, {Fields::kRows, network.outputSize()});
  results.reals({"bounds"}, approx_bounds_rows(network.outputSize()))
      .reals({"slopes"}, {Fields::kRows, network.inputSize()});
}

Sweep::Sweep(ImplicitLocOpBuilder &builder, const Network &network, Method last, Type element,
             bool forMargins)
    : builder(builder), network(network), depths(depthsFor(network, forMargins)),
      wantedWhole(findWantedWhole(network)), screening(network), method(last), element(element),
      tightensHiddenLayers(affordsTighteningHiddenLayers(network)),
      tunesHiddenLayers(last == Method::AlphaCrown && affordsTuningHiddenLayers(network)) {
  if (last == Method::BetaCrown) {
    region = GivenOp::create(builder, typeFor<BoxType>(network.input), "input", Value(),
                             network.inputOrder);
    start(region);
    return;
  }
  region = RegionOp::create(builder, typeFor<RegionType>(network.input), network.inputOrder);
  const Value hull = HullOp::create(builder, typeFor<BoxType>(network.input), region);
  if (last >= Method::Crown && gainsFromZonotope(network)) {
    method = Method::Zonotope;
    start(hull);
    method = last;
    earlier = std::exchange(known, DenseMap<Value, Facts>());
  }
  if (backsubstitutes(last) && tightensHiddenLayers && !forMargins &&
      kernel::findField(hull.getDefiningOp(), kernel::kArguments, "forms").size > 0)
    markReach();
  start(hull);
}

// Outputs that share one site nearly always reach all the neurons before them.
void Sweep::markReach() {
  if (net::shapeOf(network.output).sites == 1 || llvm::any_of(network.layers, net::isLinearised))
    return;
  const auto sum = [&](Value value, ValueRange marks, Uses uses) -> Value {
    return ReachOp::create(builder, typeFor<PointType>(value), marks,
                           net::transposed(llvm::map_to_vector(uses, termOf)));
  };
  const auto enter = [&](Operation *layer, Value marks) {
    return reached[layer->getResult(0)] = marks;
  };
  network.walkBack(
      network.output,
      SupportOp::create(builder, typeFor<PointType>(network.output), network.outputOrder),
      {sum, enter});
}

void Sweep::writeOutputs() {
  Facts &outputs = known[network.output];
  if (method == Method::Ibp || method == Method::BetaCrown)
    OutputOp::create(builder, outputs.box, "output", network.outputOrder);
  if (method == Method::Ibp)
    return;
  if (method == Method::BetaCrown)
    return addSteps(DualOp::create(builder, outputs.box, network.outputOrder), network.output);
  auto bound = BoundOp::create(builder, outputs.box.getType(), outputs.box, network.outputOrder,
                               method == Method::AlphaCrown);
  addSteps(bound, network.output);
}

void Sweep::writeHidden() {
  for (Operation *layer : network.layers)
    if (linears.starts.contains(layer))
      writeBox(builder, boxOf(layer->getResult(0)), "hidden", linears.starts.at(layer));
}

// A margin's form has a coefficient for every output, so all of them are quadratic in size. But the
// picked output is the same in each: its bias, plus the last layer's inputs times its weights. So a
// row can begin as one neuron's, and take on those products one layer back.
void Sweep::writeMargins() {
  const Value output = network.output;
  const Facts facts = known[output];
  const Type box = facts.box.getType();
  const Value picked =
      PointOp::create(builder, typeFor<PointType>(output), "label", network.outputOrder);
  auto last = output.getDefiningOp<net::LinearOp>();
  // The offset holds the bias, and what the real weights add to the stored ones' products.
  const Value rest = ScaleOp::create(builder, box, last ? facts.offset : facts.box,
                                     EncloseOp::create(builder, box, picked));
  const Value margins = sumOf(box,
                              {last ? boundLessProducts(last, picked) : facts.box,
                               sumOf(oneNumber(), rest, {sumOver(output)})},
                              {copyOf(output), spreadOver(output, -1)});
  OutputOp::create(builder, facts.box, "output", network.outputOrder);
  OutputOp::create(builder, margins, "rivals", network.outputOrder);
}

Value Sweep::boundLessProducts(net::LinearOp last, Value picked) {
  SmallVector<Subtrahend> subtrahends;
  SmallVector<Value> allProducts;
  SmallVector<Attribute> sums;
  for (auto [input, term] :
       llvm::zip(last.getInputs(), last.getTerms().getAsRange<net::TermAttr>())) {
    const Value over = known[input].box;
    // Each edge gives one product that is not zero, so the offset covers these sums' rounding.
    const Value weights = EncloseOp::create(
        builder, over.getType(), sumOf(typeFor<PointType>(input), picked, {term.transposed()}));
    const Value products = ScaleOp::create(builder, over.getType(), over, weights);
    subtrahends.push_back({input, products,
                           RelaxOp::create(builder, typeFor<LinesType>(input), over, weights,
                                           nullptr, depths.lookup(input))});
    allProducts.push_back(products);
    sums.push_back(sumOver(input));
  }
  const Value total = sumOf(oneNumber(), allProducts, sums);
  const Facts facts = known[last];
  const Value loose =
      sumOf(facts.box.getType(), {facts.box, total}, {copyOf(last), spreadOver(last, -1)});
  auto op = TightenOp::create(builder, loose.getType(), loose, facts.offset, nullptr, nullptr,
                              nullptr, method == Method::AlphaCrown);
  addSteps(op, last, nullptr, subtrahends, total);
  return op;
}

Type Sweep::oneNumber() const { return BoxType::get(element.getContext(), {{1, 1}, element}); }

Value Sweep::sumOf(Type result, ValueRange values, ArrayRef<Attribute> terms) {
  return LinearOp::create(builder, result, values, builder.getArrayAttr(terms));
}

Value Sweep::boundSummary() {
  addLayersUpTo(network.summary);
  tighten(network.summary, nullptr, nullptr);
  return boxOf(network.summary);
}

SmallVector<Value> Sweep::each(Value Facts::*fact, ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return known[value].*fact; });
}

bool Sweep::readsOnlyInput(Operation *layer) const {
  return isa<net::LinearOp>(layer) &&
         llvm::all_of(layer->getOperands(), [&](Value value) { return value == network.input; });
}

void Sweep::start(Value hull) {
  known[network.input].box = hull;
  const Type zonotope = typeFor<ZonotopeType>(network.input);
  if (kernel::findField(hull.getDefiningOp(), kernel::kArguments, "generators").size > 0)
    known[network.input].zonotope = GeneratorsOp::create(builder, zonotope, network.inputOrder);
  else if (method == Method::Zonotope)
    known[network.input].zonotope = SymbolsOp::create(builder, zonotope, region);
  addLayersUpTo(network.output);
}

void Sweep::addLayersUpTo(Value last) {
  for (Operation *layer : network.layers) {
    if (known.contains(last) || known.contains(layer->getResult(0)))
      continue;
    builder.setLoc(layer->getLoc());
    if (auto given = dyn_cast<net::GivenOp>(layer))
      known[given].box = readBox(builder, "derivatives", {net::shapeOf(given), element},
                                 static_cast<int64_t>(given.getPlace()));
    else if (net::hasTerms(layer))
      addLinear(layer);
    else
      addNeuronwise(layer);
  }
}

SmallVector<Value> Sweep::operandBoxesOf(Operation *layer) {
  if (readsOnlyInput(layer))
    return SmallVector<Value>(layer->getNumOperands(), region);
  SmallVector<Value> boxes = each(&Facts::box, layer->getOperands());
  // A difference takes its activations' arguments as they did, which is after any splits.
  if (isa<net::DifferenceOp>(layer))
    for (const size_t side : {0, 1})
      boxes[2 + side] = boxes[side].getDefiningOp<ActivateOp>().getInput();
  return boxes;
}

Value Sweep::chordsOf(net::DifferenceOp layer) {
  const SmallVector<Value> boxes = operandBoxesOf(layer);
  const Value slopes =
      ChordsOp::create(builder, boxes[2].getType(), boxes[2], boxes[3], layer.getFunction());
  // A first zonotope bounds a change nearly as tightly as rows through both networks do.
  if (earlier.empty() || method == Method::AlphaCrown)
    tighten(layer.getChange(), nullptr, slopes);
  return slopes;
}

Value Sweep::boxOfDifference(Operation *layer, ValueRange inputs) {
  const Value result = layer->getResult(0);
  const Type box = typeFor<BoxType>(result);
  const net::TermAttr copy = copyOf(result);
  return MeetOp::create(builder, box,
                        ScaleOp::create(builder, box, inputs.back(), chords.at(layer)),
                        sumOf(box, inputs.take_front(2), {copy, copy.negated()}));
}

void Sweep::addLinear(Operation *layer) {
  const Value value = layer->getResult(0);
  const Type box = typeFor<BoxType>(value);
  Facts facts;
  if (auto difference = dyn_cast<net::DifferenceOp>(layer))
    chords[layer] = chordsOf(difference);
  const SmallVector<Value> boxes = operandBoxesOf(layer);
  Linearised linear;
  if (method != Method::Ibp) {
    int64_t depth = 0;
    for (const Value input : layer->getOperands())
      depth = std::max(depth, depths.lookup(input));
    linear = Linearised::of(builder, layer, boxes, chords.lookup(layer));
    facts.weights = linear.weights;
    facts.offset = OffsetOp::create(builder, box, boxes, linear.weights, linear.remainder,
                                    linear.terms, linear.bias, linear.biasRadius, depth);
    if (method >= Method::Zonotope && method != Method::BetaCrown &&
        net::isElementwiseProduct(layer))
      facts.planes = planesAround(layer, depth);
  }
  facts.box = boxOfLinear(layer, boxes);
  if (method == Method::Zonotope) {
    facts.zonotope = linear.apply(builder, typeFor<ZonotopeType>(value),
                                  each(&Facts::zonotope, layer->getOperands()));
    facts.box =
        MeetOp::create(builder, box, facts.box, HullOp::create(builder, box, facts.zonotope));
  }
  // The first linear layer is exact as a box.
  facts.isTight = readsOnlyInput(layer) || (wantedWhole.contains(value) && passesBoxOn(layer));
  known[value] = facts;
  if (wantedWhole.contains(value))
    tighten(value, nullptr, nullptr);
  if (method == Method::BetaCrown && isFactor(layer))
    splitFactor(layer);
}

Value Sweep::planesAround(Operation *product, int64_t depth) {
  const Value result = product->getResult(0);
  SmallVector<Value> factors;
  for (OpOperand &use : product->getOpOperands()) {
    const Value box = known[use.get()].box;
    factors.push_back(
        isCopied(use) ? box : sumOf(typeFor<BoxType>(result), box, {net::factorsFrom(use)}));
  }
  return RelaxProductOp::create(builder, typeFor<PlanesType>(result), factors[0], factors[1],
                                depth);
}

/// A search splits an activation's input, so the layer goes through the identity.
void Sweep::splitFactor(Operation *layer) {
  const Value value = layer->getResult(0);
  const auto identity =
      net::ActivationAttr::get(builder.getContext(), "clip", {-kInfinity, kInfinity});
  Facts &facts = known[value];
  const Value part =
      SplitOp::create(builder, facts.box.getType(), facts.box, slots.starts.at(layer));
  // The form goes on into the layer's offset, which answers for the sums that follow.
  facts.lines = RelaxOp::create(builder, typeFor<LinesType>(value), part, nullptr, identity, 0);
  facts.box = ActivateOp::create(builder, part.getType(), part, Value(), identity);
}

Value Sweep::boxOfLinear(Operation *layer, ValueRange inputs) {
  const auto type = abstractType<BoxType>(layer->getResult(0), element);
  const auto cutToKnown = [&](Value box) {
    return readBox(builder, "known", type.getGrid(), linears.starts.at(layer), box);
  };
  // A split at a jump can fix all that follows, which no multiplier would show.
  if (method == Method::BetaCrown && !withLevels)
    return cutToKnown(nullptr);
  Value box = isa<net::DifferenceOp>(layer) ? boxOfDifference(layer, inputs)
                                            : applyLayer(builder, layer, type, inputs);
  // Beside a jump, the least rounding error costs a whole step.
  if (auto linear = dyn_cast<net::LinearOp>(layer); linear && withLevels && hasWholeWeights(linear))
    box.getDefiningOp<LinearOp>().setWhole(true);
  if (network.maxima.contains(layer))
    box = method >= Method::Zonotope
              ? MeetOp::create(builder, type, box, boxOfMaximum(layer)).getResult()
              : boxOfMaximum(layer);
  if (const Value before = earlier.lookup(layer->getResult(0)).box)
    box = MeetOp::create(builder, type, box, before);
  const bool takesKnown =
      kernel::findField(box.getDefiningOp(), kernel::kArguments, "known_lower").size > 0;
  return takesKnown && method >= Method::Crown ? cutToKnown(box) : box;
}

Value Sweep::boxOfMaximum(Operation *layer) {
  const Type box = typeFor<BoxType>(layer->getResult(0));
  SmallVector<Value> sides;
  for (const net::Copies &side : network.maxima.at(layer))
    sides.push_back(LinearOp::create(builder, box, each(&Facts::box, side.inputs), side.terms));
  return MaxOp::create(builder, box, sides[0], sides[1]);
}

void Sweep::addNeuronwise(Operation *layer) {
  const Value input = layer->getOperand(0);
  const Type box = typeFor<BoxType>(input);
  net::ActivationAttr function;
  Value factors;
  if (auto scale = dyn_cast<net::ScaleOp>(layer))
    factors = readBox(builder, "derivatives", cast<BoxType>(box).getGrid(),
                      static_cast<int64_t>(scale.getPlace()), nullptr, scale.getSparse());
  else
    function = cast<net::ActivationOp>(layer).getFunction();
  tighten(input, function, factors);

  Facts before = known[input];
  if (method == Method::BetaCrown)
    before.box = SplitOp::create(builder, box, before.box, slots.starts.at(layer));
  Facts facts;
  if (before.zonotope)
    facts.zonotope =
        applyLayer(builder, layer, before.zonotope.getType(), {before.zonotope, before.box});
  if (method >= Method::Zonotope)
    facts.lines = RelaxOp::create(builder, typeFor<LinesType>(input), before.box, factors, function,
                                  depths.lookup(input));
  facts.box = factors ? ScaleOp::create(builder, box, before.box, factors)
                      : applyLayer(builder, layer, box, before.box);
  known[layer->getResult(0)] = facts;
  if (backsubstitutes(method) && screening.checkpoints.contains(layer))
    lastCheckpoint = layer->getResult(0);
}

void Sweep::tighten(Value value, net::ActivationAttr function, Value factors) {
  const Facts facts = known[value];
  if (!backsubstitutes(method) || !facts.offset || facts.isTight ||
      (!tightensHiddenLayers && value != network.summary))
    return;
  const auto narrow = [&](bool screens, bool isLive, Value stop) {
    auto op = TightenOp::create(builder, facts.box.getType(), known[value].box, facts.offset,
                                factors, reached.lookup(value), function,
                                tunesHiddenLayers && !screens, "hidden_parts", screens, isLive);
    addSteps(op, value, stop);
    known[value].box = op;
  };
  // Each pass leaves fewer neurons unstable for the next, which is dearer.
  if (screening.screened.contains(value)) {
    if (lastCheckpoint)
      narrow(true, false, lastCheckpoint);
    narrow(true,
           llvm::any_of(value.getUsers(),
                        [&](Operation *user) { return screening.checkpoints.contains(user); }),
           nullptr);
  }
  narrow(false, false, nullptr);
  known[value].isTight = !function && !factors;
}

Value Sweep::share(Operation *layer, Value form, Value lines, Value stop) {
  StepsOp &steps = sharedSteps[{layer, lines, stop}];
  const bool isNew = !steps;
  if (isNew) {
    OpBuilder before(builder.getInsertionBlock()->getParentOp());
    steps = StepsOp::create(before, layer->getLoc(), typeFor<StepsType>(layer->getResult(0)));
  }
  ContinueOp::create(builder, form, steps);
  return isNew ? builder.createBlock(&steps.getSteps(), {}, form.getType(), layer->getLoc())
                     ->getArgument(0)
               : Value();
}

void Sweep::addSteps(Operation *op, Value from, Value stop, ArrayRef<Subtrahend> subtrahends,
                     Value total) {
  const OpBuilder::InsertionGuard guard(builder);
  const Value seed =
      builder.createBlock(&op->getRegion(0), {}, typeFor<FormType>(from), op->getLoc())
          ->getArgument(0);
  const auto concretize = [&](Value form, Value over) -> Value {
    return ConcretizeOp::create(builder, form.getType(), form, over);
  };
  // Each coefficient stays 1 or -1, so these steps do not round and need no offset.
  const auto carry = [&](Value form, net::TermAttr term, Value onto) -> Value {
    return BacksubstituteOp::create(builder, FormType::get(op->getContext(), gridOf(onto)), form,
                                    ValueRange(), onto, builder.getArrayAttr(term),
                                    depthFor(kernel::Summing::ByEdge, net::transposed({term})));
  };
  const Value onTotal = total ? carry(seed, spreadOver(from, -1), total) : nullptr;
  int64_t paths = 1; // On which some form is on its way.
  bool hasMoved = false;
  const auto sum = [&](Value value, ValueRange given, Uses uses) -> Value {
    paths -= std::ssize(given) - 1;
    hasMoved = true;
    SmallVector<Value> forms(given);
    SmallVector<Attribute> terms = llvm::map_to_vector(uses, termOf);
    SmallVector<Value> weights;
    for (auto [form, term, use] : llvm::zip(forms, terms, uses))
      if (auto pair = form.getDefiningOp<SubstituteProductOp>()) {
        form = pair->getResult(use->getOperandNumber());
        term = net::factorsFrom(*use);
        if (forms.size() == 1 && isCopied(*use) && subtrahends.empty())
          return form;
      } else if (net::isLinearised(use->getOwner())) {
        weights.push_back(known[use->getOwner()->getResult(0)].weights[use->getOperandNumber()]);
      }
    for (const Subtrahend &part : subtrahends)
      if (part.value == value) {
        const Value form = carry(onTotal, sumOver(value), part.products);
        forms.push_back(SubstituteOp::create(builder, form.getType(), form, part.lines));
        terms.push_back(copyOf(value));
      }
    return BacksubstituteOp::create(builder, typeFor<FormType>(value), forms, weights,
                                    known[value].box, builder.getArrayAttr(terms),
                                    depths.lookup(value));
  };
  const auto enter = [&](Operation *layer, Value form) -> Value {
    const Value value = layer->getResult(0);
    const Facts &facts = known[value];
    if (isa<net::GivenOp>(layer) || value == stop ||
        (method == Method::IbpObjective && (value != from || !isa<net::LinearOp>(layer)))) {
      concretize(form, facts.box);
      --paths;
      return nullptr;
    }
    const bool isAlone = paths == 1;
    paths += layer->getNumOperands() - 1;
    if (facts.lines)
      form = SubstituteOp::create(builder, form.getType(), form, facts.lines);
    if (!facts.offset)
      return form;
    if (value == from && isa<TightenOp>(op))
      return form;
    auto substitution = form.getDefiningOp<SubstituteOp>();
    if (!facts.planes)
      form = concretize(form, facts.offset);
    if (backsubstitutes(method) && isAlone && hasMoved)
      form = share(layer, form, substitution ? substitution.getLines() : Value(), stop);
    if (!form || !facts.planes)
      return form;
    return SubstituteProductOp::create(builder, form.getType(), form.getType(), form, facts.planes)
        .getOnA();
  };
  if (const Value onInput = network.walkBack(from, seed, {sum, enter}))
    concretize(onInput, region);
}

} // namespace approx
