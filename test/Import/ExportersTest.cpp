// What PyTorch and scikit-learn write, beyond ONNX's plain operators.
#include "Evaluator.h"
#include "Fixture.h"
#include "approx/Support/Table.h"

#include <mlir/IR/SymbolTable.h>

namespace approx::test {
namespace {

class Exporters : public Import {
protected:
  /// Empty if the module has no such function. It takes the place of the network.
  Numbers logitsAt(const Numbers &input) {
    auto logits = module->lookupSymbol<mlir::func::FuncOp>("logits");
    if (!logits)
      return {};
    network().erase();
    logits.setName("network");
    return evaluate(*module, input);
  }
};

TEST_F(Exporters, AFinalSoftmaxOverAllOutputsGivesLogits) {
  const Numbers x = {1, 2, 3, 4};
  const std::pair<const char *, Numbers> cases[] = {
      {"f = Flatten<axis = 0>(x)  y = Softmax(f)", x},
      {"f = Flatten<axis = 0>(x)  y = LogSoftmax(f)", x},
      {"f = Flatten<axis = 0>(x)  p = Softmax(f)  y = Log(p)", x},
      {"f = Flatten<axis = 0>(x)  p = Softmax(f)  s = Shape(x)  r = Reshape(p, s)  y = "
       "Transpose(r)",
       {1, 3, 2, 4}},
      // Scores of different rows do not compare as their logits do.
      {"y = Softmax(x)", {}},
      {"f = Flatten<axis = 0>(x)  p = Softmax(f)  y = Neg(p)", {}},
      {"f = Flatten<axis = 0>(x)  p = Softmax(f)  y = Concat<axis = 1>(p, f)", {}},
  };
  for (const auto &[nodes, logits] : cases) {
    ASSERT_EQ(load(std::string("(float[2,2] x) => (float y) {") + nodes + "}"), "");
    EXPECT_EQ(logitsAt(x), logits) << nodes;
  }
}

TEST_F(Exporters, ASignTimesItsOwnSizeIsTheValue) {
  const auto graph = [](const std::string &source) {
    return "(float[2] x) => (float y) { n = Neg(x)  s = Sign(" + source +
           ")  a = Abs(x)  r = Relu(a)  y = Mul(s, r) }";
  };
  EXPECT_THAT(run(graph("x"), {3, -2}), ElementsAre(3, -2));
  EXPECT_THAT(run(graph("n"), {3, -2}), near({-3, 2}));
}

TEST_F(Exporters, ScikitLearnsClassifierGivesItsProbabilities) {
  EXPECT_THAT(run(R"((float[1,2] x) => (int64 label, float y) <int64[2] classes = {4, 7}> {
      s = ai.onnx.ml.Scaler<offset = [1.0, 2.0], scale = [2.0]>(x)  p = Softmax(s)
      best = ArgMax<axis = 1>(p)  y = ai.onnx.ml.ZipMap<classlabels_int64s = [4, 7]>(p)
      name = ai.onnx.ml.ArrayFeatureExtractor(classes, best)  label = Cast<to = 7>(name) })",
                  {1, 2 + std::log(3.0)}),
              near({0.1, 0.9}));
  EXPECT_THAT(logitsAt({2, 5}), ElementsAre(2, 6));
  const auto outputs = network()->getAttrOfType<mlir::ArrayAttr>(net::kOutputs);
  EXPECT_EQ(mlir::cast<mlir::DictionaryAttr>(outputs[0]).get("omitted"),
            mlir::StringAttr::get(&context, "label"));
  EXPECT_THAT(run("(float[2] x) => (int64 y) { y = ArgMax(x) }", {1, 2}), ElementsAre(1));
}

