// Maxima, products and softmax: the corners that ONNX's own tests leave out, and the form chosen.
#include "Fixture.h"

namespace approx::test {
namespace {

class Nonlinear : public Import {
protected:
  /// The name and the number of neurons of each activation, in order.
  std::string activations() {
    std::string text;
    for (auto op : network().getOps<net::ActivationOp>())
      text += (text.empty() ? "" : " ") + op.getFunction().getFunction().str() + ":" +
              std::to_string(net::shapeOf(op).neurons());
    return text;
  }

  /// `x` has four elements, and `low` and `high` are the infinities.
  static onnx::ModelProto withInfinities(const std::string &nodes) {
    onnx::ModelProto model = parse(R"((float[1,1,4] x) => (float y) <float low = {0},
        float high = {0}, float one = {1}, int64[6] pads = {0,0,1,0,0,2}> {)" +
                                   nodes + "}");
    model.mutable_graph()->mutable_initializer(0)->set_float_data(0, -INFINITY);
    model.mutable_graph()->mutable_initializer(1)->set_float_data(0, INFINITY);
    return model;
  }
};

TEST_F(Nonlinear, LimitsMayBeInfinite) {
  const Numbers x = {-3, 0, 2, 5};
  EXPECT_THAT(run(withInfinities("y = Clip(x, low, one)"), x), ElementsAre(-3, 0, 1, 1));
  EXPECT_THAT(run(withInfinities("y = Clip(x, one, high)"), x), ElementsAre(1, 1, 2, 5));
  EXPECT_THAT(run(withInfinities("y = Max(low, x, one)"), x), ElementsAre(1, 1, 2, 5));
  EXPECT_EQ(activations(), "clip:4");
  EXPECT_EQ(run(withInfinities("y = Min(x, high)"), x), x);
  for (const char *nodes : {"y = Max(x, high)", "y = Min(x, low)", "y = Clip(x, one, low)"})
    EXPECT_THAT(load(withInfinities(nodes)), HasSubstr("infinite")) << nodes;
}

TEST_F(Nonlinear, ClipHasAttributesBeforeOpset11) {
  EXPECT_THAT(run("(float[2] x) => (float y) { y = Clip<max = 1.0>(x) }", {-7, 7}, 10),
              ElementsAre(-7, 1));
}

TEST_F(Nonlinear, OnlyMaxPoolReadsAPaddingOfMinusInfinity) {
  EXPECT_THAT(run(withInfinities("p = Pad(x, pads, low)  y = MaxPool<kernel_shape = [3]>(p)"),
                  {-4, -2, -3, -5}),
              ElementsAre(-2, -2, -2, -3, -5));
  EXPECT_THAT(load(withInfinities("p = Pad(x, pads, low)  y = MaxPool<kernel_shape = [2]>(p)")),
              HasSubstr("only padding"));
  for (const char *nodes : {"y = Pad(x, pads, low)", "p = Pad(x, pads, low)  y = Shape(p)"})
    EXPECT_THAT(load(withInfinities(nodes)), HasSubstr("only MaxPool")) << nodes;
  EXPECT_THAT(load(withInfinities("y = Pad(x, pads, high)")), HasSubstr("infinite"));
}

TEST_F(Nonlinear, PoolingComesBeforeAReluAndSharesComparisons) {
  EXPECT_THAT(run(R"((float[1,1,6] x) => (float y)
      { r = Relu(x)  y = MaxPool<kernel_shape = [4], strides = [2]>(r) })",
                  {-1, -2, -3, -4, 5, 1}),
              ElementsAre(0, 5));
  EXPECT_EQ(activations(), "relu:3 relu:2 relu:2");
}

TEST_F(Nonlinear, PoolingKeepsPixelsAsSites) {
  for (const char *graph :
       {"(float[1,5,4,4] x) => (float y) { y = MaxPool<kernel_shape = [3,3]>(x) }",
        "(float[1,4,4,5] x) => (float y) { y = ReduceMax<axes = [1,2]>(x) }"}) {
    ASSERT_EQ(load(graph), "");
    for (auto op : network().getOps<net::ActivationOp>())
      EXPECT_EQ(net::shapeOf(op).channels, 5);
  }
}

TEST_F(Nonlinear, MaximaOfShapesStayConstant) {
  EXPECT_THAT(run(R"((float[1,3] x) => (float y) <int64 two = {2}> { s = Shape(x)
      m = ReduceMax(s)  c = Clip(m, two)  y = Reshape(x, c) })",
                  {1, 2, 3}),
              ElementsAre(1, 2, 3));
}

