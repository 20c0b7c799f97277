// APPROX_METHOD_COMPLETE on the mock network, y = (a, b, -a).
#include "MockBounds.h"

#include "approx/approx.h"
#include "approx/cxx.h"
#include "spec/Question.h"
#include "spec/Region.h"

#include <gmock/gmock.h>

#include <cmath>
#include <thread>

namespace approx {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::ThrowsMessage;

/// Of a query with a label.
struct Answer {
  approx_ending ending;
  bool isVerified;
  bool isCorrect;
  std::vector<double> witness;
  approx_search_progress search;
};

class Complete : public testing::Test {
protected:
  Complete() { request.effort.method = APPROX_METHOD_COMPLETE; }

  /// Only the search can then find a true range.
  static void loosen(mock::Run &run) { run.looseness = 3; }

  /// With the label 0, within 1 of each centre.
  std::vector<Answer> decide(const std::vector<double> &centers) {
    const double one = 1;
    const double zero = 0;
    request.region.center = rows(centers.data(), std::ssize(centers) / 2, 2);
    request.region.eps = rows(&one, 1, 1);
    request.target = APPROX_TARGET_LABEL;
    request.labels = rows(&zero, 1, 1);
    std::vector<Answer> answers;
    const auto keep = [&](const approx_bounds_result &result) {
      const approx_bounds_findings &found = *result.findings;
      answers.push_back({result.common.ending,
                         result.verified != 0,
                         found.correct != 0,
                         {found.witness, found.witness + (found.witness ? 2 : 0)},
                         found.search});
    };
    verifier.bounds(request, keep, options);
    return answers;
  }

  /// A search among inputs with a > 5 goes on until it is stopped.
  void stallLargeInputs() {
    mock.hook = [](mock::Run &run) {
      loosen(run);
      const bool isSplit = run.radius() > 0 && std::min(run.radius(), run.radii[1]) < 0.9;
      if (run.center[0] < 5 || !isSplit)
        return;
      while (__atomic_load_n(run.call->stop, __ATOMIC_RELAXED) == 0)
        std::this_thread::yield();
      run.progress = APPROX_STOPPED;
    };
  }

