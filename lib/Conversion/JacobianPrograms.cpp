// The programs that bound Jacobians: a sweep of the network for its slopes, a sweep of each of its
// derivatives, and the product of its layers' norms.
#include "Derivatives.h"
#include "Gain.h"
#include "Sweep.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {
namespace {

void addSlopes(const Network &network, const SlopeLayout &slopes) {
  ImplicitLocOpBuilder builder =
      addProgram(network, "slopes", regionArguments(network, Method::Crown),
                 Fields(network).box("found", slopes.size));
  const Sweep sweep(builder, network, Method::Crown, builder.getF64Type());
  for (auto [layer, place] : slopes.places) {
    const Value box = sweep.boxOf(layer.getInput());
    writeBox(builder, abstract::SlopesOp::create(builder, box.getType(), box, layer.getFunction()),
             "found", place);
    if (slopes.jumps.contains(layer))
      writeBox(builder, abstract::JumpsOp::create(builder, box.getType(), box, layer.getFunction()),
               "found", slopes.jumps.lookup(layer));
  }
  for (auto [use, place] : slopes.partials)
    writeBox(builder, partialsOf(builder, use, [&](Value value) { return sweep.boxOf(value); }),
             "found", place);
}

void addProduct(const Network &derivative, StringRef name, int64_t slopes) {
  const Method method = name == kTangent || name == kCotangent ? Method::Crown : Method::Ibp;
  Fields arguments = regionArguments(derivative, method).box("derivatives", slopes);
  const Fields ofSum = arguments;
  Fields results = Fields(derivative).box("output", derivative.outputSize());
  if (method != Method::Ibp)
    addObjective(derivative, arguments, results);
  ImplicitLocOpBuilder builder = addProgram(derivative, name, arguments, results);
  Sweep(builder, derivative, method, builder.getF64Type()).writeOutputs();
  if (derivative.summary) {
    ImplicitLocOpBuilder sum =
        addProgram(derivative, name + "-sum", ofSum, Fields(derivative).box("output"));
    writeBox(sum, Sweep(sum, derivative, method, sum.getF64Type()).boundSummary(), "output");
  }
}

/// Boxes on a network with one neuron for each layer, which stands for a change's l2 length.
void addGain(const Network &network) {
  ImplicitLocOpBuilder builder = addProgram(
      network, "gain", Fields(network).box("input").box("change"), Fields(network).box("output"));
  const Grid single{{1, 1}, builder.getF64Type()};
  const Value anything = readBox(builder, "input", single, 0);
  const Type box = anything.getType();
  DenseMap<Value, Value> lengths{{network.input, readBox(builder, "change", single, 0)}};
  DenseMap<Attribute, Value> slopes;
  for (Operation *layer : network.layers) {
    const SmallVector<Value> inputs =
        llvm::map_to_vector(layer->getOperands(), [&](Value value) { return lengths.at(value); });
    Value &length = lengths[layer->getResult(0)];
    if (auto activation = dyn_cast<net::ActivationOp>(layer)) {
      Value &factors = slopes[activation.getFunction()];
      if (!factors)
        factors = abstract::SlopesOp::create(builder, box, anything, activation.getFunction());
      length = abstract::ScaleOp::create(builder, box, inputs[0], factors);
      continue;
    }
    // A product has no slope that holds everywhere. A softmax's entries have squares that sum to at
    // most 1, so a log-sum-exp lengthens nothing.
    if (net::hasPartials(layer)) {
      length = isa<net::ProductOp>(layer) ? anything : inputs[0];
      continue;
    }
    SmallVector<Attribute> gains;
    for (const auto term : net::termsOf(layer).getAsRange<net::TermAttr>())
      gains.push_back(net::makeTerm({{0, 0, 0}}, gainOf(term)));
    length = abstract::LinearOp::create(builder, box, inputs, builder.getArrayAttr(gains));
  }
  writeBox(builder, lengths.at(network.output), "output");
}

} // namespace

void addJacobian(const Network &network) {
  const SlopeLayout slopes(network);
  addSlopes(network, slopes);
  addGain(network);
  if (!slopes.jumps.empty())
    addAllowance(network, slopes);
  for (const StringRef name : kDerivatives)
    if (const func::FuncOp function = findDerivative(network, name))
      if (const std::optional<Network> derivative = Network::of(function))
        addProduct(*derivative, name, slopes.size);
}

} // namespace approx
