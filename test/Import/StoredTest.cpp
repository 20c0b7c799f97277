// Casts round, and a discrete choice follows the constants as an inference engine computes them.
#include "Evaluator.h"
#include "Fixture.h"
#include "approx/Support/Table.h"

namespace approx::test {
namespace {

class Stored : public Import {
protected:
  /// The nodes compute `c`, and the model gives x + c.
  static std::string adding(const std::string &constants, const std::string &nodes) {
    return "(double[1] x) => (double y) <" + constants + "> { " + nodes +
           "  wide = Cast<to = 11>(c)  y = Add(x, wide) }";
  }

  double valueOf(const std::string &constants, const std::string &nodes) {
    return run(adding(constants, nodes), {0}).front();
  }

  std::vector<std::string> activationsOf(const std::string &graph) {
    EXPECT_EQ(load(graph), "");
    std::vector<std::string> names;
    for (auto op : network().getOps<net::ActivationOp>())
      names.push_back(op.getFunction().getFunction().str());
    return names;
  }
};

auto isDisputed() { return HasSubstr("engines may differ"); }

TEST_F(Stored, ANarrowingCastRoundsAConstant) {
  const auto cast = [&](const std::string &constant, int to) {
    return valueOf(constant, "c = Cast<to = " + std::to_string(to) + ">(a)");
  };
  EXPECT_EQ(cast("float a = {2049}", 10), 2048);
  EXPECT_EQ(cast("float a = {2051}", 10), 2052);
  EXPECT_EQ(cast("float a = {257}", 16), 256);
  EXPECT_EQ(cast("float a = {4.0e-8}", 10), 0x1p-24);
  EXPECT_EQ(cast("double a = {0.1}", 1), 0.1F);
  EXPECT_EQ(cast("int64 a = {16777217}", 1), 16777216);
  EXPECT_EQ(cast("int32 a = {2049}", 10), 2048);
  // By way of float64 this would be a tie, and go down.
  EXPECT_EQ(cast("int64 a = {1152921573326323713}", 1), 0x1p60 + 0x1p37);
  EXPECT_THAT(load(adding("float a = {65520}", "c = Cast<to = 10>(a)")), HasSubstr("infinity"));
}

TEST_F(Stored, BothWaysFromFloat64ToFloat16AreCovered) {
  auto op = onlyLinear(adding("double a = {2049.00000001}", "c = Cast<to = 10>(a)"));
  EXPECT_EQ(Table(op.getBiasAttr())[0], 2049);
  EXPECT_GE(Table(op.getBiasRadiusAttr())[0], 1);
}

TEST_F(Stored, ANarrowingCastRoundsAVariable) {
  const std::string half = "(float[3] x) => (float y) { h = Cast<to = 10>(x) y = Cast<to = 1>(h) }";
  EXPECT_THAT(run(half, {2049, -2051, 0.5}), ElementsAre(2048, -2052, 0.5));
  EXPECT_THAT(activationsOf(half), ElementsAre("to_float16"));
  EXPECT_THAT(activationsOf("(float16[1] x) => (bfloat16 y) { y = Cast<to = 16>(x) }"),
              ElementsAre("to_bfloat16"));
  EXPECT_THAT(activationsOf("(bfloat16[1] x) => (float16 y) { y = Cast<to = 10>(x) }"),
              ElementsAre("to_float16"));
  EXPECT_THAT(activationsOf("(float[1] x) => (float y) { d = Cast<to = 11>(x)  n = Neg(d) "
                            "y = CastLike(n, x) }"),
              ElementsAre("to_float32"));
}

TEST_F(Stored, ARoundingThatAnEngineMayLeaveOutIsMarked) {
  EXPECT_THAT(activationsOf("(float[1] x) => (float16 y) { h = Cast<to = 10>(x)  y = Relu(h) }"),
              ElementsAre("perhaps_to_float16", "relu"));
  EXPECT_THAT(load("(double[1] x) => (float16 y) { y = Cast<to = 10>(x) }"),
              HasSubstr("Cast to float32 first"));
}

TEST_F(Stored, AChainRoundsBetweenItsModels) {
  const auto file = [&](const std::string &type) {
    return write(
        type, parse("(" + type + "[1] x) => (" + type + " y) { y = Neg(x) }").SerializeAsString());
  };
  ASSERT_EQ(loadFiles({file("float"), file("float16")}), "");
  EXPECT_THAT(evaluate(*module, {2049}), ElementsAre(2048));
}

TEST_F(Stored, AComputedWeightIsRoundedToOneNumber) {
  auto op = onlyLinear(R"((float[2] x) => (float y) <float[2] w = {1.0e-6, 0.5}>
      { t = Tanh(w)  h = Cast<to = 10>(t)  f = Cast<to = 1>(h)  y = Mul(x, f) })");
  EXPECT_FALSE(firstTerm(op).getSlack());
  EXPECT_THAT(evaluate(*module, {1, 1}), ElementsAre(17 * 0x1p-24, 1893 * 0x1p-12));
}

TEST_F(Stored, AChoiceOnWhatMayLeaveItsTypesRangeIsRefused) {
  for (const char *nodes : {"v = Exp(low)", "v = Pow(tenth, high)", "v = Exp(high)",
                            "v = ReduceL2(large)", "v = ReduceProd(mixed)"})
    EXPECT_THAT(load(adding("float low = {-200}, float high = {100}, float tenth = {0.1}, "
                            "float[2] large = {1.0e20, 1.0e20}, float z = {0}, "
                            "float[4] mixed = {1.0e-30, 1.0e-30, 1.0e30, 1.0e30}",
                            std::string(nodes) + " c = Greater(v, z)")),
                isDisputed())
        << nodes;
}

TEST_F(Stored, AProductWithAReciprocalMayBeAQuotient) {
  const std::string nodes = "r = Div(a, n)  p = Mul(b, r)  d = Sub(p, h)  c = Floor(d)";
  EXPECT_THAT(load(adding("float a = {1}, float n = {41}, float b = {41}, float h = {0}", nodes)),
              isDisputed());
  EXPECT_EQ(valueOf("float a = {1}, float n = {49}, float b = {24.5}, float h = {0.5}", nodes), 0);
}

TEST_F(Stored, OtherCastsOfAVariableChangeNothing) {
  EXPECT_THAT(activationsOf("(float[1] x) => (float y) <float c = {3}> { m = Mul(c, x) "
                            "f = Cast<to = 1>(m)  y = Cast<to = 11>(f) }"),
              ElementsAre());
}

TEST_F(Stored, CastLikeTakesTheTypeOfAVariable) {
  EXPECT_THAT(run("(float[1] x) => (float y) <double a = {0.1}> "
                  "{ n = Neg(x)  c = CastLike(a, n)  y = Add(x, c) }",
                  {0}),
              ElementsAre(0.1F));
}

TEST_F(Stored, AChoiceFollowsEachNodesRounding) {
  const std::string nodes = "q = Div(a, b)  p = Mul(q, b)  ";
  const std::string floats = "float a = {13}, float b = {11}";
  EXPECT_EQ(valueOf(floats, nodes + "c = Floor(p)"), 12);
  EXPECT_EQ(valueOf(floats, nodes + "c = Cast<to = 7>(p)"), 12);
  EXPECT_EQ(valueOf(floats, nodes + "c = Less(p, a)"), 1);
  EXPECT_EQ(valueOf(floats, nodes + "t = Transpose(p)  d = Cast<to = 11>(t)  c = Floor(d)"), 12);
  EXPECT_EQ(valueOf(floats, nodes + "c = Mod<fmod = 1>(p, b)"), 13.0F / 11 * 11 - 11);
  EXPECT_EQ(valueOf("double a = {15}, double b = {11}", nodes + "c = Floor(p)"), 14);
  const std::string halving = "r = Reciprocal(a)  p = Mul(b, r)  d = Sub(p, h)  c = Floor(d)";
  EXPECT_EQ(valueOf("float a = {49}, float b = {24.5}, float h = {0.5}", halving), 0);
  EXPECT_EQ(valueOf("double a = {49}, double b = {24.5}, double h = {0.5}", halving), -1);
  EXPECT_EQ(valueOf("float a = {2}, float z = {0}",
                    "r = Sqrt(a)  p = Pow(r, a)  d = Sub(p, a)  c = Less(d, z)"),
            1);
  EXPECT_EQ(valueOf("float a = {1}, float b = {1.0e18}", "s = Add(a, b) d = Sub(s, b) c = Ceil(d)"),
            0);
}

TEST_F(Stored, ArithmeticBesideAChoiceStaysReal) {
  EXPECT_NEAR(valueOf("float a = {13}, float b = {11}",
                      "q = Div(a, b)  p = Mul(q, b)  f = Floor(p)  c = Add(f, p)"),
              25, 1e-14);
}

TEST_F(Stored, AChoiceInABranchSeesTheOuterRounding) {
  EXPECT_EQ(valueOf("float a = {13}, float b = {11}, bool yes = {1}", R"(q = Div(a, b)
      p = If<then_branch = t () => (float u) { u = Mul(q, b) },
             else_branch = e () => (float v) { v = Identity(a) }>(yes)  c = Floor(p))"),
            12);
}

TEST_F(Stored, AChoiceOnWhichEnginesMayDifferIsRefused) {
  EXPECT_THAT(load(adding("float a = {8}, float b = {2}",
                          "l = Log(a)  m = Log(b)  q = Div(l, m)  c = Floor(q)")),
              isDisputed());
  EXPECT_THAT(load(adding("float[3] a = {16777216, 1, -16777216}, float z = {0.5}",
                          "s = ReduceSum(a)  c = Greater(s, z)")),
              isDisputed());
  EXPECT_THAT(load(adding("float a = {-20}, float z = {0}", "s = Sigmoid(a)  c = Greater(s, z)")),
              isDisputed());
  // An engine may keep float32 between two nodes of float16.
  EXPECT_THAT(load(adding("float a = {2048}, float b = {1}",
                          "h = Cast<to = 10>(a)  k = Cast<to = 10>(b)  s = Add(h, k) "
                          "d = Sub(s, h)  c = Floor(d)")),
              isDisputed());
}

TEST_F(Stored, AClearChoiceIsMadeWhateverComputedIt) {
  EXPECT_EQ(valueOf("float a = {10}", "l = Log(a)  c = Floor(l)"), 2);
  EXPECT_EQ(valueOf("float a = {-60}, float z = {0}", "e = Exp(a)  c = Greater(e, z)"), 1);
  EXPECT_EQ(valueOf("float[3] a = {3, 224, 224}", "p = ReduceProd(a)  c = Cast<to = 7>(p)"),
            150528);
  EXPECT_EQ(valueOf("float[2] a = {4096, 3}", "p = ReduceProd(a)  c = Floor(p)"), 12288);
  EXPECT_EQ(valueOf("float[3] a = {5000, 1, 3}", "s = ReduceSum(a)  c = Floor(s)"), 5004);
  EXPECT_EQ(valueOf("int64 n = {2}, float a = {16777216}, float b = {1}",
                    "s = Add(a, b)  e = Sub(s, a)  c = Pow(n, e)"),
            1);
  EXPECT_EQ(valueOf("float a = {2}, float b = {10}", "p = Pow(a, b)  c = Floor(p)"), 1024);
}

TEST_F(Stored, ARangeIsCountedAsEnginesDo) {
  const std::string constants = "float a = {0}, float b = {0.3}, float s = {0.1}";
  EXPECT_EQ(valueOf(constants, "r = Range(a, b, s)  c = Size(r)"), 4);
  // Ten steps of 0.1 add up to more than 1, and ten times 0.1 is 1.
  EXPECT_THAT(load(adding("float a = {0}, float b = {1.05}, float s = {0.1}",
                          "r = Range(a, b, s)  c = Ceil(r)")),
              isDisputed());
}

TEST_F(Stored, LargeIntegersAreExact) {
  const std::string large = "int64 a = {9007199254740993}, int64 b = {9007199254740992}, "
                            "int64 ten = {10}";
  EXPECT_EQ(valueOf(large, "c = Equal(a, b)"), 0);
  EXPECT_EQ(valueOf(large, "t = Transpose(a)  c = Greater(t, b)"), 1);
  EXPECT_EQ(valueOf(large, "c = Sub(a, b)"), 1);
  EXPECT_EQ(valueOf(large, "c = Mod(a, ten)"), 3);
  EXPECT_EQ(valueOf(large, "n = Neg(a)  c = Mod(n, ten)"), 7);
  EXPECT_EQ(valueOf(large, "m = Mul(a, ten)  d = Div(m, ten)  c = Equal(d, a)"), 1);
  EXPECT_THAT(load(adding(large, "c = Mul(a, b)")), HasSubstr("overflows"));
  EXPECT_THAT(load(adding(large, "c = Mod<fmod = 1>(a, ten)")), isDisputed());
}

TEST_F(Stored, ALongChainIsRefusedOnlyIfItFeedsAChoice) {
  std::string nodes = "v0 = Neg(a)";
  for (int step = 0; step < 3000; ++step)
    nodes += " v" + std::to_string(step + 1) + " = Neg(v" + std::to_string(step) + ")";
  EXPECT_EQ(valueOf("float a = {1}", nodes + " c = Neg(v3000)"), 1);
  EXPECT_THAT(load(adding("float a = {1}", nodes + " c = Floor(v3000)")), HasSubstr("1024 steps"));
}

} // namespace
} // namespace approx::test
