// How exporters write the parts of transformers.
#include "Fixture.h"

namespace approx::test {
namespace {

class Transformers : public Import {
protected:
  static std::string gelu(const std::string &nodes, const std::string &type = "float") {
    std::string constants;
    for (const char *constant :
         {" a = {0.7978846}", " b = {0.044715}", " half = {0.5}", " one = {1}", " three = {3}"})
      constants += (constants.empty() ? "" : ", ") + type + constant;
    return "(" + type + "[2] x) => (float y) <" + constants + "> { " + nodes + " }";
  }

  const std::string cubic =
      "c = Pow(x, three)  d = Mul(b, c)  e = Add(x, d)  z = Mul(a, e)  t = Tanh(z) ";
  const std::string gate = " g = Add(t, one)  h = Mul(half, x)  y = Mul(h, g)";
};

TEST_F(Transformers, AGeluWithTanhIsOneCurveWithTheFilesConstants) {
  const auto exact = [](double x) {
    return x / 2 * (1 + std::tanh(0.7978846F * (x + 0.044715F * x * x * x)));
  };
  for (const std::string &nodes :
       {cubic + gate, cubic + "g = Add(one, t)  h = Mul(x, g)  y = Mul(half, h)",
        cubic + "g = Add(one, t)  h = Mul(g, half)  y = Mul(h, x)",
        "s = Mul(x, x)  c = Mul(x, s)  d = Mul(b, c)  e = Add(x, d)  z = Mul(a, e)  t = Tanh(z)" +
            gate,
        "l = Mul(x, a)  c = Mul(b, x)  d = Mul(c, x)  e = Add(one, d)  z = Mul(l, e)  t = Tanh(z)" +
            gate}) {
    EXPECT_THAT(run(gelu(nodes), {-1, 0.75}), near({exact(-1), exact(0.75)})) << nodes;
    EXPECT_TRUE(uses("gelu_cubic") && !uses("tanh")) << nodes;
  }
}

TEST_F(Transformers, WhatOnlyResemblesAGeluStaysAsWritten) {
  for (const std::string &graph :
       {gelu(cubic + "g = Add(t, half)  y = Mul(x, g)"),
        gelu(cubic + "g = Add(t, one)  h = Add(x, half)  y = Mul(h, g)"),
        gelu(cubic + "g = Add(t, one)  h = Relu(x)  y = Mul(h, g)"),
        gelu("c = Mul(x, x)  d = Mul(b, c)  e = Add(x, d)  z = Mul(a, e)  t = Tanh(z)" + gate),
        gelu("c = Pow(x, three)  d = Add(b, c)  e = Add(x, d)  z = Mul(a, e)  t = Tanh(z)" + gate),
        // No double holds a b.
        gelu(cubic + gate, "double")}) {
    ASSERT_EQ(load(graph), "");
    EXPECT_FALSE(uses("gelu_cubic")) << graph;
  }
}

TEST_F(Transformers, MinusInfinityDropsAScore) {
  const auto model = [](const std::string &nodes) {
    onnx::ModelProto parsed = parse(R"((float[2,2] x) => (float y) <float low = {0},
        int64[2] size = {2, 2}, int64 one = {1}> { all = Expand(low, size)  m = Trilu(all, one)
        hides = Cast<to = 9>(m)  shows = Not(hides) )" +
                                    nodes + " y = Softmax(s) }");
    parsed.mutable_graph()->mutable_initializer(0)->set_float_data(0, -INFINITY);
    return parsed;
  };
  for (const char *nodes :
       {"s = Add(x, m)", "s = Add(m, x)", "s = Where(hides, low, x)", "s = Where(shows, x, low)"})
    EXPECT_THAT(run(model(nodes), {1, 1e30, 0, std::log(3.0)}), near({1, 0, 0.25, 0.75})) << nodes;
  EXPECT_THAT(load(model("s = Add(x, all)")), HasSubstr("all scores of one softmax"));
  EXPECT_THAT(load(model("s = Mul(x, m)")), HasSubstr("infinity"));
}

TEST_F(Transformers, AGuardAgainstNanChangesNoDefinedValue) {
  const std::string graph = R"((float[2] x) => (float y) <float zero = {0}>
      { r = Sqrt(x)  n = IsNaN(r)  y = Where(n, zero, r) })";
  EXPECT_THAT(run(graph, {4, -1}), ElementsAre(2, testing::IsNan()));
}

} // namespace
} // namespace approx::test
