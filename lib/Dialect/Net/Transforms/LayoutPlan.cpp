#include "LayoutPlan.h"

#include "Remap.h"
#include "approx/Dialect/Net/Partials.h"
#include "approx/Support/Table.h"

#include <map>

using namespace mlir;

namespace approx::net {
namespace {

/// Moving a term may pad its matrices with zeros, up to this many entries for each old weight or
/// neuron, and some more. Far more are allowed before a convolution loses its arrangement.
constexpr int64_t kMostPadding = 16;
constexpr int64_t kSpareWeights = 1 << 12;
constexpr int64_t kSpareWeightsOfConvolution = 1 << 22;

/// Pixels with more channels than this fill enough lanes by themselves.
constexpr int64_t kFewChannels = 4;

/// Whether a large matrix has weights in few of its tiles, as where a dense layer spells out
/// pairwise maxima.
bool isMostlyEmpty(TermAttr term) {
  constexpr int64_t kLeastTiles = 64;
  constexpr int64_t kFew = 8;
  const int64_t rows = term.inputChannels();
  const int64_t columns = term.outputChannels();
  const int64_t tiles = rows * columns / (kNarrowSite * kNarrowSite);
  if (edgeCount(term) != 1 || tiles < kLeastTiles)
    return false;
  const Table weights(term.getMatrices());
  const auto isUsed = [&](int64_t top, int64_t left) {
    for (int64_t row = top; row < std::min(top + kNarrowSite, rows); ++row)
      for (int64_t column = left; column < std::min(left + kNarrowSite, columns); ++column)
        if (weights[row * columns + column] != 0)
          return true;
    return false;
  };
  int64_t used = 0;
  for (int64_t top = 0; top < rows && kFew * used <= tiles; top += kNarrowSite)
    for (int64_t left = 0; left < columns; left += kNarrowSite)
      used += isUsed(top, left);
  return kFew * used <= tiles;
}

/// The term between single neurons that adds up those in each row of `table`.
TermAttr sumsOver(ElementsAttr table) {
  const int64_t run = table.getShapedType().getDimSize(1);
  std::vector<Edge> edges;
  for (const auto [at, input] : llvm::enumerate(Table(table).toVector<int32_t>()))
    if (input >= 0)
      edges.push_back({static_cast<int32_t>(at / run), input, 0});
  return makeTerm(std::move(edges), makeWeights(table.getContext(), {1, 1}, std::vector{1.0}));
}

} // namespace

LayoutPlan::LayoutPlan(Block &block, bool blockPixels) {
  for (Operation &op : block)
    addOp(op);
  followConvolutions();
  for (Layer &layer : layers)
    if (layer.choice == Choice::None) {
      if (!followSources(layer))
        chooseFreely(layer, blockPixels);
      spreadFrom(&layer, layer.choice);
    }
  if (blockPixels)
    llvm::for_each(layers, blockPixelsOf);
  moveTerms();
}

void LayoutPlan::chooseFreely(Layer &layer, bool blockPixels) {
  const int64_t neurons = layer.arrangement.shape.neurons();
  layer.arrangement.shape = blockPixels ? shapeOfVector(neurons) : Shape{1, neurons};
  const auto isSparse = [](const Link *link) {
    return link->kind == Kind::Full && isMostlyEmpty(link->term);
  };
  if (neurons > kNarrowSite && llvm::any_of(layer.links, isSparse))
    layer.arrangement = narrowed({{1, neurons}, std::move(layer.arrangement.neurons)});
  layer.choice = Choice::Free;
}

/// Makes a site of the neurons that read the same sites. So attention's scores get a site for each
/// pair of tokens, and a token's mean stays with that token.
bool LayoutPlan::followSources(Layer &layer) {
  auto sources = llvm::filter_to_vector(
      layer.links, [&](const Link *link) { return link->output.layer == &layer; });
  const bool readsPixels = llvm::any_of(sources, [](const Link *link) {
    return link->input.layer->choice == Choice::ForConvolution;
  });
  const auto isOfSingleWeights = [](const Link *link) {
    return link->term.inputChannels() == 1 && link->term.outputChannels() == 1;
  };
  if (!layer.hasPartials && !(readsPixels && llvm::all_of(sources, isOfSingleWeights)))
    return false;
  // Channels follow those of the largest source.
  std::ranges::stable_sort(sources, std::greater(),
                           [](const Link *link) { return link->input.arrangement.neurons.size(); });
  std::vector<Reads> reads(layer.arrangement.neurons.size());
  int64_t firstSite = 0;
  for (const Link *link : sources) {
    const NeuronMap places = link->input.layer->arrangement.positionsOf(link->input.arrangement);
    for (const Edge &edge : link->term.edgeList()) {
      Reads &own = reads[edge.output];
      if (own.sites.empty())
        own.first = firstSite * places.shape.channels + places.neurons[edge.input];
      own.sites.push_back(firstSite + places.neurons[edge.input] / places.shape.channels);
    }
    firstSite += places.shape.sites;
  }
  std::optional<Arrangement> arrangement = bySitesRead(std::move(reads), layer.hasPartials);
  if (!arrangement)
    return false;
  layer.arrangement = std::move(*arrangement);
  layer.choice = readsPixels ? Choice::ForConvolution : Choice::Free;
  return true;
}

/// A value that has not been seen starts a layer.
LayoutPlan::View LayoutPlan::viewOf(Value value) {
  if (!covers(value)) {
    const Arrangement own{shapeOf(value), NeuronMap::identity(shapeOf(value)).neurons};
    layers.push_back({own});
    views.insert({value, {&layers.back(), own}});
  }
  return views.at(value);
}

void LayoutPlan::addOp(Operation &op) {
  if (auto activation = dyn_cast<ActivationOp>(op)) {
    views.insert({activation, viewOf(activation.getInput())});
  } else if (auto reorder = dyn_cast<ReorderOp>(op)) {
    const View input = viewOf(reorder.getInput());
    auto neurons = Table(reorder.getOrder()).toVector<int32_t>();
    for (int32_t &neuron : neurons)
      neuron = input.arrangement.neurons[neuron];
    views.insert({reorder, {input.layer, {shapeOf(reorder), std::move(neurons)}}});
  } else if (auto linear = dyn_cast<LinearOp>(op)) {
    for (auto [input, term] : llvm::zip(op.getOpOperands(), linear.getTerms()))
      linkOf[&input] = &addLink({cast<TermAttr>(term), viewOf(input.get()), viewOf(linear)});
  } else if (auto softmax = dyn_cast<LogSoftmaxOp>(op)) {
    views.insert({softmax, viewOf(softmax.getScores())});
  } else if (hasPartials(&op)) {
    const auto asScalars = [&](Value value) {
      View view = viewOf(value);
      view.arrangement.shape = {view.arrangement.shape.neurons(), 1};
      return view;
    };
    for (OpOperand &input : op.getOpOperands())
      addLink({sumsOver(tableOf(input)), asScalars(input.get()), asScalars(op.getResult(0))})
          .output.layer->hasPartials = true;
  }
}

LayoutPlan::Link &LayoutPlan::addLink(Link link) {
  Link &added = links.emplace_back(std::move(link));
  classify(added);
  added.input.layer->links.push_back(&added);
  added.output.layer->links.push_back(&added);
  return added;
}

void LayoutPlan::classify(Link &link) {
  const Arrangement &input = link.input.arrangement;
  const Shape output = link.output.arrangement.shape;
  const auto reads = asSelection(link.term, input.shape, output);
  const int64_t edges = edgeCount(link.term);
  if (reads && reads->reversed(output)) {
    link.kind = Kind::Pairing;
    link.partnersOfInput.assign(input.neurons.size(), kNoNeuron);
    link.partnersOfOutput.assign(output.neurons(), kNoNeuron);
    for (auto [neuron, position] : llvm::enumerate(reads->neurons))
      if (position != kNoNeuron) {
        link.partnersOfInput[input.neurons[position]] = neuron;
        link.partnersOfOutput[neuron] = input.neurons[position];
      }
  } else if (input.shape.channels == 1 && output.channels == 1) {
    link.kind = Kind::Scalar;
  } else if (!link.term.isDiagonal() && edges == input.shape.sites * output.sites &&
             edges <= link.term.getMatrices().getShapedType().getDimSize(0)) {
    link.kind = Kind::Full;
  }
}

void LayoutPlan::followConvolutions() {
  std::vector<Layer *> decided;
  for (const Link &link : links) {
    if (link.kind != Kind::Convolution)
      continue;
    for (const View *end : {&link.input, &link.output}) {
      Layer &layer = *end->layer;
      if (layer.choice == Choice::None) {
        layer.arrangement = end->arrangement;
        layer.choice = Choice::ForConvolution;
        decided.push_back(&layer);
      } else {
        layer.arrangement = commonRefinement(layer.arrangement, end->arrangement);
      }
    }
  }
  spreadFrom(decided, Choice::ForConvolution);
}

/// Arranges layers as those that they are paired with, the most complete pairings first. A free
/// choice spreads only where every neuron is paired.
void LayoutPlan::spreadFrom(ArrayRef<Layer *> decided, Choice choice) {
  std::multimap<int, std::pair<Layer *, Arrangement>> offers;
  const auto offerToNeighbours = [&](const Layer &layer) {
    for (const Link *link : layer.links) {
      const bool isInput = link->input.layer == &layer;
      Layer *other = isInput ? link->output.layer : link->input.layer;
      if (link->kind != Kind::Pairing || other->choice != Choice::None)
        continue;
      const auto &ours = isInput ? link->partnersOfInput : link->partnersOfOutput;
      const auto &theirs = isInput ? link->partnersOfOutput : link->partnersOfInput;
      const int gaps =
          2 * llvm::is_contained(theirs, kNoNeuron) + llvm::is_contained(ours, kNoNeuron);
      if (gaps > 0 && choice == Choice::Free)
        continue;
      if (auto offer = imitate(layer.arrangement, ours, std::ssize(theirs)))
        offers.insert({gaps, {other, std::move(*offer)}});
    }
  };
  for (const Layer *layer : decided)
    offerToNeighbours(*layer);
  while (!offers.empty()) {
    auto [layer, arrangement] = std::move(offers.extract(offers.begin()).mapped());
    if (layer->choice != Choice::None)
      continue;
    layer->arrangement = std::move(arrangement);
    layer->choice = choice;
    offerToNeighbours(*layer);
  }
}

/// The cost of the terms on both sides of `layer` if its sites were such blocks.
int64_t LayoutPlan::costWith(const Layer &layer, PixelBlock block) {
  const int64_t channels = layer.arrangement.shape.channels * block.height * block.width;
  int64_t cost = 0;
  for (const Link *link : layer.links) {
    const bool isInput = link->input.layer == &layer;
    std::vector<std::pair<int32_t, int32_t>> pairs;
    for (const Edge &edge : link->term.edgeList())
      pairs.emplace_back(isInput ? edge.output : block.blockOf(edge.output),
                         isInput ? block.blockOf(edge.input) : edge.input);
    llvm::sort(pairs);
    const bool isDiagonal = link->term.isDiagonal() && channels == link->term.inputChannels();
    const int64_t other = isInput ? link->term.outputChannels() : link->term.inputChannels();
    // Rows cross a term in both directions.
    cost += (llvm::unique(pairs) - pairs.begin()) *
            (edgeCost(channels, other, isDiagonal) + edgeCost(other, channels, isDiagonal));
  }
  return cost;
}

/// The IR does not say how wide an image is, but the true width gives the fewest edges.
void LayoutPlan::blockPixelsOf(Layer &layer) {
  const Shape shape = layer.arrangement.shape;
  const auto isWrittenBy = [&](const Link *link) { return link->output.layer == &layer; };
  const auto convolvesThesePixels = [&](const Link *link) {
    const Arrangement &own = (isWrittenBy(link) ? link->output : link->input).arrangement;
    return link->kind == Kind::Convolution && own.shape == shape &&
           own.neurons == layer.arrangement.neurons;
  };
  if (shape.channels > kFewChannels || llvm::all_of(layer.links, isWrittenBy) ||
      !llvm::all_of(layer.links, convolvesThesePixels))
    return;
  PixelBlock best{shape.sites, 1, 1};
  int64_t leastCost = costWith(layer, best);
  for (const PixelBlock block : pixelBlocks(shape.sites))
    if (const int64_t cost = costWith(layer, block); cost < leastCost) {
      leastCost = cost;
      best = block;
    }
  layer.arrangement = blocked(layer.arrangement, best);
}

/// If the term would be mostly zeros, narrows the sites at one of its ends and fails.
LogicalResult LayoutPlan::move(Link &link) {
  const auto urgeToNarrow = [](const Layer *layer) {
    const int64_t channels = layer->arrangement.shape.channels;
    return std::pair(layer->choice == Choice::Free && channels > kNarrowSite, channels);
  };
  Layer &widest = *std::ranges::max({link.input.layer, link.output.layer}, {}, urgeToNarrow);
  const NeuronMap inputs = link.input.layer->arrangement.positionsOf(link.input.arrangement);
  const NeuronMap outputs = link.output.layer->arrangement.positionsOf(link.output.arrangement);
  int64_t mostWeights = kMostPadding * (link.term.getMatrices().getNumElements() +
                                        inputs.shape.neurons() + outputs.shape.neurons());
  mostWeights += urgeToNarrow(&widest).first ? kSpareWeights : kSpareWeightsOfConvolution;
  if (widest.arrangement.shape.channels == 1)
    mostWeights = std::numeric_limits<int64_t>::max();

  for (const TermAttr term : splitRepeatedEdges(link.term))
    link.moved.push_back(remap(term, inputs, outputs, mostWeights));
  if (!llvm::is_contained(link.moved, TermAttr()))
    return success();
  assert(widest.arrangement.shape.channels > 1 && "only its size can stop a term from moving");
  widest.arrangement = narrowed(std::move(widest.arrangement));
  for (Link *affected : widest.links)
    affected->moved.clear();
  return failure();
}

void LayoutPlan::moveTerms() {
  // Full terms are large and never narrow a layer, so they go last and are moved once.
  auto order = llvm::to_vector(llvm::make_pointer_range(links));
  std::ranges::stable_partition(order, [](const Link *link) { return link->kind != Kind::Full; });
  const auto isMoved = [](Link *link) { return !link->moved.empty() || succeeded(move(*link)); };
  while (!llvm::all_of(order, isMoved)) {
  }
}

} // namespace approx::net
