// Between two inputs, an activation changes by some slope times the change in its argument, plus
// its jump if they lie on either side of it. So the outputs change by a Jacobian that the slopes
// allow times the change in the input, plus the jumps as the later layers carry them on.
#include "Derivatives.h"
#include "Programs.h"

#include "approx/Activations/Activation.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {
namespace {

using abstract::BoxType;

net::TermAttr scaling(MLIRContext *context, Shape shape, double factor) {
  return net::makeTerm(
      net::TermAttr::identity(context, shape).edgeList(),
      makeWeights(context, {1, shape.channels}, std::vector(shape.channels, factor)));
}

Value linear(ImplicitLocOpBuilder &builder, Type result, ValueRange inputs,
             ArrayRef<Attribute> terms, ElementsAttr bias = {}) {
  return abstract::LinearOp::create(builder, result, inputs, builder.getArrayAttr(terms), bias);
}

/// A box like `outputs` that is exactly 0 if all of `jumps` are, and otherwise [0, 1].
Value anyOf(ImplicitLocOpBuilder &builder, ArrayRef<Value> jumps, Value outputs) {
  MLIRContext *context = builder.getContext();
  const Grid grid = abstract::gridOf(outputs);
  const auto sums = llvm::map_to_vector(
      jumps, [&](Value box) -> Attribute { return net::sumOfAll(context, abstract::gridOf(box)); });
  const Value count =
      linear(builder, BoxType::get(context, Grid{{1, 1}, grid.element}), jumps, sums);
  const Value twice =
      linear(builder, outputs.getType(), {count, count},
             SmallVector<Attribute>(2, net::sumOfAll(context, grid).transposed()),
             makeTable(context, {1, grid.channels}, std::vector(grid.channels, -0.5)));
  return abstract::ActivateOp::create(builder, twice.getType(), twice, Value(),
                                      net::ActivationAttr::get(context, "clip", {0.0, 1.0}));
}

} // namespace

void addAllowance(const Network &network, const SlopeLayout &slopes) {
  ImplicitLocOpBuilder builder =
      addProgram(network, "allowance", Fields(network).box("derivatives", slopes.size),
                 Fields(network).box("output", network.outputSize()));
  MLIRContext *context = builder.getContext();
  const auto given = [&](Value value, int64_t place) -> Value {
    return readBox(builder, "derivatives", abstractType<BoxType>(value).getGrid(), place);
  };
  DenseMap<Value, Value> changes; // Of the values that follow a jump.
  SmallVector<Value> jumps;
  for (Operation *layer : network.layers) {
    const Value result = layer->getResult(0);
    SmallVector<Value> inputs;
    SmallVector<Attribute> terms;
    if (auto activation = dyn_cast<net::ActivationOp>(layer)) {
      if (const Value change = changes.lookup(activation.getInput())) {
        inputs.push_back(abstract::ScaleOp::create(
            builder, change.getType(), change, given(result, slopes.places.lookup(activation))));
        terms.push_back(net::TermAttr::identity(context, net::shapeOf(result)));
      }
      if (const std::optional<Jump> jump = activations().find(activation.getFunction())->jump()) {
        inputs.push_back(jumps.emplace_back(given(result, slopes.jumps.lookup(activation))));
        terms.push_back(scaling(context, net::shapeOf(result), jump->gap));
      }
    } else {
      for (OpOperand &use : layer->getOpOperands()) {
        Value change = changes.lookup(use.get());
        if (!change)
          continue;
        auto term = cast<net::TermAttr>(termOf(&use));
        if (term.isIndexed()) {
          const auto [left, right] =
              net::pairsOf(term, net::shapeOf(use.get()), net::shapeOf(result));
          change = abstract::ProductOp::create(
              builder, abstractType<BoxType>(result), change,
              given(SlopeLayout::modelOfPartials(&use), slopes.partials.lookup(&use)), left, right,
              /*slack=*/nullptr);
          term = net::TermAttr::identity(context, net::shapeOf(result));
        }
        inputs.push_back(change);
        terms.push_back(term);
      }
    }
    if (!inputs.empty())
      changes[result] = linear(builder, abstractType<BoxType>(result), inputs, terms);
  }
  // Rounding makes each box a little wide, and a region with no jump should get exactly 0.
  const Value outputs = changes.at(network.output);
  abstract::OutputOp::create(builder,
                             abstract::ScaleOp::create(builder, outputs.getType(), outputs,
                                                       anyOf(builder, jumps, outputs)),
                             "output", network.outputOrder);
}

} // namespace approx