TEST_F(Exporters, ScikitLearnsLinearModels) {
  const std::string weights = "coefficients = [1.0, 0.0, 2.0, 1.0], intercepts = [0.0, -1.0]";
  EXPECT_THAT(run("(float[1,2] x) => (float y) { y = ai.onnx.ml.LinearRegressor<targets = 2, " +
                      weights + ">(x) }",
                  {3, 5}),
              ElementsAre(3, 10));
  const auto classifier = [&](const std::string &transform) {
    return "(float[1,2] x) => (int64 label, float y) { label, p = ai.onnx.ml.LinearClassifier<" +
           weights + ", post_transform = \"" + transform +
           R"(">(x)  y = ai.onnx.ml.Normalizer<norm = "L1">(p) })";
  };
  const Numbers x = {0, 1 + std::log(3.0)};
  EXPECT_THAT(run(classifier("LOGISTIC"), x), near({0.4, 0.6}));
  EXPECT_THAT(run(classifier("SOFTMAX"), x), near({0.25, 0.75}));
  EXPECT_THAT(logitsAt({3, 5}), ElementsAre(3, 10));
  EXPECT_THAT(
      run(R"((float[1,2] x) => (float y) { y = ai.onnx.ml.Normalizer<norm = "L2">(x) })", {3, -4}),
      near({0.6, -0.8}));
}

TEST_F(Exporters, SoftplusWithAThresholdKeepsItsJumpAndItsShape) {
  const auto graph = [](const std::string &threshold, const std::string &divisor) {
    return "(float[2] x) => (float y) <float two = {2}, float three = {3}, float t = {" +
           threshold + "}> { z = Mul(x, two)  s = Softplus(z)  d = Div(s, " + divisor +
           ")  g = Greater(z, t)  y = Where(g, x, d) }";
  };
  EXPECT_THAT(run(graph("20", "two"), {0, 10.25}), near({std::log(2.0) / 2, 10.25}));
  EXPECT_THAT(run(R"((float[2] x) => (float y) <float[3,1] t = {20, 20, 20}>
      { s = Softplus(x)  g = Greater(x, t)  y = Where(g, x, s) })",
                  {21, 22}),
              ElementsAre(21, 22, 21, 22, 21, 22));
  EXPECT_THAT(load(graph("1", "two")), HasSubstr("default threshold"));
  EXPECT_THAT(load(graph("20", "three")), HasSubstr("jumps"));
}

TEST_F(Exporters, AFunctionOfAWeightIsAWeight) {
  const std::pair<const char *, long double> cases[] = {
      {"Exp(w)", std::exp(0.75L)},           {"Log(w)", std::log(0.75L)},
      {"Tanh(w)", std::tanh(0.75L)},         {"Sigmoid(w)", 1 / (1 + std::exp(-0.75L))},
      {"Pow(w, w)", std::pow(0.75L, 0.75L)}, {"Sin(zero)", 0}};
  for (const auto &[call, truth] : cases) {
    const net::TermAttr term = firstTerm(onlyLinear(
        std::string("(float[1] x) => (float y) <float w = {0.75}, float zero = {0}> { f = ") +
        call + " y = Mul(x, f) }"));
    const double weight = Table(term.getMatrices())[0];
    EXPECT_LE(std::abs(weight - truth), term.relativeError() * std::abs(weight)) << call;
    EXPECT_LT(term.relativeError(), 1e-14) << call;
  }
}

TEST_F(Exporters, TheLogarithmOfATinyProbabilityIsFinite) {
  EXPECT_THAT(run("(float[3] x) => (float y) { p = Softmax(x)  y = Log(p) }", {0, -900, -2000}),
              near({0, -900, -2000}));
  EXPECT_THAT(run("(float[1] x) => (float y) { p = Sigmoid(x)  y = Log(p) }", {-900}),
              near({-900}));
}

TEST_F(Exporters, GroupNormalizationScalesGroupsAndFromOpset21Channels) {
  const auto graph = [](const std::string &parameters) {
    return "(float[1,4] x) => (float y) <" + parameters +
           "> { y = GroupNormalization<num_groups = 2, epsilon = 3.0>(x, s, b) }";
  };
  const std::string groups = graph("float[2] s = {2, 4}, float[2] b = {0, 1}");
  EXPECT_THAT(run(groups, {0, 2, 7, 5}, 18), near({-1, 1, 3, -1}));
  EXPECT_THAT(run(graph("float[4] s = {2, 4, 6, 8}, float[4] b = {0, 1, 0, 1}"), {0, 2, 7, 5}, 21),
              near({-1, 3, 3, -3}));
  EXPECT_THAT(load(groups, 21), HasSubstr("shape"));
}

