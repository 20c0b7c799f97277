// What ONNX's own tests leave out: newer opsets, and the form of the IR.
#include "Fixture.h"

namespace approx::test {
namespace {

using Operators = Import;

auto isNear(const Numbers &expected) {
  return testing::Pointwise(testing::DoubleNear(1e-12), expected);
}

std::vector<int64_t> matrixShape(net::LinearOp op) {
  return firstTerm(op).getMatrices().getShapedType().getShape().vec();
}

TEST_F(Operators, ConvolutionHasPixelsAsSitesAndOneMatrixPerTap) {
  auto op = onlyLinear(R"((float[1,2,4] x) => (float y) <float[1,2,3] w = {1,2,3,4,5,6},
      float[1] b = {7}> { y = Conv(x, w, b) })");
  EXPECT_EQ(net::shapeOf(op.getInputs()[0]), (Shape{4, 2}));
  EXPECT_EQ(net::shapeOf(op), (Shape{2, 1}));
  EXPECT_THAT(matrixShape(op), ElementsAre(3, 2, 1));
  EXPECT_THAT(op.getBiasAttr().getShapedType().getShape().vec(), ElementsAre(1, 1));
  EXPECT_EQ(cast<mlir::NameLoc>(op.getLoc()).getName(), "y");
}

TEST_F(Operators, DepthwiseConvolutionAndPoolAreDiagonal) {
  EXPECT_THAT(matrixShape(onlyLinear(R"((float[1,2,4] x) => (float y)
      <float[2,1,3] w = {1,2,3,4,5,6}> { y = Conv<group = 2>(x, w) })")),
              ElementsAre(3, 2));
  EXPECT_THAT(matrixShape(onlyLinear(
                  "(float[1,3,4,4] x) => (float y) { y = AveragePool<kernel_shape = [2,2]>(x) }")),
              ElementsAre(1, 3));
}

TEST_F(Operators, ViewsThatCancelEmitNothing) {
  ASSERT_EQ(load(R"((float[2,3] x) => (float y) { a = Transpose(x)  b = Transpose(a)
      y = Flatten<axis = 0>(b) })"),
            "");
  EXPECT_TRUE(network().front().without_terminator().empty());
}

TEST_F(Operators, ResidualSumIsOneOpWithTwoTerms) {
  auto op = onlyLinear("(float[1,3] x) => (float y) { r = Relu(x)  y = Add(r, x) }");
  EXPECT_EQ(op.getTerms().size(), 2);
}

TEST_F(Operators, SumAlignsOperandsOfDifferentArrangements) {
  EXPECT_THAT(run("(float[2,2] x) => (float y) { t = Transpose(x)  y = Sub(x, t) }", {1, 2, 5, 7}),
              ElementsAre(0, -3, 3, 0));
}

TEST_F(Operators, SumBroadcastsTwoVariables) {
  EXPECT_THAT(run("(float[2,1] a, float[3] b) => (float y) { y = Add(a, b) }", {10, 20, 1, 2, 3}),
              ElementsAre(11, 12, 13, 21, 22, 23));
}

TEST_F(Operators, ValueUsedOnlyForItsShapeLeavesNoOp) {
  EXPECT_THAT(
      run(R"((float[2] x) => (float y) { r = Relu(x)  s = Shape(r)  y = Reshape(x, s) })", {-1, 2}),
      ElementsAre(-1, 2));
  EXPECT_TRUE(network().front().without_terminator().empty());
}

TEST_F(Operators, MatMulTakesVectorsOnEitherSide) {
  const std::string start = "(float[2] x) => (float y) <float[2,2] w = {1,2,3,4}> ";
  EXPECT_THAT(run(start + "{ y = MatMul(x, w) }", {1, 10}), ElementsAre(31, 42));
  EXPECT_THAT(run(start + "{ y = MatMul(w, x) }", {1, 10}), ElementsAre(21, 43));
}

TEST_F(Operators, PadWrapsAndReflectsMoreThanOnce) {
  const std::string start =
      "(float[1,3] x) => (float y) <int64[2] p = {1,4}, float v = {0}, int64[1] a = {-1}> ";
  EXPECT_THAT(run(start + R"({ y = Pad<mode = "wrap">(x, p, v, a) })", {1, 2, 3}, 19),
              ElementsAre(3, 1, 2, 3, 1, 2, 3, 1));
  EXPECT_THAT(run(start + R"({ y = Pad<mode = "reflect">(x, p, v, a) })", {1, 2, 3}, 19),
              ElementsAre(2, 1, 2, 3, 2, 1, 2, 3));
}

TEST_F(Operators, NegativePadCrops) {
  EXPECT_THAT(
      run("(float[3] x) => (float y) { y = Pad<pads = [-1,1], value = 9.0>(x) }", {1, 2, 3}, 7),
      ElementsAre(2, 3, 9));
}

TEST_F(Operators, SliceReversesWithExtremeBounds) {
  EXPECT_THAT(run(R"((float[3] x) => (float y) <int64[1] s = {9223372036854775807},
      int64[1] e = {-9223372036854775807}, int64[1] a = {0}, int64[1] t = {-1}>
      { y = Slice(x, s, e, a, t) })",
                  {1, 2, 3}),
              ElementsAre(3, 2, 1));
}

TEST_F(Operators, SplitLeavesAShorterLastPart) {
  EXPECT_THAT(
      run("(float[5] x) => (float b) { a, b = Split<num_outputs = 2>(x) }", {1, 2, 3, 4, 5}, 18),
      ElementsAre(4, 5));
}

TEST_F(Operators, CeilModeCountsPaddingButNotWhatLiesPastIt) {
  EXPECT_THAT(run(R"((float[1,1,4] x) => (float y) { y = AveragePool<kernel_shape = [3],
      strides = [2], pads = [1,1], ceil_mode = 1, count_include_pad = 1>(x) })",
                  {3, 6, 9, 12}, 19),
              isNear({3, 9, 6}));
}

