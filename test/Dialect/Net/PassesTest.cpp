// Random graphs must give the same function after each pass, in exact rational arithmetic.
#include "approx/Dialect/Net/Passes.h"
#include "approx/Dialect/Net/Net.h"
#include "approx/Dialect/Weights/Weights.h"
#include "approx/Support/Table.h"

#include <gmpxx.h>
#include <gtest/gtest.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Pass/PassManager.h>

#include <numeric>
#include <random>

using namespace mlir;

namespace approx::net {
namespace {

/// Builds `@network` op by op, bringing each input to the shape that the op wants.
class Network {
public:
  Network(int64_t inputs, unsigned seed) : random(seed) {
    context.loadDialect<NetDialect, func::FuncDialect>();
    module = ModuleOp::create(location);
    builder.setInsertionPointToEnd(module->getBody());
    function = func::FuncOp::create(builder, location, "network",
                                    builder.getFunctionType(valueType(&context, {1, inputs}), {}));
    builder.setInsertionPointToEnd(function.addEntryBlock());
  }

  Value argument() { return function.getArgument(0); }

  void finish(Value result) {
    result = reshape(result, {1, shapeOf(result).neurons()});
    func::ReturnOp::create(builder, location, result);
    function.setType(builder.getFunctionType(argument().getType(), result.getType()));
  }

  void run(StringRef pipeline) {
    static const bool registered = (registerPasses(), true);
    PassManager passes(&context);
    ASSERT_TRUE(registered && succeeded(parsePassPipeline(pipeline, passes)));
    ASSERT_TRUE(succeeded(passes.run(*module)));
  }

  int32_t below(int64_t limit) { return static_cast<int32_t>(random() % limit); }

  /// Exact and inexact factors; with `isWild`, also ones whose products leave float64's range.
  double number() {
    const double real = std::ldexp(static_cast<double>(random() >> 11), -51) - 2;
    if (isWild && below(8) == 0)
      return std::ldexp(real, below(2) == 0 ? 600 : -530);
    return std::array<double, 6>{0, 1, -2, static_cast<float>(real), real, real}[below(6)];
  }

  std::vector<double> numbers(int64_t count) {
    std::vector<double> values(count);
    std::ranges::generate(values, [&] { return number(); });
    return values;
  }

  std::vector<int32_t> shuffled(int64_t count) {
    auto order = llvm::to_vector(llvm::seq<int32_t>(count));
    llvm::shuffle(order.begin(), order.end(), random);
    return {order.begin(), order.end()};
  }

  Value reorder(Value input, Shape shape, ArrayRef<int32_t> order) {
    return ReorderOp::create(builder, location, valueType(&context, shape), input,
                             makeTable(&context, {shape.neurons()}, order));
  }

  Value reshape(Value input, Shape shape) {
    return reorder(input, shape, llvm::to_vector(llvm::seq<int32_t>(shape.neurons())));
  }

  /// Reads `input` as [channel][site].
  Value transpose(Value input, Shape shape) {
    std::vector<int32_t> order(shape.neurons());
    for (auto [at, neuron] : llvm::enumerate(order))
      neuron = at % shape.channels * shape.sites + at / shape.channels;
    return reorder(input, shape, order);
  }

  Value relu(Value input) {
    return ActivationOp::create(builder, location, input.getType(), input,
                                ActivationAttr::get(&context, "relu"));
  }

  TermAttr term(std::vector<Edge> edges, ArrayRef<int64_t> shape) {
    std::vector<double> weights = numbers(ShapedType::getNumElements(shape));
    if (hasFloatMatrices && shape.size() == 3)
      std::ranges::generate(weights, [&] { return static_cast<float>(below(2000) - 1000) / 777; });
    return makeTerm(std::move(edges), makeWeights(&context, shape, weights),
                    isInexact && below(3) == 0 ? 0x1p-30 : 0);
  }