TEST_F(Exporters, NormalizationsWithoutAMean) {
  EXPECT_THAT(run("(float[2] x) => (float y) <float[2] s = {1, 2}> "
                  "{ y = RMSNormalization<epsilon = 3.5>(x, s) }",
                  {3, -4}, 23),
              near({0.75, -2}));
  EXPECT_THAT(run("(float[2] x) => (float y) { y = LpNormalization(x) }", {3, -4}),
              near({0.6, -0.8}));
  EXPECT_THAT(
      run("(float[2,1] x) => (float y) { y = LpNormalization<p = 1, axis = 0>(x) }", {3, -1}),
      near({0.75, -0.25}));
}

TEST_F(Exporters, EinsumTakesAnyEquation) {
  const auto graph = [](const std::string &equation, const std::string &operands) {
    return "(float[2,2] x) => (float y) <float[2] v = {1, 10}> { y = Einsum<equation = \"" +
           equation + "\">(" + operands + ") }";
  };
  const Numbers x = {1, 2, 3, 4};
  EXPECT_THAT(run(graph("ba", "x"), x), near({1, 3, 2, 4}));
  EXPECT_THAT(run(graph("ii", "x"), x), near({5}));
  EXPECT_THAT(run(graph("...j, j", "x, v"), x), near({21, 43}));
  EXPECT_THAT(run(graph("...,...->...", "x, v"), x), near({1, 20, 3, 40}));
  EXPECT_THAT(run(graph("i,ij,jk->k", "v, x, x"), x), near({157, 230}));
  for (const char *equation : {"i", "i1", "ij->k", "ij->ii", "ij,j", "...i..."})
    EXPECT_THAT(load(graph(equation, "x")), HasSubstr("Einsum")) << equation;
}

TEST_F(Exporters, AnIntegerPowerThatIsAFractionIsRefused) {
  EXPECT_THAT(load("(float[1] x) => (float y) <int64 two = {2}, int64 less = {-1}> "
                   "{ p = Pow(two, less)  f = Cast<to = 1>(p)  y = Mul(x, f) }"),
              HasSubstr("fraction"));
}

TEST_F(Exporters, AShapeMayDecideABranch) {
  const auto graph = [](const std::string &shape, const std::string &otherwise) {
    return "(float[" + shape + R"(] x) => (float y) <int64[1] one = {1}> {
        s = Shape<start = 1>(x)  c = Equal(s, one)  n = Neg(x)
        y = If<then_branch = a () => (float p) { p = Squeeze(x, one) },
               else_branch = b () => (float q) { q = )" +
           otherwise + "(n) }>(c) }";
  };
  EXPECT_THAT(run(graph("2,1", "Hardmax"), {1, -2}), ElementsAre(1, -2));
  EXPECT_THAT(run(graph("1,2", "Relu"), {1, -2}), ElementsAre(0, 2));
  EXPECT_THAT(load(graph("1,2", "Hardmax")), AllOf(HasSubstr("(If, "), HasSubstr("(Hardmax, ")));
}

