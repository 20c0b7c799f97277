// The programs that bound a network over a region. Each carries a box through the layers, and they
// differ in what tightens it on the way.
#include "Programs.h"

#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Support/Table.h"
#include "approx/module.h"

using namespace mlir;

namespace approx {
namespace {

using namespace abstract;

enum class Method { Ibp, IbpObjective, Zonotope, Crown, AlphaCrown };

constexpr std::array<std::pair<Method, StringLiteral>, 5> kMethods = {
    {{Method::Ibp, "ibp"},
     {Method::IbpObjective, "ibp-objective"},
     {Method::Zonotope, "zonotope"},
     {Method::Crown, "crown"},
     {Method::AlphaCrown, "alpha-crown"}}};

constexpr int64_t kFewInputs = 16;

/// For each value, how many roundings the sum of the forms that reach it can take.
using Depths = DenseMap<Value, int64_t>;

Depths backwardDepths(const Network &network) {
  Depths depths;
  for (Operation *layer : network.layers)
    for (const Value value : layer->getOperands())
      if (const SmallVector<Attribute> terms = network.readersOf(value); !terms.empty())
        depths[value] = kernel::leastDepth(net::transposed(terms));
  return depths;
}

/// Whether every weight keeps its relative accuracy in f32, and every sum has an error bound.
bool suitsFloat32(const Network &network, const Depths &depths) {
  constexpr int64_t kDeepestSum = int64_t{1} << 18;
  for (Operation *layer : network.layers) {
    auto linear = dyn_cast<net::LinearOp>(layer);
    if (!linear)
      continue;
    if (kernel::leastDepth(linear.getTerms()) > kDeepestSum)
      return false;
    for (const net::TermAttr term : linear.getTerms().getAsRange<net::TermAttr>()) {
      const Table weights(term.getMatrices());
      if (term.getMatrices().getElementType().isF64())
        for (int64_t index = 0; index < weights.size(); ++index)
          if (weights[index] != 0 && !std::isnormal(static_cast<float>(weights[index])))
            return false;
    }
  }
  return llvm::all_of(depths, [](const auto &entry) { return entry.second <= kDeepestSum; });
}

class BoundsProgram {
public:
  BoundsProgram(ImplicitLocOpBuilder &builder, const Network &network, const Depths &depths,
                Method method, Type element)
      : builder(builder), network(network), depths(depths), method(method), element(element) {}

  void build() {
    region = RegionOp::create(builder, typeFor<RegionType>(network.input), network.inputOrder);
    const Value hull = HullOp::create(builder, typeFor<BoxType>(network.input), region);
    // With few inputs, a zonotope is cheap and shows most neurons to be stable.
    if (method >= Method::Crown && network.inputSize() <= kFewInputs) {
      const Method last = std::exchange(method, Method::Zonotope);
      sweep(hull);
      method = last;
      earlier = std::exchange(known, DenseMap<Value, Facts>());
    }
    sweep(hull);
    const Value outputs = known[network.output].box;
    if (method == Method::Ibp)
      OutputOp::create(builder, outputs, network.outputOrder);
    else
      addSteps(BoundOp::create(builder, outputs, network.outputOrder, method == Method::AlphaCrown),
               network.output);
  }

private:
  /// What is known about one of the network's values.
  struct Facts {
    Value box;
    Value zonotope;
    Value offset; ///< Of a linear layer.
    Value lines;  ///< Of an activation.
  };

  template <typename Domain>
  Type typeFor(Value value) const {
    return abstractType<Domain>(value, element);
  }

  SmallVector<Value> each(Value Facts::*fact, ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return known[value].*fact; });
  }

  bool readsOnlyInput(Operation *layer) const {
    return llvm::all_of(layer->getOperands(), [&](Value value) { return value == network.input; });
  }

  void sweep(Value hull) {
    known[network.input].box = hull;
    if (method == Method::Zonotope)
      known[network.input].zonotope =
          SymbolsOp::create(builder, typeFor<ZonotopeType>(network.input), region);
    for (Operation *layer : network.layers) {
      builder.setLoc(layer->getLoc());
      if (auto linear = dyn_cast<net::LinearOp>(layer))
        addLinear(linear);
      else
        addActivation(cast<net::ActivationOp>(layer));
    }
  }

