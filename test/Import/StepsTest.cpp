// Functions of variables that jump, at and beside their jumps.
#include "Fixture.h"

namespace approx::test {
namespace {

using Steps = Import;

std::string graph(const std::string &nodes) {
  return R"((float[5] x) => (float y) <float zero = {0}, float half = {0.5}, float one = {1},
      int64 two = {2}, int8 level = {125}> { )" +
         nodes + " }";
}

TEST_F(Steps, TakeTheRightSideOfEachJump) {
  const std::pair<const char *, Numbers> cases[] = {
      {"y = Sign(x)", {-1, 0, 1, 1, 1}},
      {"y = Floor(x)", {-2, 0, 0, 1, 2}},
      {"y = Ceil(x)", {-1, 0, 1, 1, 3}},
      {"y = Round(x)", {-2, 0, 0, 1, 2}},
      {"y = Cast<to = 7>(x)", {-1, 0, 0, 1, 2}},
      {"y = Cast<to = 9>(x)", {1, 0, 1, 1, 1}},
      {"y = Greater(x, half)", {0, 0, 0, 1, 1}},
      {"y = GreaterOrEqual(x, half)", {0, 0, 1, 1, 1}},
      {"y = Less(x, zero)", {1, 0, 0, 0, 0}},
      {"y = LessOrEqual(x, zero)", {1, 1, 0, 0, 0}},
      {"y = Equal(one, x)", {0, 0, 0, 1, 0}},
      {"i = Cast<to = 7>(x)  y = Equal(i, two)", {0, 0, 0, 0, 1}},
      {"i = Cast<to = 7>(x)  y = Less(i, two)", {1, 1, 1, 1, 0}},
      {"a = Greater(x, zero)  b = Less(x, one)  y = And(a, b)", {0, 0, 1, 0, 0}},
      {"a = Less(x, zero)  b = Greater(x, one)  y = Or(a, b)", {1, 0, 0, 0, 1}},
      {"a = Greater(x, zero)  b = Less(x, one)  y = Xor(a, b)", {1, 1, 0, 1, 1}},
      {"a = Equal(x, one)  n = Neg(x)  y = Where(a, n, x)", {-1.5, 0, 0.5, -1, 2.5}},
      {"y = Shrink<lambd = 0.5>(x)", {-1.5, 0, 0, 1, 2.5}},
      {"y = QuantizeLinear(x, one, level)", {123, 125, 125, 126, 127}},
      {"q = QuantizeLinear(x, half, level)  y = DequantizeLinear(q, half, level)",
       {-1.5, 0, 0.5, 1, 1}},
  };
  for (const auto &[nodes, expected] : cases)
    EXPECT_THAT(run(graph(nodes), {-1.5, 0, 0.5, 1, 2.5}), near(expected)) << nodes;
}

TEST_F(Steps, ASideIsTakenOnlyWhereItIsChosen) {
  EXPECT_THAT(
      run(graph("c = Greater(x, one)  l = Log(x)  y = Where(c, l, half)"), {-1, 0, 1, 2, 4}),
      near({0.5, 0.5, 0.5, std::log(2.0), std::log(4.0)}));
  EXPECT_THAT(run(graph("c = Greater(x, zero)  e = Exp(x)  d = Sub(e, one)  y = Where(c, x, d)"),
                  {-1, 0, 1, 2, 1e4}),
              near({std::expm1(-1.0), 0, 1, 2, 1e4}));
  EXPECT_FALSE(uses("step"));
}

TEST_F(Steps, AMaskKeepsAValueUndefined) {
  const Numbers y =
      run(graph("c = Greater(x, one)  m = Cast<to = 1>(c)  l = Log(x)  y = Mul(m, l)"),
          {-1, 1, 1, 1, 2});
  EXPECT_TRUE(std::isnan(y.front()));
  EXPECT_NEAR(y.back(), std::log(2.0), 1e-12);
}

TEST_F(Steps, AVastFillSwallowsNothing) {
  for (const std::string test : {"Greater(x, zero)", "Equal(x, x)"})
    EXPECT_THAT(
        run(graph("c = " + test + " v = Constant<value = float {-3.0e38}>()  y = Where(c, x, v)"),
            {1, 2, 3, 4, 1.25}),
        near({1, 2, 3, 4, 1.25}));
}

TEST_F(Steps, AnEngineMayLeaveOutTheRoundingOfAnInteger) {
  ASSERT_EQ(load(graph("i = Cast<to = 6>(x)  h = Cast<to = 10>(i)  y = Neg(h)")), "");
  EXPECT_TRUE(uses("perhaps_to_float16"));
}

// In float32, 0.35 / 0.1 is 3.5, which goes to 4. The stored numbers' real quotient is below that.
TEST_F(Steps, AWeightIsQuantisedAsAnEngineDivides) {
  EXPECT_THAT(run(R"((float[1] x) => (float y) <float w = {0.35}, float s = {0.1}> {
      q = QuantizeLinear(w, s)  f = Cast<to = 1>(q)  y = Mul(x, f) })",
                  {1}),
              ElementsAre(4));
}

} // namespace
} // namespace approx::test
