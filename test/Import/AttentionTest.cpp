// Masks of minus infinity, and the known ranges of normalisations.
#include "Fixture.h"

namespace approx::test {
namespace {

class Masks : public Import {
protected:
  /// `x` is 2 by 3. `mask` is minus infinity where `hidden` is true, and `low` everywhere.
  static onnx::ModelProto masked(const std::string &nodes) {
    onnx::ModelProto model = parse(R"((float[2,3] x) => (float y) <float low = {0},
        float[2,3] mask = {0,0,0,0,0,0}, int64[2,3] flags = {0,1,0,0,1,1}> {
        hidden = Cast<to = 9>(flags) )" +
                                   nodes + "}");
    model.mutable_graph()->mutable_initializer(0)->set_float_data(0, -INFINITY);
    for (const int at : {1, 4, 5})
      model.mutable_graph()->mutable_initializer(1)->set_float_data(at, -INFINITY);
    return model;
  }
};

TEST_F(Masks, HiddenScoresGetExactlyZeroHoweverLargeTheyAre) {
  const Numbers x = {0, 1e30, std::log(3), -5, 7, 9};
  for (const char *scores :
       {"s = Add(x, mask)", "s = Where(hidden, low, x)", "m = Add(mask, mask)  s = Add(m, x)",
        "a = Add(x, mask)  t = Transpose(a)  s = Transpose(t)"}) {
    const Numbers y = run(masked(std::string(scores) + " y = Softmax(s)"), x);
    EXPECT_THAT(y, near({0.25, 0, 0.75, 1, 0, 0})) << scores;
    EXPECT_EQ(y[1], 0) << scores;
  }
}

TEST_F(Masks, NothingButASoftmaxReadsThem) {
  for (const char *end : {"y = Identity(s)", "y = Relu(s)", "y = Sub(x, s)", "y = Mul(s, x)",
                          "y = ReduceSum(s)", "y = Concat<axis = 0>(x, mask)"})
    EXPECT_THAT(load(masked(std::string("s = Add(x, mask) ") + end)),
                HasSubstr("only Softmax can read"))
        << end;
}

TEST_F(Masks, ARowWithNoScoreLeftIsRefused) {
  EXPECT_THAT(load(masked("s = Add(x, mask)  y = Softmax<axis = 0>(s)")), HasSubstr("is a NaN"));
}

class KnownRanges : public Import {
protected:
  /// The size to which the output is clipped, or 0. `x` and `z` are 2 by 4.
  double limitOf(const std::string &nodes) {
    EXPECT_EQ(load(R"((float[2,4] x, float[2,4] z) => (float y) <float small = {0.25},
        float[4] ones = {1,1,1,1}, float[4] some = {1,1,1,0}, float less = {-0.25}> {)" +
                   nodes + "}"),
              "");
    for (auto op : network().getOps<net::ActivationOp>())
      if (op.getInput().getDefiningOp<net::ProductOp>())
        return op.getFunction().parameters().back();
    return 0;
  }

  static std::string overRoot(const std::string &squares) {
    return squares +
           " m = ReduceMean<axes = [1]>(q)  v = Add(m, small)  r = Sqrt(v)  y = Div(x, r)";
  }
};

TEST_F(KnownRanges, AValueOverItsOwnNormIsClipped) {
  EXPECT_NEAR(limitOf("n = ReduceL2<axes = [1]>(x)  d = Max(n, small)  y = Div(x, d)"), 1, 1e-9);
  EXPECT_NEAR(limitOf("n = ReduceL1<axes = [0]>(x)  y = Div(x, n)"), 1, 1e-9);
  EXPECT_NEAR(limitOf(overRoot("q = Mul(x, x)")), 2, 1e-9);
  EXPECT_NEAR(limitOf(overRoot("e = Constant<value = float {2}>()  q = Pow(x, e)")), 2, 1e-9);
  EXPECT_NEAR(limitOf("y = LayerNormalization(x, ones)"), std::sqrt(3), 1e-9);
}

TEST_F(KnownRanges, NoOtherQuotientIs) {
  for (const std::string &nodes : {
           overRoot("q = Mul(z, z)"),
           overRoot("p = Mul(x, x)  q = Mul(p, some)"),
           overRoot("p = Mul(x, x)  q = Add(p, less)"),
           overRoot("q = Abs(x)"),
           std::string("n = ReduceL2<axes = [1]>(x)  d = Min(n, small)  y = Div(x, d)"),
           std::string(R"(n = ReduceL2<axes = [1]>(x)  i = Constant<value = int64[2] {1,0}>()
                          d = Gather(n, i)  y = Div(x, d))"),
       })
    EXPECT_EQ(limitOf(nodes), 0) << nodes;
}

} // namespace
} // namespace approx::test