  void addLinear(net::LinearOp layer) {
    const Type box = typeFor<BoxType>(layer);
    const SmallVector<Value> boxes = each(&Facts::box, layer.getInputs());
    Facts facts;
    if (method != Method::Ibp) {
      int64_t depth = 0;
      for (const Value input : layer.getInputs())
        depth = std::max(depth, depths.lookup(input));
      facts.offset = OffsetOp::create(builder, box, boxes, layer.getTerms(), layer.getBiasAttr(),
                                      layer.getBiasRadiusAttr(), depth);
    }
    facts.box =
        applyLayer(builder, layer, box,
                   readsOnlyInput(layer) ? SmallVector<Value>(boxes.size(), region) : boxes);
    if (const Value before = earlier.lookup(layer).box)
      facts.box = MeetOp::create(builder, box, facts.box, before);
    if (method == Method::Zonotope) {
      facts.zonotope = applyLayer(builder, layer, typeFor<ZonotopeType>(layer),
                                  each(&Facts::zonotope, layer.getInputs()));
      facts.box =
          MeetOp::create(builder, box, facts.box, HullOp::create(builder, box, facts.zonotope));
    }
    known[layer] = facts;
  }

  void addActivation(net::ActivationOp layer) {
    const Value input = layer.getInput();
    const Type box = typeFor<BoxType>(layer);
    // The first linear layer is exact as a box.
    if (method >= Method::Crown && known[input].offset && !readsOnlyInput(input.getDefiningOp())) {
      auto tighten = TightenOp::create(builder, box, known[input].box, known[input].offset,
                                       layer.getFunction(), method == Method::AlphaCrown);
      addSteps(tighten, input);
      known[input].box = tighten;
    }
    const Facts before = known[input];
    Facts facts;
    if (before.zonotope)
      facts.zonotope =
          applyLayer(builder, layer, before.zonotope.getType(), {before.zonotope, before.box});
    if (method >= Method::Zonotope)
      facts.lines = RelaxOp::create(builder, typeFor<LinesType>(layer), before.box,
                                    layer.getFunction(), depths.lookup(input));
    facts.box = applyLayer(builder, layer, box, before.box);
    known[layer] = facts;
  }

  /// Fills `op` with the steps that lead from the value `from` back to the region.
  void addSteps(Operation *op, Value from) {
    const OpBuilder::InsertionGuard guard(builder);
    const Value seed =
        builder.createBlock(&op->getRegion(0), {}, typeFor<FormType>(from), op->getLoc())
            ->getArgument(0);
    const auto concretize = [&](Value form, Value over) -> Value {
      return ConcretizeOp::create(builder, form.getType(), form, over);
    };
    const auto sum = [&](Value value, ValueRange forms, ArrayRef<Attribute> terms) -> Value {
      return BacksubstituteOp::create(builder, typeFor<FormType>(value), forms, known[value].box,
                                      builder.getArrayAttr(terms), depths.lookup(value));
    };
    const auto enter = [&](Operation *layer, Value form) -> Value {
      const Value value = layer->getResult(0);
      const Facts &facts = known[value];
      if (method == Method::IbpObjective && (value != from || !facts.offset)) {
        concretize(form, facts.box);
        return nullptr;
      }
      if (facts.lines)
        return SubstituteOp::create(builder, form.getType(), form, facts.lines);
      return value == from && isa<TightenOp>(op) ? form : concretize(form, facts.offset);
    };
    if (const Value onInput = network.walkBack(from, seed, {sum, enter}))
      concretize(onInput, region);
  }

  ImplicitLocOpBuilder &builder;
  const Network &network;
  const Depths &depths;
  Method method;
  const Type element;
  Value region;
  DenseMap<Value, Facts> known;
  /// What a sweep before this one found.
  DenseMap<Value, Facts> earlier;
};

} // namespace

void addBounds(const Network &network) {
  MLIRContext *context = network.function->getContext();
  const Depths depths = backwardDepths(network);
  SmallVector<Type> precisions{Float64Type::get(context)};
  if (suitsFloat32(network, depths))
    precisions.push_back(Float32Type::get(context));
  const int64_t options = 2 * network.inputSize();
  const int64_t outputs = network.outputSize();
  for (const auto &[method, name] : kMethods)
    for (const Type element : precisions) {
      ImplicitLocOpBuilder builder = addProgram(
          network, name + (element.isF32() ? ".f32" : ".f64"), options + APPROX_BOUNDS_OPTIONS,
          2 * outputs + (method == Method::Ibp ? 0 : mostObjectiveRows(outputs)));
      builder.getBlock()->getParentOp()->setAttr(kOptions, builder.getI64IntegerAttr(options));
      BoundsProgram(builder, network, depths, method, element).build();
    }
}

} // namespace approx
