// Corners with two meanings are refused with a rewrite, and the rewrite is accepted.
// test/Engines checks that onnxruntime and ONNX's text do differ there.
#include "Fixture.h"

namespace approx::test {
namespace {

using Disputes = Import;

auto isDisputed(const std::string &rewrite) {
  return AllOf(HasSubstr("inference engines disagree"), HasSubstr(rewrite));
}

std::string onFourPixels(const std::string &node) {
  return "(float[1,1,4] x) => (float y) <float[1,1,2] w = {1,10}> { y = " + node + " }";
}

Numbers fourPixels() { return {3, 6, 9, 12}; }

/// Resizes a row, to an `int64` size or by a `float` scale.
onnx::ModelProto resize(int pixels, const std::string &attributes, const std::string &type,
                        const std::string &target) {
  const std::string inputs = type == "float" ? "x, t, t" : "x, t, t, t";
  auto model =
      parse("(float[" + std::to_string(pixels) + "] x) => (float y) <" + type + "[1] t = {" +
                target + "}> { y = Resize<" + attributes + ">(" + inputs + ") }",
            19);
  onnx::NodeProto &node = *model.mutable_graph()->mutable_node(0);
  for (int index = 1; index + 1 < node.input_size(); ++index)
    node.set_input(index, "");
  return model;
}

constexpr const char *kLinear = R"(mode = "linear")";
constexpr const char *kPyTorchNearest =
    R"(coordinate_transformation_mode = "asymmetric", nearest_mode = "floor")";

TEST_F(Disputes, AveragePoolPastItsPaddingNeedsOpset19) {
  const auto pool = [](const std::string &kernel) {
    return onFourPixels("AveragePool<kernel_shape = [" + kernel +
                        "], strides = [2], ceil_mode = 1, count_include_pad = 1>(x)");
  };
  EXPECT_THAT(load(pool("3"), 17), isDisputed("opset 19"));
  EXPECT_THAT(run(pool("3"), fourPixels(), 19), near({6, 10.5}));
  EXPECT_THAT(run(pool("2"), fourPixels(), 17), near({4.5, 10.5}));
}

TEST_F(Disputes, PoolsNeedExplicitPads) {
  const std::string ceiled = "MaxPool<kernel_shape = [3], strides = [2], ceil_mode = 1, ";
  EXPECT_THAT(load(onFourPixels(ceiled + R"(auto_pad = "VALID">(x))")),
              isDisputed("explicit pads"));
  EXPECT_THAT(run(onFourPixels(ceiled + "pads = [0,0]>(x)"), fourPixels()), ElementsAre(9, 12));
  const std::string dilated = "MaxPool<kernel_shape = [2], dilations = [2], ";
  EXPECT_THAT(load(onFourPixels(dilated + R"(auto_pad = "SAME_UPPER">(x))")),
              isDisputed("explicit pads"));
  EXPECT_THAT(run(onFourPixels(dilated + "pads = [1,1]>(x)"), fourPixels()),
              ElementsAre(6, 9, 12, 9));
}

TEST_F(Disputes, OutputShapeMustImplyOnePadding) {
  const auto shaped = [](const std::string &size) {
    return onFourPixels("ConvTranspose<output_shape = [" + size + "]>(x, w)");
  };
  EXPECT_THAT(load(shaped("7")), isDisputed("output_padding"));
  EXPECT_THAT(load(shaped("4"), 10), isDisputed("output_padding"));
  EXPECT_THAT(run(shaped("4"), fourPixels(), 11), ElementsAre(36, 69, 102, 120));
  EXPECT_THAT(run(shaped("3"), fourPixels(), 10), ElementsAre(36, 69, 102));
}

TEST_F(Disputes, OutputPaddingIsBelowTheStride) {
  EXPECT_THAT(load(onFourPixels("ConvTranspose<dilations = [2], output_padding = [1]>(x, w)")),
              isDisputed("follow it with a Pad"));
}

// Over the reals, 10 times the float nearest 0.7 is just under 7.
TEST_F(Disputes, ResizeHasOneSize) {
  EXPECT_THAT(load(resize(10, kLinear, "float", "0.7")), isDisputed("sizes of its output"));
  EXPECT_EQ(run(resize(10, kLinear, "int64", "7"), Numbers(10)).size(), 7);
  EXPECT_EQ(run(resize(9, kLinear, "float", "0.7"), Numbers(9)).size(), 6);
}

TEST_F(Disputes, ResizeThatKeepsTheShapeHasAScaleOfOne) {
  EXPECT_THAT(load(resize(4, kLinear, "float", "1.1")), isDisputed("scale of 1"));
  EXPECT_EQ(run(resize(4, kLinear, "float", "1"), fourPixels()), fourPixels());
}

// In float32, 1 / (2 / 14) is just under 7.
TEST_F(Disputes, NearestPixelDoesNotDependOnRounding) {
  EXPECT_THAT(load(resize(14, kPyTorchNearest, "int64", "2")), isDisputed("Gather"));
  EXPECT_THAT(run(resize(4, kPyTorchNearest, "int64", "6"), fourPixels()),
              ElementsAre(3, 3, 6, 9, 9, 12));
}

TEST_F(Disputes, ResizeCountsAxesFromTheStart) {
  EXPECT_THAT(load(resize(2, "axes = [-1]", "int64", "4")), isDisputed("the axes [0]"));
  EXPECT_THAT(run(resize(2, "axes = [0]", "int64", "4"), {1, 2}), ElementsAre(1, 1, 2, 2));
}

TEST_F(Disputes, BackwardSliceDoesNotEndAtTheLargestInteger) {
  const auto slice = [](const std::string &end) {
    return "(float[4] x) => (float y) <int64[1] a = {0}, int64[1] b = {-1}, int64[1] e = {" + end +
           "}> { y = Slice(x, b, e, a, b) }";
  };
  for (const char *end : {"2147483647", "9223372036854775807"})
    EXPECT_THAT(load(slice(end)), isDisputed("smallest integer"));
  EXPECT_THAT(run(slice("-2147483648"), fourPixels()), ElementsAre(12, 9, 6, 3));
}

TEST_F(Disputes, PadWrapsToTheFrontAtMostOnce) {
  const auto pad = [](const std::string &before) {
    return "(float[2] x) => (float y) <int64[2] p = {" + before +
           R"(,0}> { y = Pad<mode = "wrap">(x, p) })";
  };
  EXPECT_THAT(load(pad("3"), 19), isDisputed("several Pads"));
  EXPECT_THAT(run(pad("2"), {1, 2}, 19), ElementsAre(1, 2, 1, 2));
}

TEST_F(Disputes, NormalizationKeepsItsStatisticsWide) {
  const auto normalize = [](const std::string &type) {
    return "(float[2] x) => (float y) <float[2] w = {1,1}> { y = LayerNormalization<stash_type = " +
           type + ">(x, w) }";
  };
  EXPECT_THAT(load(normalize("16")), isDisputed("default stash_type"));
  EXPECT_EQ(load(normalize("1")), "");
}

} // namespace
} // namespace approx::test
