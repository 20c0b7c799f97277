// Multiplying by a network's Jacobian is a network too: its linear layers lose their biases, and
// each activation becomes a product with that activation's slopes. An indexed term becomes a
// product with its partial derivatives.
#include "Derivatives.h"

#include "approx/Activations/Activation.h"
#include "approx/Conversion/Passes.h"
#include "approx/Support/Table.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace approx {
namespace {

/// A value of the network, and the order in which a query has its neurons.
struct End {
  Value value;
  ElementsAttr order;
};

/// The result of the first activation, if all paths lead through it and on to another.
Value headOf(const Network &network, const SlopeLayout &slopes) {
  if (slopes.places.size() < 2)
    return nullptr;
  Operation *first = slopes.places.front().first;
  const auto isBypass = [&](Value operand) {
    return operand == network.input || operand.getDefiningOp()->isBeforeInBlock(first);
  };
  for (Operation *layer : network.layers)
    if (first->isBeforeInBlock(layer) && llvm::any_of(layer->getOperands(), isBypass))
      return nullptr;
  return isBypass(network.output) ? Value() : first->getResult(0);
}

class Differentiation {
public:
  explicit Differentiation(const Network &network)
      : network(network), slopes(network), builder(network.function->getLoc(), network.function) {}

  void run() {
    const End input{network.input, network.inputOrder};
    const End output{network.output, network.outputOrder};
    End head = input;
    if (const Value value = headOf(network, slopes)) {
      head = {value, unchangedOrder(builder.getContext(), net::shapeOf(value).neurons())};
      finish(forward(begin(kTangentHead, input), input.value, value), head);
      finish(backward(begin(kCotangentHead, head), value), input);
    }
    finish(forward(begin(kTangent, head), head.value, output.value), output);
    const Value gradient = backward(begin(kCotangent, output), output.value);
    finish(gradient, input, sumOfSizes(gradient));
  }

private:
  Type flatType(Value value) {
    return net::valueType(builder.getContext(), {1, net::shapeOf(value).neurons()});
  }

  /// Starts a function, and returns its argument laid out as `from` is.
  Value begin(StringRef name, End from) {
    builder.setInsertionPoint(network.function);
    function = func::FuncOp::create(builder, (kDerivativePrefix + name).str(),
                                    builder.getFunctionType(flatType(from.value), {}));
    builder.setInsertionPointToStart(function.addEntryBlock());
    return net::ReorderOp::create(builder, from.value.getType(), function.getArgument(0),
                                  from.order);
  }

  void finish(Value result, End to, Value summary = {}) {
    SmallVector<Value> results{
        net::ReorderOp::create(builder, flatType(result), result, inverseOrder(to.order))};
    if (summary)
      results.push_back(summary);
    func::ReturnOp::create(builder, results);
    function.setType(
        builder.getFunctionType(function.getArgumentTypes(), ValueRange(results).getTypes()));
  }

  Value linear(Type result, ValueRange inputs, ArrayAttr terms) {
    return net::LinearOp::create(builder, result, inputs, terms, nullptr, nullptr);
  }

  /// The sum of the inputs, each through the term of its use or, if `goesBack`, its transpose.
  Value through(Value result, SmallVector<Value> inputs, Uses uses, bool goesBack) {
    SmallVector<Attribute> terms;
    bool endsInProduct = false;
    for (auto [input, use] : llvm::zip(inputs, uses)) {
      auto term = cast<net::TermAttr>(termOf(use));
      term = goesBack ? term.transposed() : term;
      endsInProduct = term.isIndexed();
      if (term.isIndexed()) {
        const auto [left, right] = net::pairsOf(term, net::shapeOf(input), net::shapeOf(result));
        const Value partials = net::GivenOp::create(
            builder, SlopeLayout::modelOfPartials(use).getType(), slopes.partials.lookup(use));
        input = net::ProductOp::create(builder, result.getType(), input, partials, left, right);
        term = net::TermAttr::identity(builder.getContext(), net::shapeOf(result));
      }
      terms.push_back(term);
    }
    if (inputs.size() == 1 && endsInProduct)
      return inputs[0];
    return linear(result.getType(), inputs, builder.getArrayAttr(terms));
  }