  Value linear(ValueRange inputs, ArrayRef<Attribute> terms, Shape shape) {
    const Shape table{below(2) == 0 ? 1 : shape.sites, shape.channels};
    const auto tableOf = [&](ArrayRef<double> values) {
      return makeTable(&context, {table.sites, table.channels}, values);
    };
    const ElementsAttr bias = below(4) == 0 ? ElementsAttr() : tableOf(numbers(table.neurons()));
    const ElementsAttr radius = isInexact && below(3) == 0
                                    ? tableOf(std::vector<double>(table.neurons(), 0x1p-25))
                                    : ElementsAttr();
    return LinearOp::create(builder, location, valueType(&context, shape), inputs,
                            builder.getArrayAttr(terms), bias, radius);
  }

  Value dense(Value input, int64_t outputs) {
    const int64_t inputs = shapeOf(input).neurons();
    return linear(reshape(input, {1, inputs}), {term({{0, 0, 0}}, {1, inputs, outputs})},
                  {1, outputs});
  }

  /// A 3x3 convolution with zero padding, of a square image.
  Value convolve(Value input, int64_t channels, int32_t stride = 1) {
    const auto side = static_cast<int32_t>(std::sqrt(shapeOf(input).sites));
    const int32_t newSide = side / stride;
    std::vector<Edge> edges;
    for (int32_t site = 0; site < newSide * newSide; ++site)
      for (int32_t tap = 0; tap < 9; ++tap) {
        const int32_t y = site / newSide * stride + tap / 3 - 1;
        const int32_t x = site % newSide * stride + tap % 3 - 1;
        if (std::min(x, y) >= 0 && std::max(x, y) < side)
          edges.push_back({site, y * side + x, tap});
      }
    return linear(input, {term(edges, {9, shapeOf(input).channels, channels})},
                  {int64_t{newSide} * newSide, channels});
  }

  /// Output `first + i` is input `sources[i]`.
  TermAttr selection(ArrayRef<int32_t> sources, int32_t first = 0) {
    std::vector<Edge> edges;
    for (auto [index, source] : llvm::enumerate(sources))
      edges.push_back({first + static_cast<int32_t>(index), source, 0});
    return makeTerm(edges, makeWeights(&context, {1, 1}, {1.0}));
  }

  Value scalars(Value input) { return reshape(input, {shapeOf(input).neurons(), 1}); }

