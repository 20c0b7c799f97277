// The runtime's sound arithmetic, against exact rationals.
#include "approx/approx.h"
#include "numeric/MatrixNorms.h"
#include "numeric/Spectral.h"

#include <gmpxx.h>
#include <gtest/gtest.h>
#include <random>

namespace approx::runtime {
namespace {

using Exact = mpq_class;
using Vector = std::vector<double>;

constexpr int kTrials = 3000;

/// The ends of the reals that round to this double.
Exact leastRoundingTo(double value) { return (Exact(value) + stepDown(value)) / 2; }
Exact mostRoundingTo(double value) { return (Exact(value) + stepUp(value)) / 2; }

/// The length of a vector or, in the l2 norm, its square.
Exact powerOf(int32_t norm, const std::vector<Exact> &vector) {
  Exact total;
  for (const Exact &element : vector)
    if (norm == APPROX_NORM_INF)
      total = std::max<Exact>(total, abs(element));
    else
      total += norm == APPROX_NORM_1 ? Exact(abs(element)) : element * element;
  return total;
}

Exact powerOf(int32_t norm, double length) { return powerOf(norm, std::vector<Exact>{length}); }

class Numeric : public testing::Test {
protected:
  /// Of either sign, with an exponent within `spread` of `exponent`.
  double number(int spread = 30, int exponent = 0) {
    return std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                      exponent + std::uniform_int_distribution(-spread, spread)(random));
  }

  Vector numbers(size_t count, int spread, int exponent = 0) {
    Vector all(count);
    std::ranges::generate(all, [&] { return number(spread, exponent); });
    return all;
  }

  std::mt19937_64 random{1}; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

TEST_F(Numeric, DirectedResultsAreTheNearestOnTheirSide) {
  const auto brackets = [](double down, const Exact &exact, double up) {
    return down <= exact && exact <= up && (down == exact ? up == down : up == stepUp(down));
  };
  for (int trial = 0; trial < kTrials; ++trial) {
    const double a = trial % 8 == 0 ? std::round(number(5)) : number();
    const double b = trial % 4 == 0 ? std::round(number(5)) : number();
    const int count = 1 + trial % 50;
    ASSERT_TRUE(brackets(addDown(a, b), Exact(a) + b, addUp(a, b)));
    ASSERT_TRUE(brackets(multiplyDown(a, b), Exact(a) * b, multiplyUp(a, b)));
    ASSERT_TRUE(brackets(divideDown(a, count), Exact(a) / count, -divideDown(-a, count)));
  }
}

TEST_F(Numeric, AProductThatUnderflowsIsStillEnclosed) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const double a = number(40, -520);
    const double b = number(40, -520);
    ASSERT_TRUE(multiplyDown(a, b) <= Exact(a) * b && Exact(a) * b <= multiplyUp(a, b));
  }
}

TEST_F(Numeric, TheErrorOfASumCoversRoundingsThatAllGoOneWay) {
  constexpr int kTerms = 1000;
  double sum = 1;
  for (int term = 0; term < kTerms; ++term)
    sum += 0x1p-53; // Each is lost whole.
  const Exact lost = 1 + Exact(0x1p-53) * kTerms - sum;
  EXPECT_LE(lost, sumError(kTerms, sum));
  EXPECT_GE(2 * lost, sumError(kTerms, sum));
}

TEST_F(Numeric, NumbersCarryTheirErrors) {
  const auto holds = [](Number result, const Exact &exact) {
    return result.low() <= exact && exact <= result.high();
  };
  for (int trial = 0; trial < kTrials; ++trial) {
    const Vector values = numbers(2, 30);
    const bool isDecimal = trial % 2 == 0;
    const Number a = isDecimal ? roundedTo(values[0]) : Number{values[0]};
    const Number b{values[1], trial % 3 == 0 ? std::abs(values[1]) / 3 : 0};
    for (const Exact &x : {isDecimal ? leastRoundingTo(a.value) : Exact(a.value),
                           isDecimal ? mostRoundingTo(a.value) : Exact(a.value)})
      for (const double error : {-b.error, b.error}) {
        const Exact y = Exact(b.value) + error;
        ASSERT_TRUE(holds(a + b, x + y) && holds(a - b, x - y));
        ASSERT_TRUE(holds(a * b, x * y) && holds(a / b, x / y));
      }
  }
}