TEST_F(Exporters, AChoiceBySignHasAStepOnlyIfItJumps) {
  const auto graph = [](const std::string &nodes) {
    return "(float[2] x) => (float y) <float zero = {0}, float half = {0.5}> { e = Elu(x) "
           "h = Mul(half, e) " +
           nodes + " }";
  };
  const double low = std::expm1(-1.0);
  const std::pair<const char *, Numbers> taken[] = {
      {"c = Greater(x, zero)  y = Where(c, x, h)", {low / 2, 2}},
      {"c = LessOrEqual(x, zero)  y = Where(c, zero, h)", {0, 1}},
      {"c = Less(x, zero)  n = Not(c)  m = Cast<to = 1>(n)  y = Mul(h, m)", {0, 1}},
      {"c = Less(x, zero)  m = Cast<to = 1>(c)  y = Mul(m, e)", {low, 0}}};
  for (const auto &[nodes, expected] : taken) {
    EXPECT_THAT(run(graph(nodes), {-1, 2}), near(expected)) << nodes;
    EXPECT_FALSE(uses("step")) << nodes;
  }
  const std::pair<const char *, Numbers> jumping[] = {
      {"c = Greater(x, half)  y = Where(c, x, h)", {low / 2, 2}},
      {"c = Greater(x, zero)  y = Where(c, x, half)", {0.5, 2}},
      {"c = Greater(x, zero)  s = Sigmoid(x)  y = Where(c, x, s)", {1 / (1 + std::exp(1.0)), 2}},
      {"c = Greater(x, zero)  s = Add(e, half)  y = Where(c, x, s)", {low + 0.5, 2}},
      {"c = Greater(x, zero)  s = Add(x, half)  t = Tanh(s)  y = Where(c, x, t)",
       {std::tanh(-0.5), 2}}};
  for (const auto &[nodes, expected] : jumping) {
    EXPECT_THAT(run(graph(nodes), {-1, 2}), near(expected)) << nodes;
    EXPECT_TRUE(uses("step")) << nodes;
  }
}

TEST_F(Exporters, AChoiceAtAnyLimitIsTakenWhereItsSidesMeet) {
  const auto graph = [](const std::string &nodes) {
    return "(float[3] x) => (float y) <float zero = {0}, float half = {0.5}, float one = {1}> { "
           "h = Mul(x, half)  d = Sub(x, half)  c = Greater(x, half)  a = Abs(x)  s = Sign(x) "
           "far = Greater(a, half)  m = Mul(s, half)  moved = Sub(x, m)  none = Mul(x, zero) " +
           nodes + " }";
  };
  const std::pair<const char *, Numbers> taken[] = {
      {"y = Where(c, d, zero)", {0, 0, 1.5}},
      {"y = Where(c, x, half)", {0.5, 0.5, 2}},
      {"y = Where(c, half, x)", {-1, 0.25, 0.5}},
      {"g = Less(x, one)  y = Where(g, h, d)", {-0.5, 0.125, 1.5}},
      {"g = Greater(x, a)  y = Where(g, x, a)", {1, 0.25, 2}},
      {"g = Less(x, h)  y = Where(g, x, h)", {-1, 0.125, 1}},
      {"g = Less(half, x)  y = Where(g, d, zero)", {0, 0, 1.5}},
      {"v = Constant<value = float[3] {0, 1, 1}>()  g = Less(x, v)  y = Where(g, v, x)", {0, 1, 2}},
      {"y = Where(far, moved, none)", {-0.5, 0, 1.5}}};
  for (const auto &[nodes, expected] : taken) {
    EXPECT_THAT(run(graph(nodes), {-1, 0.25, 2}), near(expected)) << nodes;
    EXPECT_FALSE(uses("step")) << nodes;
  }
  const std::pair<const char *, Numbers> jumping[] = {
      {"y = Where(c, x, zero)", {0, 0, 2}},
      {"y = Where(c, d, h)", {-0.5, 0.25, 1.5}},
      {"g = GreaterOrEqual(x, half)  y = Where(g, d, h)", {-0.5, 0, 1.5}},
      {"g = Less(x, half)  y = Where(g, d, h)", {-1.5, 0.25, 1}},
      {"g = LessOrEqual(x, half)  y = Where(g, d, h)", {-1.5, 0, 1}},
      {"g = LessOrEqual(half, x)  n = Not(g)  y = Where(n, d, h)", {-1.5, 0.25, 1}},
      {"g = Greater(x, h)  y = Where(g, x, d)", {-1.5, 0.5, 2}},
      {"y = Where(far, moved, h)", {-0.5, 0.25, 1.5}},
      {"g = Greater(a, one)  y = Where(g, moved, none)", {0, 0, 1.5}}};
  for (const auto &[nodes, expected] : jumping)
    EXPECT_THAT(run(graph(nodes), {-1, 0.5, 2}), near(expected)) << nodes;
}