  Value gather(Value input, ArrayRef<int32_t> sources, int32_t padding = 0) {
    return linear(scalars(input), {selection(sources, padding)},
                  {std::ssize(sources) + 2 * int64_t{padding}, 1});
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OpBuilder builder{&context};
  Location location = builder.getUnknownLoc();
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  std::mt19937_64 random;
  bool isInexact = false;
  bool isWild = false;
  bool hasFloatMatrices = false;
};

//===--- Random graphs ---===//

Shape randomShape(Network &net, int64_t neurons) {
  int64_t channels = 1 + net.below(neurons);
  while (neurons % channels != 0)
    --channels;
  return {neurons / channels, channels};
}

Value rearranged(Network &net, Value input) {
  const Shape shape = randomShape(net, shapeOf(input).neurons());
  switch (net.below(6)) {
  case 0:
    return net.reshape(input, shape);
  case 1:
    return net.transpose(input, shape);
  case 2:
    return net.reorder(input, shape, net.shuffled(shape.neurons()));
  default:
    return input;
  }
}

/// Some edges repeat, and some sites have none.
TermAttr randomStencil(Network &net, Shape input, Shape output) {
  std::vector<Edge> edges(net.below(3 * output.sites));
  for (Edge &edge : edges)
    edge = {net.below(output.sites), net.below(input.sites), net.below(3)};
  if (input.channels == output.channels && net.below(2) == 0)
    return net.term(edges, {3, input.channels});
  return net.term(edges, {3, input.channels, output.channels});
}

TermAttr randomScale(Network &net, Shape shape) {
  return net.below(3) == 0
             ? TermAttr::identity(&net.context, shape)
             : net.term(TermAttr::identity(&net.context, shape).edgeList(), {1, shape.channels});
}

Value randomOp(Network &net, Value input, Value other) {
  const Shape shape = shapeOf(input);
  const int64_t neurons = shape.neurons();
  std::vector<int32_t> sources = net.shuffled(neurons);
  switch (net.below(8)) {
  case 0:
    return net.relu(input);
  case 1:
    return net.dense(input, 1 + net.below(24));
  case 2: {
    const Shape result{1 + net.below(6), net.below(2) == 0 ? shape.channels : 1 + net.below(5)};
    return net.linear(input, {randomStencil(net, shape, result)}, result);
  }
  case 3:
    sources.resize(1 + net.below(neurons));
    if (net.below(3) == 0)
      sources.push_back(sources.front());
    return net.gather(input, sources, net.below(3));
  case 4: {
    const int64_t more = shapeOf(other).neurons();
    return net.linear({net.scalars(input), net.scalars(other)},
                      {net.selection(sources), net.selection(net.shuffled(more), neurons)},
                      {neurons + more, 1});
  }
  case 5:
    return net.linear({input, other},
                      {randomScale(net, shape), shapeOf(other) == shape
                                                    ? randomScale(net, shape)
                                                    : randomStencil(net, shapeOf(other), shape)},
                      shape);
  default:
    return net.linear(input, {randomScale(net, shape)}, shape);
  }
}

void buildRandomGraph(Network &net) {
  std::vector<Value> values{net.argument()};
  const auto any = [&] { return values[net.below(std::ssize(values))]; };
  for (int count = net.below(9); count > 0; --count) {
    const Value input = rearranged(net, net.below(4) == 0 ? any() : values.back());
    const Value result = randomOp(net, input, any());
    if (shapeOf(result).neurons() <= 100)
      values.push_back(result);
  }
  net.finish(rearranged(net, values.back()));
}

//===--- The reference ---===//

struct Range {
  mpq_class centre;
  mpq_class radius;
};
using Ranges = std::vector<Range>;

/// With a `choice`, each uncertain weight and bias is taken at one end of its range, which gives
/// one real function. Without, the result encloses all such functions.
Ranges applyLinear(LinearOp op, const DenseMap<Value, Ranges> &values, std::mt19937 *choice) {
  const Shape shape = shapeOf(op);
  Ranges sum(shape.neurons());
  const auto add = [&](int64_t at, Range weight, const Range &x) {
    if (choice)
      weight = {weight.centre + ((*choice)() % 2 == 0 ? 1 : -1) * weight.radius, 0};
    sum[at].centre += weight.centre * x.centre;
    sum[at].radius += abs(weight.centre) * x.radius + weight.radius * (abs(x.centre) + x.radius);
  };
  const auto entry = [](ElementsAttr table, int64_t at) {
    return table ? Table(table)[at % table.getNumElements()] : 0;
  };
  for (int64_t at = 0; at < shape.neurons(); ++at)
    add(at, {entry(op.getBiasAttr(), at), entry(op.getBiasRadiusAttr(), at)}, {1, 0});
  for (auto [input, term] : llvm::zip(op.getInputs(), op.getTerms().getAsRange<TermAttr>())) {
    const Table weights(term.getMatrices());
    const int64_t size = weights.size() / term.getMatrices().getShapedType().getDimSize(0);
    for (const Edge &edge : term.edgeList())
      for (int64_t at = 0; at < size; ++at)
        if (const double weight = weights[edge.matrix * size + at]; weight != 0)
          add(edge.output * shape.channels + at % shape.channels,
              {weight, mpq_class(std::abs(weight)) * term.relativeError()},
              values.at(input)[edge.input * term.inputChannels() +
                               (term.isDiagonal() ? at : at / shape.channels)]);
  }
  return sum;
}

Ranges evaluate(func::FuncOp function, ArrayRef<double> input, std::mt19937 *choice = nullptr) {
  DenseMap<Value, Ranges> values;
  for (const double x : input)
    values[function.getArgument(0)].push_back({x, 0});
  for (Operation &op : function.front().without_terminator()) {
    Ranges result;
    if (auto linear = dyn_cast<LinearOp>(op)) {
      result = applyLinear(linear, values, choice);
    } else if (auto reorder = dyn_cast<ReorderOp>(op)) {
      for (const int32_t from : Table(reorder.getOrder()).toVector<int32_t>())
        result.push_back(values.at(reorder.getInput())[from]);
    } else {
      for (const Range &x : values.at(op.getOperand(0)))
        result.push_back({x.centre > 0 ? x.centre : 0, x.radius});
    }
    values[op.getResult(0)] = std::move(result);
  }
  return values.at(function.front().getTerminator()->getOperand(0));
}

/// The errors declared after `pipeline` must cover the function from before it, and must not
/// exceed `mostError`.
void expectSameFunction(Network &net, StringRef pipeline, double mostError) {
  const int64_t inputs = shapeOf(net.argument()).neurons();
  // Zero leaves only the biases' errors, and a large input shows those of single weights.
  std::vector<std::vector<double>> points{net.numbers(inputs), std::vector<double>(inputs)};
  points.push_back(points.back());
  points.back()[net.below(inputs)] = 1000;
  std::mt19937 choice(net.random());
  const auto before = llvm::map_to_vector(
      points, [&](ArrayRef<double> point) { return evaluate(net.function, point, &choice); });
  net.run(pipeline);
  for (auto [point, expected] : llvm::zip(points, before)) {
    const Ranges after = evaluate(net.function, point);
    for (auto [real, declared] : llvm::zip_equal(expected, after)) {
      ASSERT_TRUE(abs(real.centre - declared.centre) <= declared.radius);
      ASSERT_LE(declared.radius.get_d(), mostError);
    }
  }
}

void expectReordersOnlyAtEnds(Network &net) {
  int atStart = 0;
  for (ReorderOp op : net.function.getOps<ReorderOp>())
    if (!op->hasOneUse() || !isa<func::ReturnOp>(*op->user_begin())) {
      EXPECT_EQ(op.getInput(), net.argument());
      ++atStart;
    }
  EXPECT_LE(atStart, 1);
}

/// For each term in order: its edges, then the shape of its matrices.
using Outline = std::vector<std::vector<int64_t>>;

Outline outlineOf(Network &net) {
  Outline outline;
  for (LinearOp op : net.function.getOps<LinearOp>())
    for (const TermAttr term : op.getTerms().getAsRange<TermAttr>()) {
      outline.push_back({std::ssize(term.edgeList())});
      llvm::append_range(outline.back(), term.getMatrices().getShapedType().getShape());
    }
  return outline;
}

int64_t storedWeights(Network &net) {
  int64_t weights = 0;
  for (const auto &term : outlineOf(net))
    weights += ShapedType::getNumElements(ArrayRef(term).drop_front());
  return weights;
}

constexpr double kAnyError = std::numeric_limits<double>::infinity();
constexpr StringRef kLayout = "func.func(net-layout)";
constexpr StringRef kPrepare = "net-prepare";

TEST(RandomGraphs, LayoutIsExact) {
  for (unsigned seed = 0; seed < 500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Network net(1 + seed % 36, seed);
    buildRandomGraph(net);
    expectSameFunction(net, kLayout, 0);
    expectReordersOnlyAtEnds(net);
  }
}

TEST(RandomGraphs, PreparingDeclaresItsRounding) {
  for (unsigned seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Network net(1 + seed % 37, seed);
    net.isInexact = seed % 3 == 1;
    net.isWild = seed % 3 == 2;
    buildRandomGraph(net);
    expectSameFunction(net, kPrepare, seed % 3 == 0 ? 1e-7 : kAnyError);
    expectReordersOnlyAtEnds(net);
  }
}

/// Only its weights are inexact, so nothing but their slack can cover their error.
Value scaledByChannel(Network &net, Value input, Shape shape, bool bySite = false) {
  std::vector<Edge> edges = TermAttr::identity(&net.context, shape).edgeList();
  for (Edge &edge : edges)
    edge.matrix = bySite ? edge.output : 0;
  std::vector<double> scales((bySite ? shape.sites : 1) * shape.channels);
  std::ranges::generate(scales, [&] { return (1 + net.below(1000)) / 333.1; });
  const ElementsAttr table =
      makeTable(&net.context, {bySite ? shape.sites : 1, shape.channels}, scales);
  return LinearOp::create(net.builder, net.location, valueType(&net.context, shape),
                          net.reshape(input, shape),
                          net.builder.getArrayAttr(makeTerm(edges, table)), nullptr, nullptr);
}

ElementsAttr onlyMatrices(Network &net) {
  EXPECT_EQ(outlineOf(net).size(), 1U);
  return cast<TermAttr>((*net.function.getOps<LinearOp>().begin()).getTerms()[0]).getMatrices();
}

TEST(Fold, FloatWeightsStayFloatsUnderAnyScales) {
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Network net(40, seed);
    net.hasFloatMatrices = true;
    const int64_t outputs = seed % 5 == 0 ? 600 : 48; // The wide ones are cut into sites.
    Value value = net.argument();
    for (unsigned count = seed % 2; count > 0; --count)
      value = scaledByChannel(net, value, {1, 40});
    value = net.dense(value, outputs);
    value.getDefiningOp<LinearOp>().removeBiasAttr();
    for (unsigned count = 1 + seed % 3; count > 0; --count)
      value = scaledByChannel(net, value, {1, outputs});
    net.finish(value);
    expectSameFunction(net, kPrepare, 1e-8);
    EXPECT_TRUE(isa<weights::ScaledAttr>(onlyMatrices(net)));
  }
}

// Each weight is 3 * (1/3), which rounds to 1, so it takes any scale exactly. Its factor does not.
TEST(Fold, RegroupingFactorsCountsAsRounding) {
  Network net(32, 1);
  MLIRContext *context = &net.context;
  const ElementsAttr threes = makeWeights(context, {1, 32, 32}, std::vector(1024, 3.0));
  const ElementsAttr ones =
      weights::scaled(threes, nullptr, makeTable(context, {1, 32}, std::vector(32, 1.0 / 3)));
  const Value sums =
      LinearOp::create(net.builder, net.location, net.argument().getType(), net.argument(),
                       net.builder.getArrayAttr(makeTerm({{0, 0, 0}}, ones)), nullptr, nullptr);
  net.finish(scaledByChannel(net, sums, {1, 32}));
  expectSameFunction(net, kPrepare, 1e-8);
  EXPECT_TRUE(isa<weights::ScaledAttr>(onlyMatrices(net)));
}

TEST(Fold, ScalesMayDifferBetweenPixels) {
  Network net(192, 4);
  net.hasFloatMatrices = true;
  const Value image = net.convolve(net.reshape(net.argument(), {16, 12}), 12);
  net.finish(net.dense(net.relu(scaledByChannel(net, image, {16, 12}, true)), 8));
  expectSameFunction(net, kPrepare, 1e-8);
}

TEST(Layout, DenseLayersTakeTheSitesOfConvolutions) {
  Network net(5, 1);
  const Value image = net.transpose(net.relu(net.dense(net.argument(), 128)), {16, 8});
  net.finish(net.dense(net.transpose(net.relu(net.convolve(image, 12)), {12, 16}), 7));
  expectSameFunction(net, kPrepare, 0);
  EXPECT_EQ(outlineOf(net), (Outline{{16, 16, 5, 8}, {100, 9, 8, 12}, {16, 16, 12, 7}}));
}

TEST(Layout, PaddingVanishesIntoAConvolution) {
  Network net(48, 2);
  std::vector<Edge> edges(48);
  for (int32_t at = 0; at < 48; ++at)
    edges[at] = {at / 16 * 36 + (at % 16 / 4 + 1) * 6 + at % 4 + 1, at, 0};
  const Value padded =
      net.linear(net.scalars(net.argument()),
                 {makeTerm(edges, makeWeights(&net.context, {1, 1}, {1.0}))}, {108, 1});
  net.finish(net.convolve(net.transpose(padded, {36, 3}), 8));
  expectSameFunction(net, "net-prepare{block-pixels=false}", 1e-9);
  EXPECT_EQ(outlineOf(net), (Outline{{144, 9, 3, 8}}));
}

TEST(Layout, ConcatenatedChannelsKeepTheirPixels) {
  Network net(128, 7);
  const Value input = net.transpose(net.argument(), {16, 8});
  const auto planes = [&](int64_t channels) {
    return net.scalars(net.transpose(net.relu(net.convolve(input, channels)), {channels, 16}));
  };
  const auto copy = [&](int32_t count, int32_t first) {
    return net.selection(llvm::to_vector(llvm::seq(count)), first);
  };
  const Value joined =
      net.linear({planes(16), planes(8)}, {copy(256, 0), copy(128, 256)}, {384, 1});
  net.finish(net.convolve(net.transpose(joined, {16, 24}), 16));
  expectSameFunction(net, kPrepare, 1e-9);
  EXPECT_EQ(outlineOf(net),
            (Outline{{100, 9, 8, 16}, {100, 9, 8, 8}, {100, 9, 16, 16}, {100, 9, 8, 16}}));
}

TEST(Layout, SliceBetweenDenseLayersLeavesWideSites) {
  Network net(3, 3);
  const Value hidden = net.dense(net.argument(), 2000);
  const Value slice = net.gather(hidden, llvm::to_vector(llvm::seq<int32_t>(500, 1500)));
  net.finish(net.dense(net.relu(slice), 20));
  expectSameFunction(net, kPrepare, 1e-9);
  EXPECT_EQ(outlineOf(net), (Outline{{4, 4, 3, 250}, {4, 4, 250, 20}}));
}

TEST(Layout, ShuffleOfALongVectorStaysSparse) {
  for (const int64_t length : {4096, 4099}) {
    Network net(length, 4);
    const Value hidden = net.relu(net.argument());
    const Value shuffled = net.reorder(hidden, {1, length}, net.shuffled(length));
    const TermAttr identity = TermAttr::identity(&net.context, {1, length});
    net.finish(net.linear({hidden, shuffled}, {identity, identity}, {1, length}));
    expectSameFunction(net, kPrepare, 0);
    EXPECT_LT(storedWeights(net), 32 * length);
  }
}

TEST(Layout, ConstantOfALongVectorKeepsOneSmallEdge) {
  Network net(3000, 8);
  net.finish(net.gather(net.argument(), {}, 1000));
  expectSameFunction(net, kPrepare, 0);
  EXPECT_EQ(outlineOf(net), (Outline{{1, 1, 250}}));
}

TEST(Layout, ConvolutionsOfTransposedValuesStaySparse) {
  Network net(64, 5);
  const Value first = net.convolve(net.reshape(net.argument(), {64, 1}), 64);
  net.finish(net.convolve(net.transpose(net.relu(first), {64, 64}), 2));
  const int64_t weights = storedWeights(net);
  expectSameFunction(net, kPrepare, 0);
  // The one-channel argument may widen to eight lanes. Keeping either side's sites would cost 64x.
  EXPECT_LE(storedWeights(net), 8 * weights);
}

TEST(Layout, FewChannelsBetweenConvolutionsBecomeBlocks) {
  for (const bool blocks : {true, false}) {
    Network net(512, 6);
    const Value image = net.convolve(net.transpose(net.argument(), {64, 8}), 3);
    net.finish(net.convolve(net.relu(image), 8, 2));
    expectSameFunction(net, blocks ? kPrepare : "net-prepare{block-pixels=false}", 0);
    const Shape expected = blocks ? Shape{16, 12} : Shape{64, 3};
    EXPECT_EQ(shapeOf(*net.function.getOps<ActivationOp>().begin()), expected);
  }
}

} // namespace
} // namespace approx::net
