// The programs that follow a segment of inputs.
#include "Programs.h"

#include "approx/Activations/Activation.h"
#include "approx/Dialect/Net/FirstModel.h"
#include "approx/Support/Table.h"
#include "approx/module.h"

using namespace mlir;

namespace approx {
namespace {

using abstract::ChainType;

/// The arguments that both programs take.
Fields segmentArguments(const Network &network) {
  return Fields(network)
      .reals({"from", "to"}, network.inputSize())
      .reals({"begin", "end"})
      .reals({"threshold"}, network.outputSize())
      .integers({"pivot"});
}

Value seed(ImplicitLocOpBuilder &builder, const Network &network) {
  return abstract::SegmentOp::create(builder, abstractType<ChainType>(network.input),
                                     network.inputOrder);
}

Value marginsOf(ImplicitLocOpBuilder &builder, const Network &network, Value output) {
  return abstract::MarginsOp::create(builder, output.getType(), output, network.outputOrder);
}

/// The last layer, if it is a curve that rises strictly everywhere. Comparing its input with the
/// right level then decides all that comparing its output would, and needs no relaxation.
net::ActivationOp invertibleEnd(const Network &network) {
  auto last = network.output.getDefiningOp<net::ActivationOp>();
  if (!last)
    return nullptr;
  const std::unique_ptr<Activation> function = activations().find(last.getFunction());
  const Pieces pieces = function->pieces();
  const bool rises = llvm::all_of(pieces, [](const Piece &piece) {
    const bool isCurved = piece.bend == Bend::Convex || piece.bend == Bend::Concave;
    return isCurved ? piece.trend == Trend::Rising
                    : piece.bend == Bend::Straight && piece.slope > 0;
  });
  return rises && !isPiecewiseLinear(pieces) && !function->jump() ? last : nullptr;
}

void addEnding(const Network &network, net::ActivationAttr function) {
  ImplicitLocOpBuilder builder = addProgram(
      network, "segment-ending", Fields(network).reals({"input"}), Fields(network).box("output"));
  MLIRContext *context = builder.getContext();
  const Grid single{{1, 1}, builder.getF64Type()};
  const ElementsAttr order = unchangedOrder(context, 1);
  const Value point =
      abstract::PointOp::create(builder, abstract::PointType::get(context, single), "input", order);
  const Value box =
      abstract::EncloseOp::create(builder, abstract::BoxType::get(context, single), point);
  abstract::OutputOp::create(
      builder, abstract::ActivateOp::create(builder, box.getType(), box, Value(), function),
      "output", order);
}

void addExact(const Network &network) {
  net::ActivationOp end = invertibleEnd(network);
  ImplicitLocOpBuilder builder =
      addProgram(network, "segment",
                 segmentArguments(network).reals({"low", "high"}, end ? network.outputSize() : 0),
                 Fields(network));
  const IRMapping values = runForward<ChainType>(builder, network, seed(builder, network));
  const Value margins =
      marginsOf(builder, network, values.lookup(end ? end.getInput() : network.output));
  if (!end) {
    abstract::DecideOp::create(builder, margins, network.outputOrder);
    return;
  }
  values.lookup(network.output).getDefiningOp()->erase();
  abstract::CompareOp::create(builder, margins, network.outputOrder, APPROX_MARGIN_POSITIVE);
  addEnding(network, end.getFunction());
}

/// A wide dense layer has several sites too, but a matrix of its own for each edge.
bool isConvolution(net::TermAttr term) {
  return !term.isDiagonal() && term.getMatrices().getShapedType().getDimSize(0) <
                                   term.getEdges().getShapedType().getDimSize(0);
}

bool feedsConvolution(Operation *layer) {
  return net::shapeOf(layer->getResult(0)).sites > 1 &&
         llvm::any_of(layer->getUses(), [](OpOperand &use) {
           auto reader = dyn_cast<net::LinearOp>(use.getOwner());
           return reader && net::shapeOf(reader).sites > 1 &&
                  isConvolution(cast<net::TermAttr>(reader.getTerms()[use.getOperandNumber()]));
         });
}

/// The layers after which ApproxLine may relax: those that a convolution reads, as in its paper,
/// or failing that the activations.
SmallVector<Operation *> stagesOf(const Network &network) {
  auto stages = llvm::filter_to_vector(network.layers, feedsConvolution);
  if (stages.empty())
    stages = llvm::filter_to_vector(network.layers, llvm::IsaPred<net::ActivationOp>);
  stages.truncate(std::min<size_t>(stages.size(), APPROX_MOST_STAGES));
  return stages;
}

Value runCoarsely(ImplicitLocOpBuilder &builder, const Network &network) {
  const SmallVector<Operation *> stages = stagesOf(network);
  int64_t stage = 0;
  const auto coarsen = [&](Value chain, net::ActivationAttr function) -> Value {
    return abstract::CoarsenOp::create(builder, chain.getType(), chain, function, stage);
  };
  IRMapping values;
  values.map(network.input, coarsen(seed(builder, network), nullptr));
  for (Operation *layer : network.layers) {
    const bool isStage = llvm::is_contained(stages, layer);
    stage += isStage;
    const SmallVector<Value> inputs = llvm::map_to_vector(
        layer->getOperands(), [&](Value operand) { return values.lookup(operand); });
    Value result;
    if (auto activation = dyn_cast<net::ActivationOp>(layer)) {
      result = coarsen(inputs[0], activation.getFunction());
    } else {
      result = applyLayer(builder, layer, abstractType<ChainType>(layer->getResult(0)), inputs);
      result = isStage ? coarsen(result, nullptr) : result;
    }
    if (isStage)
      abstract::MeasureOp::create(builder, result, stage);
    values.map(layer->getResult(0), result);
  }
  return values.lookup(network.output);
}

void addGeneral(const Network &network) {
  const int64_t sums = approx_segment_sums(network.outputSize());
  ImplicitLocOpBuilder builder =
      addProgram(network, "segment-general",
                 segmentArguments(network)
                     .integers({"box_from", "measure_from", "bands"})
                     .reals({"notable"})
                     .reals({"low", "high"}, sums)
                     .reals({"weights", "weight_errors"}, {sums, network.outputSize()}),
                 Fields(network));
  const Value output = runCoarsely(builder, network);
  const auto settled = [&](Value chain) {
    return abstract::SettleOp::create(builder, chain.getType(), chain);
  };
  abstract::DecideOp::create(builder, settled(marginsOf(builder, network, output)),
                             network.outputOrder);
  const Value combined = abstract::CombineOp::create(
      builder, ChainType::get(builder.getContext(), Grid{{sums, 1}, builder.getF64Type()}), output,
      network.outputOrder);
  abstract::CompareOp::create(builder, settled(combined),
                              unchangedOrder(builder.getContext(), sums), APPROX_SUM_ABOVE);
}

} // namespace

void addSegment(const Network &network) {
  addExact(network);
  addGeneral(network);
  auto module = network.function->getParentOfType<ModuleOp>();
  if (auto first = module.lookupSymbol<func::FuncOp>(net::kFirstModel))
    if (const std::optional<Network> painter = Network::of(first))
      addEvaluation(*painter, "picture");
}

} // namespace approx