  Value scale(net::ActivationOp layer, Value input) {
    return net::ScaleOp::create(builder, layer.getLoc(), input.getType(), input,
                                slopes.places.lookup(layer),
                                makesZeros(activations().find(layer.getFunction())->pieces()));
  }

  Value forward(Value seed, Value from, Value to) {
    IRMapping tangents;
    tangents.map(from, seed);
    for (Operation *layer : network.layers) {
      const SmallVector<Value> inputs = llvm::map_to_vector(
          layer->getOperands(), [&](Value operand) { return tangents.lookupOrNull(operand); });
      if (tangents.contains(to) || llvm::is_contained(inputs, Value()))
        continue;
      auto activation = dyn_cast<net::ActivationOp>(layer);
      const auto uses = llvm::to_vector(llvm::make_pointer_range(layer->getOpOperands()));
      tangents.map(layer->getResult(0), activation
                                            ? scale(activation, inputs[0])
                                            : through(layer->getResult(0), inputs, uses, false));
    }
    return tangents.lookup(to);
  }

  Value backward(Value seed, Value from) {
    return network.walkBack(
        from, seed,
        {.sum = [&](Value value, ValueRange gradients,
                    Uses uses) { return through(value, gradients, uses, true); },
         .enter =
             [&](Operation *layer, Value outer) {
               auto activation = dyn_cast<net::ActivationOp>(layer);
               return activation ? scale(activation, outer) : outer;
             }});
  }

  Value sumOfSizes(Value value) {
    MLIRContext *context = builder.getContext();
    const Value sizes = net::ActivationOp::create(builder, value.getType(), value,
                                                  net::ActivationAttr::get(context, "abs"));
    return linear(net::valueType(context, {1, 1}), sizes,
                  builder.getArrayAttr(net::sumOfAll(context, net::shapeOf(value))));
  }

  const Network &network;
  const SlopeLayout slopes;
  ImplicitLocOpBuilder builder;
  func::FuncOp function;
};

struct DifferentiatePass : PassWrapper<DifferentiatePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DifferentiatePass)

  StringRef getArgument() const override { return "net-differentiate"; }
  StringRef getDescription() const override {
    return "Add the networks that multiply by @network's Jacobian, from either side";
  }

  void runOnOperation() override {
    auto function = getOperation().lookupSymbol<func::FuncOp>("network");
    if (!function)
      return;
    const std::optional<Network> network = Network::of(function);
    if (!network)
      return signalPassFailure();
    for (const StringRef name : kDerivatives)
      if (func::FuncOp stale = findDerivative(*network, name))
        stale.erase();
    Differentiation(*network).run();
  }
};

} // namespace

func::FuncOp findDerivative(const Network &network, StringRef name) {
  return network.function->getParentOfType<ModuleOp>().lookupSymbol<func::FuncOp>(
      (kDerivativePrefix + name).str());
}

SlopeLayout::SlopeLayout(const Network &network) {
  for (Operation *layer : network.layers)
    if (net::hasPartials(layer)) {
      for (OpOperand &use : layer->getOpOperands())
        partials[&use] = std::exchange(size, size + net::shapeOf(modelOfPartials(&use)).neurons());
    } else if (auto activation = dyn_cast<net::ActivationOp>(layer)) {
      const int64_t bounds = net::shapeOf(activation).neurons();
      places[activation] = std::exchange(size, size + bounds);
      if (activations().find(activation.getFunction())->jump())
        jumps[activation] = std::exchange(size, size + bounds);
    }
}

Value SlopeLayout::modelOfPartials(OpOperand *use) {
  const OperandRange operands = use->getOwner()->getOperands();
  return operands[operands.size() - 1 - use->getOperandNumber()];
}

std::unique_ptr<Pass> createDifferentiatePass() { return std::make_unique<DifferentiatePass>(); }

} // namespace approx
