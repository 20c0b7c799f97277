// The programs that follow a segment of inputs.
#include "ChainedNetwork.h"

#include "approx/Activations/Activation.h"
#include "approx/Dialect/Net/FirstModel.h"
#include "approx/Support/Table.h"
#include "approx/module.h"

using namespace mlir;

namespace approx {
namespace {

using abstract::ChainType;

/// The arguments that both programs for segments take.
Fields segmentArguments(const ChainedNetwork &network) {
  return Fields(network)
      .reals({"from", "to"}, network.inputSize())
      .reals({"begin", "end"})
      .reals({"spread"}, Fields::kRows)
      .integers({"exact"}, network.isDeep() ? 1 : 0)
      .reals({"threshold"}, network.outputSize())
      .integers({"pivot"});
}

Value seed(ImplicitLocOpBuilder &builder, const ChainedNetwork &network) {
  return abstract::SegmentOp::create(builder, abstractType<ChainType>(network.input),
                                     network.inputOrder, network.isDeep());
}

Value settled(ImplicitLocOpBuilder &builder, Value chain) {
  return abstract::SettleOp::create(builder, chain.getType(), chain);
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

void addExact(const ChainedNetwork &network) {
  net::ActivationOp end = invertibleEnd(network);
  ImplicitLocOpBuilder builder =
      addProgram(network, "segment",
                 segmentArguments(network)
                     .reals({"low", "high"}, end ? network.outputSize() : 0)
                     .reals({"notable"}, network.isDeep() ? 1 : 0),
                 Fields(network));
  const IRMapping values = network.follow(builder, seed(builder, network));
  Value margins = marginsOf(builder, network, values.lookup(end ? end.getInput() : network.output));
  if (network.isDeep())
    margins = settled(builder, margins);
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

Value runCoarsely(ImplicitLocOpBuilder &builder, const ChainedNetwork &network) {
  const SmallVector<Operation *> stages = stagesOf(network);
  int64_t stage = 0;
  const auto coarsen = [&](Operation *layer, ValueRange inputs) {
    const bool isStage = llvm::is_contained(stages, layer);
    const bool isActivation = isa<net::ActivationOp>(layer);
    stage += isStage;
    Value chain = isActivation ? inputs[0] : network.apply(builder, layer, inputs);
    if (isStage || isActivation)
      chain = network.coarsened(builder, chain, layer, stage);
    if (isStage)
      abstract::MeasureOp::create(builder, chain, stage);
    return chain;
  };
  const Value first = network.coarsened(builder, seed(builder, network), nullptr, 0);
  return runForward(network, first, coarsen).lookup(network.output);
}

void addGeneral(const ChainedNetwork &network) {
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
  abstract::DecideOp::create(builder, settled(builder, marginsOf(builder, network, output)),
                             network.outputOrder);
  const Value combined = abstract::CombineOp::create(
      builder, ChainType::get(builder.getContext(), Grid{{sums, 1}, builder.getF64Type()}), output,
      network.outputOrder);
  abstract::CompareOp::create(builder, settled(builder, combined),
                              unchangedOrder(builder.getContext(), sums), APPROX_SUM_ABOVE);
}

} // namespace

void addSegment(const Network &network) {
  const ChainedNetwork chained(network);
  addExact(chained);
  addGeneral(chained);
  if (const std::optional<Network> painter = network.beside(net::kFirstModel))
    addEvaluation(*painter, "picture");
}

void addEnclosure(const Network &folded) {
  const ChainedNetwork network(folded);
  if (!network.isDeep())
    return;
  ImplicitLocOpBuilder builder = addProgram(network, "enclose",
                                            Fields(network)
                                                .reals({"center", "radius"}, network.inputSize())
                                                .integers({"exact"})
                                                .reals({"notable"}),
                                            Fields(network).box("output", network.outputSize()));
  const Value centre = abstract::CentreOp::create(builder, abstractType<ChainType>(network.input),
                                                  network.inputOrder);
  const IRMapping values = network.follow(builder, centre);
  const Value box = abstract::HullOp::create(
      builder, abstractType<abstract::BoxType>(network.output), values.lookup(network.output));
  abstract::OutputOp::create(builder, box, "output", network.outputOrder);
}

} // namespace approx
