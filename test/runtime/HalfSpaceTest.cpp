#include "numeric/HalfSpace.h"
#include "numeric/Chance.h"
#include "search/AffineBound.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <numbers>
#include <random>

namespace approx::runtime {
namespace {

/// By inclusion and exclusion, in rationals. No slope may be zero.
mpq_class exactShare(double constant, const std::vector<double> &slopes) {
  mpq_class level = -mpq_class(constant);
  mpq_class divisor = 1;
  for (size_t i = 0; i < slopes.size(); ++i) {
    level += std::abs(slopes[i]);
    divisor *= mpq_class(2 * std::abs(slopes[i])) * (i + 1);
  }
  mpq_class sum = 0;
  for (unsigned subset = 0; subset < 1U << slopes.size(); ++subset) {
    mpq_class rest = level;
    for (size_t i = 0; i < slopes.size(); ++i)
      rest -= (subset >> i & 1) != 0 ? 2 * std::abs(slopes[i]) : 0;
    mpq_class term = rest <= 0 ? 0 : std::popcount(subset) % 2 == 0 ? 1 : -1;
    for (size_t i = 0; i < slopes.size(); ++i)
      term *= rest;
    sum += term;
  }
  return sum / divisor;
}

long double tailOf(long double z) { return std::erfc(z / std::numbers::sqrt2_v<long double>) / 2; }

TEST(HalfSpace, UniformShareIsBelowTheExactOneAndNearIt) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> unit(-1, 1);
  for (int trial = 0; trial < 3000; ++trial) {
    const int spread = trial % 3 * 6; // Slopes of different sizes make the sum cancel.
    const double scale = std::pow(10, 100 * unit(random));
    std::vector<double> slopes(1 + trial % 10);
    for (double &slope : slopes)
      slope = scale * unit(random) * std::pow(10, -spread * std::abs(unit(random)));
    const double constant = 1.5 * unit(random) * std::ranges::max(slopes);
    const mpq_class exact = exactShare(constant, slopes);
    const double share = uniformShareBelow(constant, slopes);
    ASSERT_LE(mpq_class(share), exact) << trial;
    if (slopes.size() <= 3)
      ASSERT_LT(exact.get_d() - share, 1e-4) << trial;
  }
}

TEST(HalfSpace, ManyAxesGetBoundsInTheTailAndInTheMiddle) {
  const std::vector<double> slopes(900, 1);
  const double deviation = std::sqrt(300.0);
  for (const double z : {-1.0, 0.0, 1.0, 3.0, 6.0}) {
    const double share = uniformShareBelow(-z * deviation, slopes);
    EXPECT_LT(share, tailOf(-z) + 1e-4) << z; // The sum is that near to normal.
    EXPECT_GT(share, z > 5 ? 1 - 1e-7 : tailOf(-z) - 0.03) << z;
  }
  // With one wide axis it is nothing like normal.
  std::vector<double> lopsided(30, 1e-4);
  lopsided[0] = 1;
  EXPECT_NEAR(uniformShareBelow(-0.5, lopsided), 0.749, 0.001);
}

TEST(HalfSpace, NothingFollowsFromAPlaneThatIsNotFinite) {
  const std::vector<double> ends{1};
  for (const double bad : {HUGE_VAL, double{NAN}}) {
    EXPECT_EQ(uniformShareBelow(bad, std::array{1.0}), 0);
    EXPECT_EQ(uniformShareBelow(-1, std::array{bad}), 0);
    EXPECT_EQ(normalShareBelow(-1, std::array{bad}, std::array{-1.0}, ends), 0);
  }
  EXPECT_EQ(uniformShareBelow(0, std::array{0.0}), 0);
}

TEST(HalfSpace, NormalSharesAllowForTheDensity) {
  std::mt19937_64 random(2); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> unit(-1, 1);
  for (int trial = 0; trial < 3000; ++trial) {
    const double half = std::ldexp(3, -(trial % 12));
    const double middle = trial % 5 == 0 ? 0 : std::round(5 * unit(random) / half) * half;
    const double lower = middle - half;
    const double upper = middle + half;
    const double constant = unit(random);
    const long double mass =
        middle > 0 ? tailOf(lower) - tailOf(upper) : tailOf(-upper) - tailOf(-lower);
    const long double cut = middle - static_cast<long double>(constant) * half;
    const long double below =
        middle > 0 ? tailOf(lower) - tailOf(cut) : tailOf(-cut) - tailOf(-lower);
    ASSERT_LE(normalMassDown({lower, upper}), mass) << trial;
    ASSERT_GT(normalMassDown({lower, upper}), mass * (1 - 1e-8)) << trial;
    const double share =
        normalShareBelow(constant, std::array{1.0}, std::array{lower}, std::array{upper});
    ASSERT_LE(share, below / mass) << trial;
    ASSERT_GE(share, below / mass - 6 * half) << trial;
  }
}

TEST(HalfSpace, ACoveringPlaneIsNegativeOnlyWhereBothAre) {
  std::mt19937_64 random(3); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> unit(-1, 1);
  int negative = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const auto plane = [&] {
      return verify::AffineBound{unit(random), {1 + unit(random), unit(random)}};
    };
    const verify::AffineBound one = plane();
    const verify::AffineBound other = plane();
    verify::AffineBound both = one;
    both.cover(other);
    if (const std::array point{unit(random), unit(random)}; both.at(point) < 0) {
      ASSERT_LT(std::max(one.at(point), other.at(point)), 0);
      ++negative;
    }
    // The chord touches the larger plane at a corner, so only rounding is left there.
    for (const int x : {-1, 1})
      for (const int y : {-1, 1}) {
        const auto exactly = [&](const verify::AffineBound &affine) -> mpq_class {
          return mpq_class(affine.constant) + x * affine.slopes[0] + y * affine.slopes[1];
        };
        ASSERT_TRUE(exactly(both) >= exactly(one)) << trial;
      }
  }
  EXPECT_GT(negative, 4000);
}

TEST(Chance, AssumesNoIndependence) {
  const Chance likely{0.75, 0.125};
  EXPECT_EQ((likely & likely).holds, 0.5);
  EXPECT_EQ((likely & likely).fails, 0.125);
  EXPECT_EQ((likely | likely).holds, 0.75);
  EXPECT_EQ((likely | likely).fails, 0);
}

} // namespace
} // namespace approx::runtime