TEST_F(Numeric, CentresAndEndsHoldEveryDecimalThatRoundsToThem) {
  for (int trial = 0; trial < kTrials; ++trial) {
    Vector ends = numbers(2, 30, trial % 10 == 0 ? -1030 : 0);
    std::ranges::sort(ends);
    const Number box = centered({ends[0], ends[1]});
    ASSERT_LE(Exact(box.value) - box.error, leastRoundingTo(ends[0]));
    ASSERT_GE(Exact(box.value) + box.error, mostRoundingTo(ends[1]));

    const double radius = std::abs(ends[1]);
    const Interval around = endsAround(ends[0], radius);
    ASSERT_LE(around.lower, leastRoundingTo(ends[0]) - mostRoundingTo(radius));
    ASSERT_GE(around.upper, mostRoundingTo(ends[0]) + mostRoundingTo(radius));

    const Interval difference = Interval{ends[0], ends[1]} - around;
    ASSERT_LE(difference.lower, Exact(ends[0]) - around.upper);
    ASSERT_GE(difference.upper, Exact(ends[1]) - around.lower);
  }
  EXPECT_EQ(centered({0.1, 0.1}).error, 0);
}

TEST_F(Numeric, WhatIsNotFiniteTightensNothing) {
  Intervals matrix(1, 1);
  matrix.tighten(0, 0, {1, 2});
  for (const Interval result : {Interval{NAN, NAN}, Interval{HUGE_VAL, -HUGE_VAL}})
    matrix.tighten(0, 0, result);
  EXPECT_EQ(matrix.at(0, 0).lower, 1);
  EXPECT_EQ(matrix.at(0, 0).upper, 2);
}

TEST_F(Numeric, ARowTimesAVectorIsEnclosed) {
  for (int trial = 0; trial < kTrials / 10; ++trial) {
    const Vector weights = numbers(40, 2);
    Intervals row(1, 40);
    row.lower = row.upper = numbers(40, 2, trial % 5 == 0 ? -1060 : 0);
    Exact exact;
    for (size_t i = 0; i < weights.size(); ++i)
      exact += mostRoundingTo(weights[i]) * row.lower[i];
    const Interval product = row.times(0, weights);
    ASSERT_TRUE(product.lower <= exact && exact <= product.upper);
  }
}

TEST_F(Numeric, LengthsAndDistancesAreEnclosed) {
  for (int trial = 0; trial < kTrials / 5; ++trial) {
    const int32_t norm = trial % 3;
    const Vector center = numbers(1 + trial % 100, 2, 250 * (trial % 7 - 3));
    const Exact exact = powerOf(norm, {center.begin(), center.end()});
    ASSERT_LE(powerOf(norm, lengthDown(norm, center)), exact);
    ASSERT_GE(powerOf(norm, lengthUp(norm, center)), exact);
    ASSERT_LE(lengthUp(norm, center), lengthDown(norm, center) * (1 + 1e-12));

    Vector point;
    std::vector<Exact> offset;
    for (const double input : center)
      offset.emplace_back(point.emplace_back(input + 1e-9 * std::abs(input)) -
                          leastRoundingTo(input));
    ASSERT_GE(powerOf(norm, distanceUp(norm, point, center)), powerOf(norm, offset));
    ASSERT_EQ(distanceUp(norm, center, center), 0);
  }
}

// The norm of u v^T is the length of u times the dual length of v.
TEST_F(Numeric, OperatorNormsAreEnclosed) {
  for (int trial = 0; trial < kTrials / 10; ++trial) {
    const int32_t norm = trial % 3;
    Vector u = numbers(2 + trial % 7, 2);
    Vector v = numbers(2 + trial % 11, 2);
    for (Vector *factor : {&u, &v})
      for (double &element : *factor)
        element = static_cast<float>(element); // So that the products are exact.
    Intervals matrix(std::ssize(u), std::ssize(v));
    for (int64_t row = 0; row < matrix.rows; ++row)
      for (int64_t column = 0; column < matrix.columns; ++column)
        matrix.tighten(row, column, {u[row] * v[column], u[row] * v[column]});
    const Exact exact =
        powerOf(norm, {u.begin(), u.end()}) * powerOf(dualOf(norm), {v.begin(), v.end()});
    const double upper = normUp(matrix, norm, Vector(u.size(), HUGE_VAL));
    ASSERT_LE(powerOf(norm, normDown(matrix, norm)), exact);
    ASSERT_GE(powerOf(norm, upper), exact);
    ASSERT_LE(upper, normDown(matrix, norm) * (1 + 1e-9));
    ASSERT_TRUE(norm != APPROX_NORM_2 || powerOf(norm, spectralNormUp(matrix)) >= exact);
  }
}

} // namespace
} // namespace approx::runtime