TEST_F(Operators, CeilModeDropsAWindowThatStartsInThePadding) {
  EXPECT_THAT(run(R"((float[1,1,3] x) => (float y) { y = AveragePool<kernel_shape = [2],
      strides = [2], pads = [1,1], ceil_mode = 1>(x) })",
                  {2, 4, 6}),
              ElementsAre(2, 5));
}

TEST_F(Operators, LpPoolTakesTheNormOfEachWindow) {
  const auto pool = [](const std::string &attributes) {
    return "(float[1,1,5] x) => (float y) { y = LpPool<" + attributes + ">(x) }";
  };
  const Numbers x = {3, -4, 0, 12, -5};
  EXPECT_THAT(run(pool("kernel_shape = [2]"), x), isNear({5, 4, 12, 13}));
  EXPECT_THAT(run(pool("kernel_shape = [2], strides = [2], ceil_mode = 1"), x, 18),
              isNear({5, 12, 5}));
  EXPECT_THAT(run(pool("p = 1, kernel_shape = [2], dilations = [2]"), x, 18), isNear({3, 16, 5}));
  EXPECT_THAT(run(pool("p = 1, kernel_shape = [2], strides = [2], pads = [2,1]"), x),
              isNear({0, 7, 12, 5}));
  EXPECT_THAT(run(pool("kernel_shape = [1], strides = [9], pads = [1,0]"), x), isNear({0}));
  EXPECT_THAT(load(pool("p = 0, kernel_shape = [2]")), HasSubstr("from 1 to 64"));
}

TEST_F(Operators, ReductionTakesAxesAsAnInput) {
  EXPECT_THAT(run(R"((float[2,2] x) => (float y) <int64[1] a = {0}>
      { y = ReduceMean<keepdims = 0>(x, a) })",
                  {1, 2, 3, 6}, 18),
              ElementsAre(2, 4));
}

TEST_F(Operators, ResizeDefaultsFollowTheOpset) {
  const std::string start = "(float[2] x) => (float y) <float[1] s = {2}> ";
  EXPECT_THAT(run(start + R"({ y = Upsample<mode = "linear", scales = [2.0]>(x) })", {0, 4}, 7),
              ElementsAre(0, 2, 4, 4));
  EXPECT_THAT(run(start + R"({ y = Resize<mode = "linear">(x, s) })", {0, 4}, 10),
              ElementsAre(0, 2, 4, 4));
  EXPECT_THAT(run(start + R"({ y = Resize<mode = "linear">(x, s, s) })", {0, 4}, 11),
              ElementsAre(0, 1, 3, 4));
}

TEST_F(Operators, ResizeKeepsTheAspectRatio) {
  auto model = parse(R"((float[1,2] x) => (float y) <int64[2] s = {4,9}> { y = Resize<axes = [1,0],
      keep_aspect_ratio_policy = "not_larger">(x, s, s, s) })",
                     18);
  model.mutable_graph()->mutable_node(0)->set_input(1, "");
  model.mutable_graph()->mutable_node(0)->set_input(2, "");
  EXPECT_THAT(run(model, {1, 2}), ElementsAre(1, 1, 2, 2, 1, 1, 2, 2));
}

// Over the reals, 10 times the float nearest 0.7 is just under 7.
TEST_F(Operators, SizesAreRoundedAsInAnInferenceEngine) {
  EXPECT_THAT(run(R"((float[1] x) => (float y) <float a = {10}, float b = {0.7}>
      { p = Mul(a, b)  f = Floor(p)  y = Add(x, f) })",
                  {0}),
              ElementsAre(7));
}

TEST_F(Operators, IntegerDivisionTruncates) {
  EXPECT_THAT(run(R"((float[2] x) => (float y) <int64[2] a = {7,-7}, int64 b = {2}>
      { q = Div(a, b)  f = Cast<to = 1>(q)  y = Add(x, f) })",
                  {0, 0}),
              ElementsAre(3, -3));
}

TEST_F(Operators, DequantizeTakesBlocks) {
  EXPECT_THAT(run(R"((float[1] x) => (float y) <int8[2,3] q = {1,2,3,-4,5,6},
      float[2,2] s = {1,10,100,1000}> { w = DequantizeLinear<block_size = 2>(q, s)  y = Mul(x, w) })",
                  {1}, 21),
              ElementsAre(1, 2, 30, -400, 500, 6000));
}

} // namespace
} // namespace approx::test