  mock::BoundsModule mock;
  const Verifier verifier{mock.module};
  approx_bounds_request request{};
  approx_options options{};
};

TEST_F(Complete, ExtremaAreWithinTheToleranceOfPointsInsideTheDecimals) {
  mock.hook = loosen;
  // 0.4 + 0.1 rounds to a float32, which other decimals that round alike would leave outside.
  const double center[] = {0.3, 0.4};
  const double eps[] = {0.2, 0.1};
  request.region.center = row(center);
  request.region.eps = row(eps);
  request.tolerance = 1e-5;
  int delivered = 0;
  verifier.bounds(request, [&](const approx_bounds_result &result) {
    const approx_bounds_findings &found = *result.findings;
    EXPECT_EQ(result.common.ending, APPROX_ENDING_DONE);
    EXPECT_STREQ(result.common.method, "complete");
    EXPECT_THAT(result.lower[0], AllOf(Le(0.1), Ge(found.lower_attained[0] - 1e-5)));
    EXPECT_THAT(result.upper[1], AllOf(Ge(0.5), Le(found.upper_attained[1] + 1e-5)));
    EXPECT_THAT(found.lower_witness[0], AllOf(Ge(0.1), Le(found.lower_attained[0])));
    EXPECT_EQ(found.upper_witness[3], std::nextafter(0.5F, 0.0F));
    EXPECT_GT(found.search.subproblems, 0);
    ++delivered;
  });
  EXPECT_EQ(delivered, 1);
}

TEST_F(Complete, ALabelIsProvedOrHasACounterexample) {
  mock.hook = loosen;
  const std::vector<Answer> answers = decide({9, 0, 3, 0.5, 3, 2, 3, 4});
  ASSERT_EQ(answers.size(), 4);
  EXPECT_TRUE(answers[0].isVerified);
  EXPECT_EQ(answers[0].search.subproblems, 0);
  EXPECT_TRUE(answers[1].isVerified);
  EXPECT_GT(answers[1].search.subproblems, 0);
  EXPECT_TRUE(answers[2].isCorrect && !answers[2].isVerified);
  ASSERT_THAT(answers[2].witness, ElementsAre(AllOf(Ge(2), Le(4)), AllOf(Ge(1), Le(3))));
  EXPECT_GT(answers[2].witness[1], answers[2].witness[0]);
  EXPECT_FALSE(answers[3].isCorrect);
  EXPECT_THAT(answers[3].witness, ElementsAre(3, 4));
}

TEST_F(Complete, AHardQueryDoesNotStarveTheNext) {
  stallLargeInputs();
  // The call ends only once the second query is settled.
  options.progress = [](void *, int64_t done, int64_t) -> int { return done == 1; };
  const std::vector<Answer> answers = decide({10, 7.5, 3, 0.5});
  ASSERT_EQ(answers.size(), 2);
  EXPECT_EQ(answers[0].ending, APPROX_ENDING_CANCELLED);
  EXPECT_FALSE(answers[0].isVerified);
  EXPECT_GT(answers[0].search.open_subproblems, 0);
  EXPECT_TRUE(answers[1].isVerified);
}

TEST_F(Complete, ASearchReportsItsProgress) {
  stallLargeInputs();
  int32_t heard = 0;
  options.cancel = &heard;
  options.progress_context = &heard;
  options.search_progress = [](void *context, const approx_search_progress *progress) {
    *static_cast<int32_t *>(context) = progress->subproblems > 0 && progress->seconds > 0;
  };
  EXPECT_EQ(decide({10, 7.5}).at(0).ending, APPROX_ENDING_CANCELLED);
}

TEST_F(Complete, TheRadiusIsTheTrueOne) {
  mock.hook = loosen;
  const double center[] = {3, 2};
  approx_radius_request radius{};
  radius.center = row(center);
  radius.effort = request.effort;
  radius.tolerance = 1e-5;
  approx_radius_result last{};
  verifier.radius(radius, [&](const approx_radius_result &result) { last = result; });
  EXPECT_THAT(last.lower, AllOf(Le(0.5), Ge(0.5 - 1e-5)));
  EXPECT_THAT(last.upper, AllOf(Ge(0.5), Le(last.lower + 0.5e-5)));
}

TEST_F(Complete, WhatItCannotUseIsRefused) {
  const auto expectRefusal = [&](const char *words) {
    EXPECT_THAT([&] { decide({1e-3, 0}); }, ThrowsMessage<Failure>(HasSubstr(words)));
    request = {};
    request.effort.method = APPROX_METHOD_COMPLETE;
  };
  request.region.norm = APPROX_NORM_2;
  expectRefusal("searches boxes");
  request.tolerance = 0.1;
  expectRefusal("no meaning with a label");
  request.tolerance = 0.1;
  request.effort.method = APPROX_METHOD_CROWN;
  expectRefusal("only with the method complete");
  request.effort.precision = APPROX_PRECISION_F32;
  expectRefusal("precision: the method complete");
  EXPECT_THAT([&] { decide({1e200, 0}); }, ThrowsMessage<Failure>(HasSubstr("numbers up to")));
}

TEST_F(Complete, TheMemoryThatARefusalAsksForIsEnough) {
  mock.hook = loosen;
  options.memory = 1;
  try {
    decide({3, 0.5});
    FAIL();
  } catch (const Failure &failure) {
    const std::string_view message = failure.what();
    options.memory = std::stoll(std::string(message.substr(message.rfind(' ')))) << 20;
  }
  EXPECT_TRUE(decide({3, 0.5}).at(0).isVerified);
}

TEST(Question, AllowsForTheRoundingOfEachDecimal) {
  using namespace runtime;
  const auto expectAround = [](const verify::End &end, double value) {
    EXPECT_LT(end.outer, value);
    EXPECT_GT(end.inner, value);
  };
  const double lower[] = {0.5, 1e-320};
  const double upper[] = {4, 1};
  const double clip[] = {-HUGE_VAL, 2};
  approx_region region = regionBetween(lower, upper);
  region.clip = clip;
  const verify::Ends ends = verify::endsOf(region, 0);
  expectAround(ends[0], 0.5);
  expectAround(ends[1], -2);
  expectAround(ends[2], 1e-320);

  const double eps = 0.5;
  region = regionAt(lower);
  region.eps = rows(&eps, 1, 1);
  expectAround(verify::endsOf(region, 0)[0], 0);
  EXPECT_GT(verify::formOf(row(upper), 0, -1).at(0).weight.error, 0);
}

} // namespace
} // namespace approx
