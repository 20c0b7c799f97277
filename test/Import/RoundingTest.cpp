// Computed weights must enclose the real ones, and exact ones must claim no error.
#include "Fixture.h"
#include "Real.h"
#include "approx/Support/Table.h"

#include <gmpxx.h>

#include <random>

namespace approx::test {
namespace {

using importer::Real;
using Rounding = Import;

bool encloses(Real x, const mpq_class &real) { return abs(x.value - real) <= x.error; }

std::array<mpq_class, 2> endsOf(Real x) {
  return {mpq_class(x.value) - x.error, mpq_class(x.value) + x.error};
}

/// Exact or not, short or long, and now and then so small that products underflow.
Real randomReal(std::mt19937_64 &random) {
  const auto mantissa = static_cast<double>((random() >> (random() % 2 ? 11 : 60)) + 1);
  const int exponent = random() % 4 == 0 ? -590 : -static_cast<int>(random() % 60);
  const double value = std::ldexp(random() % 2 ? mantissa : -mantissa, exponent);
  const int accuracy = 1 + static_cast<int>(random() % 60);
  return {value, random() % 2 ? 0 : std::ldexp(std::abs(value), -accuracy)};
}

// Each operation is monotone in each operand, so it is enough to check the ends.
TEST_F(Rounding, ASplitScaleHoldsTheQuotientToTwiceThePrecision) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): failures must repeat.
  std::lognormal_distribution<double> size(0, 4);
  for (int trial = 0; trial < 2000; ++trial) {
    const Real x{size(random)};
    const Real variance{size(random)};
    const Real epsilon{trial % 2 ? 0 : size(random)};
    const auto [head, rest] = importer::splitQuotientByRoot(x, variance, {1}, epsilon);
    const auto excessOf = [&](const mpq_class &tail) -> mpq_class {
      const mpq_class quotient = head.value + tail;
      return quotient * quotient * (mpq_class(variance.value) + epsilon.value) -
             mpq_class(x.value) * x.value;
    };
    ASSERT_EQ(head.error, 0);
    ASSERT_LE(excessOf(endsOf(rest)[0]), 0);
    ASSERT_GE(excessOf(endsOf(rest)[1]), 0);
    ASSERT_LT(rest.error, 0x1p-90 * head.value);
  }
}

TEST(Real, EnclosesRationalArithmetic) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): failures must repeat.
  for (int trial = 0; trial < 20000; ++trial) {
    const Real a = randomReal(random);
    const Real b = randomReal(random);
    for (const mpq_class &x : endsOf(a))
      for (const mpq_class &y : endsOf(b)) {
        ASSERT_TRUE(encloses(a + b, x + y));
        ASSERT_TRUE(encloses(a - b, x - y));
        ASSERT_TRUE(encloses(a * b, x * y));
        ASSERT_TRUE(encloses(a / b, x / y));
      }
    const Real square{std::abs(a.value), a.error};
    const auto [low, high] = endsOf(squareRoot(square));
    ASSERT_TRUE(low * low <= endsOf(square)[0] && high * high >= endsOf(square)[1]);
  }
}

Real firstWeight(net::LinearOp op) {
  const double weight = Table(firstTerm(op).getMatrices())[0];
  return {weight, firstTerm(op).relativeError() * std::abs(weight)};
}

Real firstBias(net::LinearOp op) {
  const auto first = [](mlir::ElementsAttr table) { return table ? Table(table)[0] : 0; };
  return {first(op.getBiasAttr()), first(op.getBiasRadiusAttr())};
}

void expectTight(Real x, const mpq_class &real) {
  EXPECT_TRUE(encloses(x, real));
  EXPECT_LT(x.error, 1e-14);
}

TEST_F(Rounding, ExactResultsCarryNoError) {
  for (const char *node : {"Div(x, four)", "Mul(x, tenth)", "Sub(tenth, x)", "ReduceMean(x)",
                           "Gemm<alpha = 0.1, beta = 0.3>(x, w, tenth)"}) {
    auto op = onlyLinear(std::string(R"((float[1,2] x) => (float y) <float four = {4},
        float tenth = {0.1}, float[2,1] w = {0.7, 0.9}> { y = )") +
                         node + "}");
    EXPECT_FALSE(firstTerm(op).getSlack()) << node;
    EXPECT_FALSE(op.getBiasRadiusAttr()) << node;
  }
}

TEST_F(Rounding, DivisionAndAveragesCarrySlack) {
  for (const char *node :
       {"Div(x, three)", "Mean(x, x, x)", "ReduceMean(x)", "AveragePool<kernel_shape = [3]>(x)"})
    expectTight(
        firstWeight(onlyLinear(
            std::string("(float[1,1,3] x) => (float y) <float three = {3}> { y = ") + node + "}")),
        mpq_class(1, 3));
}

TEST_F(Rounding, BatchNormalizationCarriesSlackAndRadius) {
  auto op = onlyLinear(R"((float[1,1] x) => (float y) <float[1] s = {2}, float[1] b = {1},
      float[1] m = {5}, float[1] v = {8.5}> { y = BatchNormalization<epsilon = 0.5>(x, s, b, m, v) })");
  expectTight(firstWeight(op), mpq_class(2, 3));
  expectTight(firstBias(op), mpq_class(-7, 3));
}

TEST_F(Rounding, GemmScalesDoublesWithTheirError) {
  auto op = onlyLinear(R"((double[1,1] x) => (double y) <double[1,1] w = {0.1}>
      { y = Gemm<alpha = 3.0, beta = 7.0>(x, w, w) })");
  expectTight(firstWeight(op), mpq_class(0.1) * 3);
  expectTight(firstBias(op), mpq_class(0.1) * 7);
}

TEST_F(Rounding, FoldedConstantsKeepTheirErrorThroughViews) {
  auto op = onlyLinear(R"((float[1,1,1] x) => (float y) <float[1,1,1] a = {1}, float b = {7}>
      { q = Div(a, b)  t = Transpose(q)  y = Conv(x, t, q) })");
  expectTight(firstWeight(op), mpq_class(1, 7));
  expectTight(firstBias(op), mpq_class(1, 7));
}

TEST_F(Rounding, WeightLostInCancellationIsRefused) {
  EXPECT_THAT(load(R"((double[1] x) => (double y) <double big = {1.0e30}, double one = {1}>
      { s = Add(big, one)  w = Sub(s, big)  y = Mul(x, w) })"),
              HasSubstr("lost in rounding"));
}

} // namespace
} // namespace approx::test