TEST_F(Exporters, AChoiceBetweenEqualIntegersStaysAnInteger) {
  EXPECT_THAT(run(R"((float[1] x) => (float y) <float half = {0.5}, int64 a = {3}, int64 b = {2}> {
                c = Greater(x, half)  w = Where(c, a, a)  q = Div(w, b)  f = Cast<to = 1>(q)
                y = Mul(f, x) })",
                  {1}),
              ElementsAre(1));
}

TEST_F(Exporters, TopKSortsAnyLength) {
  for (int size = 1; size <= 37; ++size) {
    std::string graph;
    llvm::raw_string_ostream(graph) << "(float[" << size << "] x) => (float y) <int64[1] k = {"
                                    << size << "}> { y, i = TopK<largest = 0>(x, k) }";
    for (const int step : {7, 18, 40}) {
      Numbers input;
      for (int at = 1; at <= size; ++at)
        input.push_back(at * step % 41 % 23);
      const Numbers output = run(graph, input);
      llvm::sort(input);
      EXPECT_EQ(output, input);
    }
  }
}

TEST_F(Exporters, TheFirstOfTopKIsAnExtremum) {
  const std::string start = "(float[2,3] x) => (float y) <int64[1] k = {1}> { y, i = ";
  EXPECT_THAT(run(start + "TopK<sorted = 0>(x, k) }", {1, 3, 2, 6, 5, 4}), ElementsAre(3, 6));
  EXPECT_THAT(run(start + "TopK<largest = 0>(x, k) }", {1, 3, 2, 6, 5, 4}), ElementsAre(1, 4));
}

TEST_F(Exporters, AMaskOfTheLargestWeightsIsExactOrRefused) {
  const auto graph = [](const std::string &scores) {
    return "(float[4] x) => (float y) <float[4] w = {-1e9, 0.1, 0.3, 0.2}, int64[1] k = {2}> { " +
           scores +
           " top, i = TopK(t, k)  least = ReduceMin(top)  c = GreaterOrEqual(t, least) "
           "m = Cast<to = 1>(c)  y = Mul(x, m) }";
  };
  EXPECT_THAT(run(graph("t = Identity(w)"), {1, 1, 1, 1}), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(load(graph("s = ReduceSum(w)  q = Mul(s, s)  a = Add(w, q)  t = Sub(a, q)")),
              HasSubstr("engines may differ"));
}

TEST_F(Exporters, ScikitLearnPicksColumns) {
  EXPECT_THAT(run("(float[2,2] x) => (float y) <int64[1] i = {1}> "
                  "{ y = ai.onnx.ml.ArrayFeatureExtractor(x, i) }",
                  {1, 2, 3, 4}),
              ElementsAre(2, 4));
}

TEST_F(Exporters, AGridThatIsComputedMayFallOnPixels) {
  // The weights of the neighbours are zero, give or take their rounding.
  const Numbers x = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  EXPECT_THAT(run(R"((float[1,1,3,3] x) => (float y)
      <float[1,2,3] theta = {1, 0, 0, 0, 1, 0}, int64[4] size = {1, 1, 3, 3}>
      { grid = AffineGrid(theta, size)  y = GridSample(x, grid) })",
                  x, 20),
              near(x));
  // The middle one of 5 pixels, at a position that the importer knows only roughly.
  const net::TermAttr term = firstTerm(onlyLinear(R"((float[1,1,1,5] x) => (float y)
      <float[1,1,1,2] third = {1, 1}, float three = {3}> { p = Div(third, three)
      grid = Sub(p, p)  y = GridSample(x, grid) })"));
  EXPECT_TRUE(llvm::any_of(term.edgeList(), [](net::Edge edge) { return edge.input == 1; }));
  EXPECT_GT(term.relativeError(), 0);
}

TEST_F(Exporters, MishFollowsItsFormula) {
  EXPECT_THAT(run("(float[1] x) => (float y) { y = Mish(x) }", {std::log(2.0)}, 18),
              near({0.8 * std::log(2.0)}));
}

} // namespace
} // namespace approx::test
