// The driver's own rounding, against exact rationals.
#include "numeric/Spans.h"
#include "numeric/Directed.h"

#include <gmpxx.h>
#include <gtest/gtest.h>
#include <random>

namespace approx::runtime {
namespace {

class Rounding : public testing::Test {
protected:
  /// Of any size from tiny to most of [0, 1].
  Span randomSpan() {
    const double begin = std::pow(uniform(random), 1 + random() % 9);
    return {begin, begin + (1 - begin) * std::pow(uniform(random), 1 + random() % 20) * 0.999};
  }

  std::mt19937_64 random{1}; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::uniform_real_distribution<double> uniform;
};

TEST_F(Rounding, MappedSetsOnlyShrink) {
  for (int trial = 0; trial < 20000; ++trial) {
    const Span stretch = randomSpan();
    const Span shares = randomSpan();
    const auto exact = [&](double share) -> mpq_class {
      return stretch.begin + share * (mpq_class(stretch.end) - stretch.begin);
    };
    Spans mapped{shares};
    mapInward(mapped, stretch);
    const Span kept = mapped.empty() ? Span{} : mapped[0];
    ASSERT_TRUE(mapped.empty() ||
                (kept.begin >= exact(shares.begin) && kept.end <= exact(shares.end)));
    ASSERT_GE(length(kept), length(shares) * length(stretch) - 2e-15);
  }
}

TEST_F(Rounding, PartsJoinUpToTheExactWhole) {
  for (int64_t count = 1; count < 100; ++count) {
    Spans all;
    for (int64_t index = 0; index < count; ++index) {
      Spans part{kWhole};
      mapInward(part, partOf(kWhole, index, count));
      all.push_back(part.at(0));
    }
    normalise(all);
    ASSERT_EQ(all.size(), 1U);
    ASSERT_EQ(measureDown(all), 1);
  }
}

TEST_F(Rounding, MeasuresAndMeansRoundOutward) {
  for (int trial = 0; trial < 2000; ++trial) {
    Spans spans{randomSpan(), randomSpan(), randomSpan(), randomSpan(), randomSpan()};
    normalise(spans);
    mpq_class measure;
    mpq_class sum;
    Mean mean;
    for (const Span span : spans) {
      measure += mpq_class(span.end) - span.begin;
      sum += span.end;
      mean.add(span.end, span.end);
    }
    ASSERT_TRUE(measureDown(spans) <= measure && measure <= measureDown(spans) + 2e-15);
    const mpq_class exactMean = sum / spans.size();
    ASSERT_TRUE(mean.lower() <= exactMean && exactMean <= mean.upper());
    ASSERT_LE(mean.upper() - mean.lower(), 2e-15);
  }
}

} // namespace
} // namespace approx::runtime