TEST_F(Nonlinear, GatesBecomeOneActivationOnlyWhereThatIsExact) {
  struct Case {
    const char *gate;
    const char *activations;
    double (*value)(double);
  };
  const Case cases[] = {
      {"g = Identity(x)", "square:4", [](double x) { return x; }},
      {"g = Sigmoid(x)", "silu:4", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"s = Mul(x, three)  g = Sigmoid(s)", "silu:4",
       [](double x) { return 1 / (1 + std::exp(-3 * x)); }},
      {"s = Add(x, three)  g = Sigmoid(s)", "sigmoid:4",
       [](double x) { return 1 / (1 + std::exp(-x - 3)); }},
      {"g = HardSigmoid<alpha = 0.16666667>(x)", "hardswish:4",
       [](double x) { return std::clamp(0.16666667F * x + 0.5, 0.0, 1.0); }},
      {"s = Add(x, three)  g = Clip(s, zero, six)", "hardswish:4",
       [](double x) { return std::clamp(x + 3, 0.0, 6.0); }},
      {"s = Add(x, three)  c = Clip(s, zero, six)  g = Div(c, six)", "hardswish:4",
       [](double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {"s = Div(x, three)  e = Erf(s)  a = Add(e, one)  g = Mul(a, six)", "gelu:4",
       [](double x) { return 6 * (1 + std::erf(x / 3)); }},
      {"e = Erf(x)  g = Add(e, three)", "erf:4", [](double x) { return 3 + std::erf(x); }},
      {"g = HardSigmoid<alpha = 0.25, beta = 0.75>(x)", "clip:4",
       [](double x) { return std::clamp(x / 4 + 0.75, 0.0, 1.0); }},
  };
  const Numbers input = {-4, -1, 2, 5};
  for (const auto &[gate, names, value] : cases) {
    Numbers expected = input;
    for (double &x : expected)
      x *= value(x);
    EXPECT_THAT(run(std::string(R"((float[2,2] x) => (float y) <float zero = {0},
        float one = {1}, float three = {3}, float six = {6}> {)") +
                        gate + " y = Mul(g, x) }",
                    input),
                near(expected))
        << gate;
    EXPECT_EQ(activations(), names) << gate;
  }
}

TEST_F(Nonlinear, AValueTimesItsTransposeIsNoSquare) {
  EXPECT_THAT(run("(float[2,2] x) => (float y) { t = Transpose(x)  y = Mul(x, t) }", {1, 2, 3, 4}),
              ElementsAre(1, 6, 6, 16));
}

TEST_F(Nonlinear, GeluHasTwoForms) {
  EXPECT_THAT(run("(float[1] x) => (float y) { y = Gelu(x) }", {1}, 20),
              near({0.8413447460685429}));
  EXPECT_THAT(run(R"((float[1] x) => (float y) { y = Gelu<approximate = "tanh">(x) })", {1}, 20),
              near({0.8411919906082768}));
}

TEST_F(Nonlinear, SoftmaxFlattensBeforeOpset13) {
  const std::string graph = "(float[1,2,2] x) => (float y) { y = Softmax(x) }";
  const Numbers logits = {0, 0, 0, std::log(7.0)};
  EXPECT_THAT(run(graph, logits, 12), near({0.1, 0.1, 0.1, 0.7}));
  EXPECT_THAT(run(graph, logits, 13), near({0.5, 0.5, 0.125, 0.875}));
  EXPECT_EQ(activations(), "sigmoid:4");
}

TEST_F(Nonlinear, SoftmaxTakesHugeLogitsAndASingleClass) {
  EXPECT_THAT(run("(float[3] x) => (float y) { y = Softmax(x) }", {1e6, -1e6, 1e6}),
              near({0.5, 0, 0.5}));
  EXPECT_THAT(run("(float[2,1] x) => (float y) { y = Softmax(x) }", {3, 4}), ElementsAre(1, 1));
}

TEST_F(Nonlinear, InputsKeepTheirDeclaredType) {
  ASSERT_EQ(load("(float16[1] a, double[1] b, float[1] c) => (float y) { y = Relu(c) }"), "");
  std::vector<std::string> types;
  for (const auto port :
       network()->getAttrOfType<mlir::ArrayAttr>(net::kInputs).getAsRange<mlir::DictionaryAttr>())
    types.push_back(port.getAs<mlir::StringAttr>("type").str());
  EXPECT_THAT(types, ElementsAre("float16", "float64", "float32"));
}

TEST_F(Nonlinear, AVastMaskLosesNoOtherElement) {
  const auto masked = [](const std::string &node) {
    return "(float[2,3] x) => (float y) <float[2,3] m = {-3.0e38, 0, 0, 0, -3.0e38, -3.0e38}> "
           "{ a = Add(x, m)  n = Neg(a)  y = " +
           node + " }";
  };
  const Numbers x{9, 1, 1 + std::log(3.0), 2, 9, 9};
  EXPECT_THAT(run(masked("Softmax(a)"), x), near({0, 0.25, 0.75, 1, 0, 0}));
  EXPECT_THAT(run(masked("ReduceMax<axes = [1]>(a)"), x), near({x[2], 2}));
  EXPECT_THAT(run(masked("ReduceMin<axes = [1]>(n)"), x), near({-x[2], -2}));
  EXPECT_THAT(run(masked("ReduceLogSumExp<axes = [1]>(a)"), x), near({1 + std::log(4.0), 2}));
  EXPECT_THAT(run(masked("Max(m, x)"), x), near(x));
  EXPECT_THAT(run(masked("Max(a, x)"), x), near(x));
  EXPECT_THAT(load(masked("Max(a, a)")), HasSubstr("vast constant"));
}

TEST_F(Nonlinear, ASoftmaxOfOneClassKeepsAnUndefinedValue) {
  const std::string graph = "(float[1] x) => (float y) { l = Log(x)  y = Softmax(l) }";
  EXPECT_THAT(run(graph, {2}), ElementsAre(1));
  EXPECT_TRUE(std::isnan(run(graph, {-2}).front()));
}

} // namespace
} // namespace approx::test
