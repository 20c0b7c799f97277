// The mathematics of the segment driver that needs no network.
#include "analyses/segment/Relaxation.h"
#include "numeric/Binomial.h"
#include "spec/Distribution.h"

#include <cmath>
#include <gmpxx.h>
#include <gtest/gtest.h>

namespace approx::runtime {
namespace {

/// The chance of at least k successes in n trials, which is also the CDF of Beta(k, n + 1 - k).
mpq_class atLeast(int k, int n, double chance) {
  const mpq_class p(chance);
  const mpz_class q = p.get_den() - p.get_num();
  mpz_class whole;
  mpz_class term;
  mpz_class sum;
  mpz_pow_ui(whole.get_mpz_t(), p.get_den_mpz_t(), n);
  mpz_pow_ui(term.get_mpz_t(), p.get_num_mpz_t(), n);
  for (int i = n; i >= k; --i) {
    sum += term;
    term = term * q * i / (p.get_num() * (n - i + 1));
  }
  return mpq_class(sum) / whole;
}

TEST(Distribution, MassesAreJustBelowTheExactOnes) {
  for (const auto &[a, b] : {std::pair{2, 3}, {1, 1000}, {1000, 2}, {1000, 1000}})
    for (const double t : {1e-9, 0.001, 0.3, 0.49, 0.5, 0.51, 0.999}) {
      const Distribution distribution(a, b);
      const mpq_class below = atLeast(a, a + b - 1, t);
      for (const mpq_class &loss : {mpq_class(below - distribution.massDown({{0, t}})),
                                    mpq_class(1 - below - distribution.massDown({{t, 1}}))})
        EXPECT_TRUE(loss >= 0 && loss < 1e-13) << a << ' ' << b << ' ' << t;
    }
}

TEST(Binomial, EachTailHoldsHalfTheRisk) {
  for (const int k : {1, 17, 150, 299}) {
    const auto [lower, upper] = clopperPearson(k, 300, 1e-4);
    for (const mpq_class &tail :
         {atLeast(k, 300, lower), mpq_class(1 - atLeast(k + 1, 300, upper))})
      EXPECT_TRUE(tail <= 5.000001e-5 && tail > 4.9e-5) << k << ": " << tail.get_d();
  }
  EXPECT_NEAR(clopperPearson(0, 100, 0.05).upper, 1 - std::pow(0.025, 0.01), 1e-8);
  EXPECT_EQ(clopperPearson(0, 100, 0.05).lower, 0);
}

TEST(Relaxation, SchedulesAreThoseOfThePaper) {
  for (const auto &[schedule, percentile] : {std::pair{0, 0.03}, {1, 0.06}}) {
    approx_relaxation relaxation{0.02, 200, 1000, schedule};
    ASSERT_TRUE(coarsen(relaxation));
    EXPECT_DOUBLE_EQ(relaxation.percentile, percentile);
    EXPECT_EQ(relaxation.clusters, 190);
    while (coarsen(relaxation))
      ASSERT_GE(relaxation.clusters, 5);
    EXPECT_EQ(relaxation.percentile, 1);
    EXPECT_EQ(relaxation.clusters, 5);
  }
}

} // namespace
} // namespace approx::runtime
