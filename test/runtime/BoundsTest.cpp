// The bounds and radius drivers, on the mock network: y = (a, b, -a).
#include "MockBounds.h"
#include "approx/approx.h"
#include "numeric/ShortDecimal.h"

#include <cmath>
#include <gmock/gmock.h>
#include <gmpxx.h>
#include <random>

namespace approx {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Numbers = std::vector<double>;

class Regions : public testing::Test {
protected:
  Regions() { options.threads = 1; }

  /// It lives as long as the test.
  approx_array rows(Numbers values, int64_t columns) {
    const Numbers &kept = arrays.emplace_back(std::move(values));
    return {kept.data(), APPROX_FLOAT64, std::ssize(kept) / columns, columns, 0};
  }

  template <typename Request, typename Result, typename Kept>
  approx_status
  call(approx_status (*analysis)(approx_verifier *, const Request *, const approx_options *,
                                 int (*)(void *, const Result *), void *, approx_error *),
       const Request &request, std::vector<Kept> &results) {
    approx_verifier *verifier = nullptr;
    EXPECT_EQ(approx_create(&mock.module, &verifier, &error), APPROX_OK);
    results.clear();
    mock.runs.clear();
    const auto keep = [](void *context, const Result *result) {
      static_cast<std::vector<Kept> *>(context)->emplace_back(*result);
      return 0;
    };
    const approx_status status = analysis(verifier, &request, &options, keep, &results, &error);
    approx_destroy(verifier);
    return status;
  }

  std::vector<std::string> programsRun() const {
    std::vector<std::string> names(mock.runs.size());
    std::ranges::transform(mock.runs, names.begin(), &mock::Run::program);
    return names;
  }

  /// Cancels the call, and stays in this run until it has been stopped.
  void interrupt(mock::Run &run) {
    __atomic_store_n(&cancel, 1, __ATOMIC_RELAXED);
    mock::waitForStop(*run.call);
    run.progress = APPROX_STOPPED;
  }

  mock::BoundsModule mock;
  int32_t cancel = 0;
  approx_options options{0, 0, 0, 0, 0, &cancel, nullptr, nullptr, 0, 0, nullptr};
  approx_error error{};
  std::vector<Numbers> arrays;
};

TEST_F(Regions, EvaluationReadsStridedRowsAndDeliversThemInBatches) {
  struct Kept : approx_eval_batch {
    explicit Kept(const approx_eval_batch &given) : approx_eval_batch(given) {
      if (outputs)
        values.assign(outputs, outputs + 3 * queries);
    }
    Numbers values;
  };
  const float points[] = {1, 2, NAN, 3, 4, NAN};
  const approx_array strided{points, APPROX_FLOAT32, 2, 2, 3};
  std::vector<Kept> batches;
  for (const approx_array &inputs : {strided, rows({1, 2, 3, 4}, 2)}) {
    ASSERT_EQ(call(approx_eval_batches, inputs, batches), APPROX_OK) << error.message;
    ASSERT_EQ(batches.size(), 1U);
    EXPECT_THAT(batches[0].values, ElementsAre(1, 2, -1, 3, 4, -3));
  }
  cancel = 1;
  ASSERT_EQ(call(approx_eval_batches, strided, batches), APPROX_OK);
  ASSERT_EQ(batches.size(), 1U);
  EXPECT_EQ(batches[0].queries, 2);
  EXPECT_EQ(batches[0].common.ending, APPROX_ENDING_CANCELLED);
  EXPECT_THAT(batches[0].values, ElementsAre());
}

struct Bounded : approx_bounds_result {
  explicit Bounded(const approx_bounds_result &given)
      : approx_bounds_result(given), lowers(lower, lower + count), uppers(upper, upper + count) {}
  Numbers lowers;
  Numbers uppers;
};

class Bounds : public Regions {
protected:
  Bounds() {
    request.region.center = rows({3, 1}, 2);
    request.region.eps = rows({0.5}, 1);
    request.effort.precision = APPROX_PRECISION_F64;
  }

  const Bounded &run() {
    EXPECT_EQ(call(approx_bounds, request, results), APPROX_OK) << error.message;
    return results.at(0);
  }

  std::string refusal() {
    EXPECT_EQ(call(approx_bounds, request, results), APPROX_BAD_INPUT);
    return error.message;
  }

  approx_bounds_request request{};
  std::vector<Bounded> results;
};

TEST_F(Bounds, ABatchHoldsTheQueriesThatEndedAlike) {
  struct Kept : approx_bounds_batch {
    explicit Kept(const approx_bounds_batch &given)
        : approx_bounds_batch(given), lowers(lower, lower + queries * count),
          uppers(upper, upper + queries * count), chosen(labels, labels + queries),
          proved(verified, verified + queries) {}
    Numbers lowers, uppers, chosen, proved;
  };
  for (approx_program &program : mock.programs)
    program.work = 1; // So that all four queries run together.
  request.region.center = rows({3, 1, 1, 1.5, 5, 1, 1, 4}, 2);
  request.target = APPROX_TARGET_PREDICTED;
  request.effort.method = APPROX_METHOD_CROWN;
  mock.hook = [](mock::Run &run) {
    if (run.program == "crown.f64" && run.center[0] == 5)
      run.progress = APPROX_WORKSPACE_FULL;
  };
  std::vector<Kept> batches;
  ASSERT_EQ(call(approx_bounds_batches, request, batches), APPROX_OK) << error.message;
  ASSERT_EQ(batches.size(), 3U);
  EXPECT_THAT(batches[0].lowers, ElementsAre(1, 5, -0.5, 1.5));
  EXPECT_THAT(batches[0].uppers, ElementsAre(3, 7, 1.5, 3.5));
  EXPECT_THAT(batches[0].chosen, ElementsAre(0, 1));
  EXPECT_THAT(batches[0].proved, ElementsAre(1, 0));
  EXPECT_EQ(batches[1].common.ending, APPROX_ENDING_MEMORY);
  EXPECT_STREQ(batches[1].common.method, "ibp");
  EXPECT_EQ(batches[2].common.query, 3);
  EXPECT_STREQ(batches[2].common.method, "crown");

  run();
  ASSERT_EQ(results.size(), 4U);
  EXPECT_EQ(results[1].common.query, 1);
  EXPECT_THAT(results[1].lowers, ElementsAre(-0.5, 1.5));
  EXPECT_THAT(results[1].uppers, ElementsAre(1.5, 3.5));
  EXPECT_EQ(results[1].label, 1);
  EXPECT_FALSE(results[1].verified);
}

TEST_F(Bounds, EachMethodRunsItsProgramWithItsOptions) {
  const auto check = [&](approx_method method, const char *name, const char *program, int parallel,
                         int parts) {
    request.effort.method = method;
    EXPECT_STREQ(run().common.method, name);
    EXPECT_THAT(results[0].lowers, ElementsAre(2.5, 0.5, -3.5));
    EXPECT_THAT(results[0].uppers, ElementsAre(3.5, 1.5, -2.5));
    EXPECT_EQ(mock.runs.back().program, program);
    EXPECT_EQ(mock.runs.back().option("parallel"), parallel) << name;
    EXPECT_EQ(mock.runs.back().option("parts"), parts) << name;
  };
  check(APPROX_METHOD_AUTO, "crown", "crown.f64", 0, 1);
  check(APPROX_METHOD_IBP, "ibp", "ibp.f64", 0, 0);
  check(APPROX_METHOD_ZONOTOPE, "zonotope", "zonotope.f64", 1, 0);
  check(APPROX_METHOD_FORWARD, "forward", "zonotope.f64", 0, 1);
  check(APPROX_METHOD_CROWN_IBP, "crown-ibp", "crown.f64", 0, 1);
  EXPECT_EQ(mock.runs.back().option("hidden_parts"), 0);
  check(APPROX_METHOD_FAST_LIN, "fast-lin", "crown.f64", 1, 1);
  EXPECT_EQ(mock.runs.back().option("hidden_parts"), 1);
  check(APPROX_METHOD_ALPHA_CROWN, "alpha-crown", "alpha-crown.f64", 0, 1);
  EXPECT_EQ(mock.runs.back().option("steps"), 20);
}

TEST_F(Bounds, AutoGoesForwardThroughManyNeurons) {
  mock.module.description = R"({"models": [], "inputs": [], "outputs": [], "layers": 5,
                                "neurons": 60000, "weights": 6})";
  EXPECT_STREQ(run().common.method, "forward");
}

TEST_F(Bounds, MarginsFollowTheLabel) {
  request.region.center = rows({3, 1, 1, 2}, 2);
  request.target = APPROX_TARGET_PREDICTED;
  EXPECT_THAT(run().lowers, ElementsAre(1, 5));
  EXPECT_THAT(results[0].uppers, ElementsAre(3, 7));
  EXPECT_TRUE(results[0].verified);
  EXPECT_EQ(results[1].label, 1);
  EXPECT_THAT(results[1].lowers, ElementsAre(0, 2));
  EXPECT_FALSE(results[1].verified) << "a tie is no win";
}

TEST_F(Bounds, LongObjectivesRunInChunksAndAutoKeepsTheBetterOfIbp) {
  Numbers objective;
  for (int row = 0; row < 40; ++row)
    objective.insert(objective.end(), {1.0 * row, -1, 0});
  request.target = APPROX_TARGET_OBJECTIVE;
  request.objective = rows(objective, 3);
  mock.hook = [](mock::Run &run) { run.looseness = run.program.starts_with("crown") ? 2 : 1; };
  EXPECT_STREQ(run().common.method, "crown");
  for (int row = 0; row < 40; ++row) {
    EXPECT_EQ(results[0].lowers.at(row), 2.5 * row - 1.5);
    EXPECT_EQ(results[0].uppers.at(row), 3.5 * row - 0.5);
  }
}

TEST_F(Bounds, RegionsReachThePrograms) {
  const double clip[] = {0, 3};
  request.region.clip = clip;
  request.region.eps = rows({0.5, 2}, 2);
  EXPECT_THAT(run().lowers, ElementsAre(2.5, 0, -3));
  request.region.norm = APPROX_NORM_1;
  EXPECT_THAT(refusal(), HasSubstr("one radius"));
  request.region.eps = rows({1}, 1);
  request.target = APPROX_TARGET_PREDICTED;
  EXPECT_EQ(run().lowers[0], 1);
  request.region.norm = APPROX_NORM_2;
  EXPECT_DOUBLE_EQ(run().lowers[0], 2 - std::sqrt(2));
}

TEST_F(Bounds, ABoxHoldsEveryDecimalThatRoundsToItsEnds) {
  const Numbers ends{-1e308, -0.7, -5e-324, 0, 5e-324, 1e-300, 0.1, 0.3, 1, 1 + 0x1p-52, 1e308};
  for (const double lower : ends)
    for (const double upper : ends) {
      if (lower >= upper)
        continue;
      request.region.lower = rows({lower, 0.1}, 2);
      request.region.upper = rows({upper, 0.1}, 2);
      run();
      const auto &first = mock.runs.at(0);
      EXPECT_LE(2 * (mpq_class(first.center[0]) - first.radii[0]),
                mpq_class(lower) + std::nextafter(lower, -HUGE_VAL));
      EXPECT_GE(2 * (mpq_class(first.center[0]) + first.radii[0]),
                mpq_class(upper) + std::nextafter(upper, HUGE_VAL));
      EXPECT_EQ(std::pair(first.center[1], first.radii[1]), std::pair(0.1, 0.0));
    }
}

TEST_F(Bounds, AResultThatIsNotFiniteProvesNothing) {
  request.target = APPROX_TARGET_PREDICTED;
  for (const double broken : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    mock.hook = [&](mock::Run &run) { run.rounding = broken; };
    EXPECT_FALSE(run().verified);
    EXPECT_THAT(results[0].lowers, Each(-HUGE_VAL));
    EXPECT_THAT(results[0].uppers, Each(HUGE_VAL));
  }
}

TEST_F(Bounds, Float64RedoesWhatFloat32Blurs) {
  request.effort.precision = APPROX_PRECISION_AUTO;
  request.region.eps = rows({1, 1, 1, 1e-3, 1e9, 1}, 1);
  mock.hook = [](mock::Run &run) {
    if (run.program.ends_with("f32"))
      run.rounding = run.radius() > 1e8 ? NAN : 1e-4;
  };
  run();
  std::vector<int> precisions(results.size());
  std::ranges::transform(results, precisions.begin(), &Bounded::precision);
  EXPECT_THAT(precisions, ElementsAre(1, 1, 1, 2, 2, 1));
  EXPECT_EQ(results[3].uppers[0], 3.001);

  request.region.eps = rows(Numbers(50, 1e-3), 1);
  run();
  EXPECT_EQ(std::ranges::count(programsRun(), "crown.f32"), 2) << "one query and its centre";
}

TEST_F(Bounds, WithoutFloat32ProgramsAutoUsesFloat64) {
  for (approx_program &program : mock.programs)
    program.name = std::string_view(program.name).ends_with("f32") ? "other" : program.name;
  request.effort.precision = APPROX_PRECISION_AUTO;
  EXPECT_EQ(run().precision, APPROX_PRECISION_F64);
  request.effort.precision = APPROX_PRECISION_F32;
  EXPECT_THAT(refusal(), HasSubstr("float32's range"));
}

TEST_F(Bounds, AFullWorkspaceDoublesThePartsForGood) {
  request.region.eps = rows({1, 1}, 1);
  mock.hook = [](mock::Run &run) {
    run.progress = run.option("parts") < 4 ? APPROX_WORKSPACE_FULL : APPROX_FINISHED;
  };
  EXPECT_EQ(run().common.ending, APPROX_ENDING_DONE);
  EXPECT_EQ(mock.runs.size(), 4) << "1 part, 2 and 4, then 4 at once";
  EXPECT_EQ(mock.runs.back().option("symbols"), 1);
}

TEST_F(Bounds, CrownDropsItsSymbolsOnlyIfPartsDoNotHelp) {
  options.memory = 64 << 20;
  mock.hook = [](mock::Run &run) {
    run.progress = run.option("symbols") == 1 ? APPROX_WORKSPACE_FULL : APPROX_FINISHED;
  };
  EXPECT_EQ(run().common.ending, APPROX_ENDING_DONE);
  EXPECT_EQ(mock.runs.size(), 8) << "1 to 64 parts, then without symbols";
  EXPECT_EQ(mock.runs.back().option("parts"), 1);
}

TEST_F(Bounds, CrownGrowsItsWorkspaceToKeepItsSymbols) {
  options.memory = 1 << 30;
  mock.hook = [](mock::Run &run) {
    run.progress = run.call->workspace_size < 200 << 20 ? APPROX_WORKSPACE_FULL : APPROX_FINISHED;
  };
  EXPECT_EQ(run().common.ending, APPROX_ENDING_DONE);
  EXPECT_EQ(mock.runs.back().option("symbols"), 1);
}

TEST_F(Bounds, WhatDoesNotFitGivesWayToWhatDoes) {
  options.memory = 64 << 20;
  mock.hook = [](mock::Run &run) {
    if (run.program == "zonotope.f64" && run.option("symbols") == 1)
      run.progress = APPROX_WORKSPACE_FULL;
  };
  request.effort.method = APPROX_METHOD_ZONOTOPE;
  EXPECT_STREQ(run().common.method, "fast-lin");
  request.effort.method = APPROX_METHOD_FORWARD;
  EXPECT_STREQ(run().common.method, "forward");
  EXPECT_EQ(results[0].common.ending, APPROX_ENDING_DONE);

  mock.hook = [](mock::Run &run) {
    run.progress = run.program == "ibp.f64" ? APPROX_FINISHED : APPROX_WORKSPACE_FULL;
  };
  EXPECT_STREQ(run().common.method, "ibp");
  EXPECT_EQ(results[0].common.ending, APPROX_ENDING_MEMORY);
  EXPECT_EQ(results[0].lowers[0], 2.5);
}

TEST_F(Bounds, AnInterruptedQueryGetsIbpAndLaterOnesNothing) {
  request.region.eps = rows({0.5, 0.5}, 1);
  request.target = APPROX_TARGET_PREDICTED;
  mock.hook = [&](mock::Run &run) {
    if (run.program == "crown.f64")
      interrupt(run);
  };
  EXPECT_STREQ(run().common.method, "ibp");
  EXPECT_EQ(results[0].common.ending, APPROX_ENDING_CANCELLED);
  EXPECT_THAT(results[0].lowers, ElementsAre(1, 5));
  EXPECT_STREQ(results.at(1).common.method, "none");
  EXPECT_THAT(results[1].lowers, ElementsAre(-HUGE_VAL, -HUGE_VAL));
  EXPECT_FALSE(results[1].verified);
}

TEST_F(Bounds, TheLastResortIsStoppedToo) {
  request.target = APPROX_TARGET_OBJECTIVE;
  request.objective = rows(Numbers(3000, 1), 3);
  mock.hook = [&](mock::Run &run) { interrupt(run); };
  EXPECT_STREQ(run().common.method, "none");
  EXPECT_EQ(results[0].common.ending, APPROX_ENDING_CANCELLED);
  EXPECT_THAT(results[0].lowers, Each(-HUGE_VAL));
  EXPECT_THAT(programsRun(), ElementsAre("crown.f64", "ibp-objective.f64")) << "of 63 runs each";
}

TEST_F(Bounds, AProgramOnTheCallingThreadCanBeStopped) {
  for (approx_program &program : mock.programs)
    program.work = 10;
  mock.hook = [&](mock::Run &run) {
    if (run.program != "crown.f64")
      return;
    cancel = 1;
    ASSERT_NE(run.call->attend, nullptr);
    run.call->attend(run.call->attend_context);
    run.progress = *run.call->stop != 0 ? APPROX_STOPPED : APPROX_FINISHED;
  };
  EXPECT_EQ(run().common.ending, APPROX_ENDING_CANCELLED);
}

TEST_F(Bounds, SharpeningAPointCanBeInterrupted) {
  for (approx_program &program : mock.programs)
    program.work = 10'000'000;
  request.effort.method = APPROX_METHOD_IBP;
  request.region.eps = rows({0}, 1);
  mock.hook = [&](mock::Run &run) {
    run.rounding = 1;
    if (run.program == "zonotope.f64")
      interrupt(run);
  };
  EXPECT_EQ(run().common.ending, APPROX_ENDING_CANCELLED);
  EXPECT_THAT(results[0].lowers, ElementsAre(2, 0, -4));
}

TEST_F(Bounds, UnderATimeoutAutoFallsBackOnCrownIbp) {
  options.timeout = 1000;
  bool crownFinishes = true;
  mock.hook = [&](mock::Run &run) {
    const bool isCrown = run.option("hidden_parts") > 0;
    run.looseness = isCrown ? 1 : run.program == "crown.f64" ? 2 : 4;
    if (isCrown && !crownFinishes)
      interrupt(run);
  };
  EXPECT_EQ(run().lowers[0], 2.5);
  EXPECT_STREQ(results[0].common.method, "crown");
  crownFinishes = false;
  EXPECT_EQ(run().lowers[0], 2);
  EXPECT_STREQ(results[0].common.method, "crown-ibp");
}

TEST_F(Bounds, InterruptedAlphaCrownKeepsItsBestSoFar) {
  request.effort.method = APPROX_METHOD_ALPHA_CROWN;
  options.timeout = 1000;
  mock.hook = [&](mock::Run &run) {
    run.looseness = run.program == "crown.f64" ? 4 : 2;
    if (run.option("steps") == 20)
      interrupt(run);
  };
  EXPECT_EQ(run().lowers[0], 2);
  EXPECT_STREQ(results[0].common.method, "alpha-crown");
  EXPECT_EQ(results[0].common.ending, APPROX_ENDING_CANCELLED);
}

TEST_F(Bounds, EmptyRegionsAreRefused) {
  const double clip[] = {0, 1};
  request.region.clip = clip;
  EXPECT_THAT(refusal(), HasSubstr("clip: leaves nothing of query 0"));
  request.region.center = rows({1.1, -0.1}, 2);
  request.region.eps = rows({0.1}, 1);
  EXPECT_EQ(run().lowers[0], 1) << "it touches the clip";
  request.region.norm = APPROX_NORM_2;
  EXPECT_THAT(refusal(), HasSubstr("its ball lies outside"));
  request.region.eps = rows({-1}, 1);
  EXPECT_THAT(refusal(), HasSubstr("eps: element 0 of query 0 is -1"));
  request.region = {{}, {}, rows({0, 2}, 2), rows({1, 1}, 2), APPROX_NORM_INF, nullptr, {}, {}};
  EXPECT_THAT(refusal(), HasSubstr("lower: element 1 of query 0 is 2"));
}

TEST_F(Bounds, ALargeArrayIsCheckedAsItIsUsed) {
  Numbers centers(1 << 20);
  centers[7] = NAN;
  request.region.center = rows(centers, 2);
  request.effort.method = APPROX_METHOD_IBP;
  EXPECT_THAT(refusal(), HasSubstr("center: element 1 of query 3 is NaN"));
  EXPECT_LE(results.size(), 3);
}

TEST(ShortDecimal, WidensALittleAndReadsBack) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> fraction(-1, 1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const double round = std::pow(trial % 4 == 0 ? 10 : 2, trial % 41 - 15);
    const double value = round * (trial % 2 == 0 ? 1 + 1e-8 * fraction(random) : fraction(random));
    const double down = runtime::shortenedDown(value);
    const double up = runtime::shortenedUp(value);
    ASSERT_TRUE(down <= value && value <= up && up - down <= 3e-7 * std::abs(value)) << value;
    for (const double number : {down, value, up, -round}) {
      std::string text;
      runtime::appendDecimal(text, number);
      ASSERT_EQ(std::stod(text), number) << text;
    }
  }
  std::string text;
  for (const double number : {-0.00125, 0.0, 12.0, runtime::shortenedUp(M_PI)})
    runtime::appendDecimal(text += ' ', number);
  EXPECT_EQ(text, " -0.00125 0 12 3.1415927");
}

struct Found : approx_radius_result {
  explicit Found(const approx_radius_result &given)
      : approx_radius_result(given), point(witness, witness + (witness ? 2 : 0)),
        method(common.method) {}
  Numbers point;
  std::string method;
};

class Radius : public Regions {
protected:
  Radius() { request.center = rows({3, 1}, 2); }

  const Found &run() {
    EXPECT_EQ(call(approx_radius, request, results), APPROX_OK) << error.message;
    return results.at(0);
  }

  void expectRadius(double truth) {
    const Found &found = run();
    EXPECT_TRUE(found.verified);
    EXPECT_THAT(found.lower, DoubleNear(truth * 0.999, truth * 0.001));
    EXPECT_THAT(found.upper, DoubleNear(truth * 1.005, truth * 0.005));
  }

  approx_radius_request request{};
  std::vector<Found> results;
};

TEST_F(Radius, BothEndsMeetInEachNorm) {
  expectRadius(1);
  const Numbers &point = results[0].point;
  EXPECT_LT(point.at(0), point.at(1));
  for (const double value : point)
    EXPECT_EQ(value, static_cast<float>(value));
  EXPECT_GE(results[0].upper, std::max(3 - point[0], point[1] - 1));
  request.norm = APPROX_NORM_2;
  expectRadius(std::sqrt(2));
  request.norm = APPROX_NORM_1;
  expectRadius(2);
}

TEST_F(Radius, AWitnessLosesByMoreThanAnotherEngineRounds) {
  // The rival, b, ties at (2, 2).
  const auto lead = [&] { return run().point.at(1) - results[0].point.at(0); };
  request.center = rows({2.001, 1.999}, 2);
  EXPECT_THAT(lead(), DoubleNear(8.5e-5, 0.5e-5));
  request.center = rows({2, 2.000001}, 2);
  request.labels = rows({0}, 1);
  EXPECT_GE(lead(), 8e-5) << "a narrow loss at the centre is not enough";

  mock.module.description = R"({"models": [], "outputs": [], "layers": 1, "neurons": 3,
      "weights": 6, "inputs": [{"name": "x", "shape": [2], "type": "float16"}]})";
  request.center = rows({3, 1}, 2);
  EXPECT_THAT(lead(), DoubleNear(0x1p-7 + 0.002, 0.002));
  for (const double value : results[0].point)
    EXPECT_EQ(std::fmod(value, value < 2 ? 0x1p-10 : 0x1p-9), 0);
}

TEST_F(Radius, ANarrowLossCountsIfTheClipAllowsNoOther) {
  const double clip[] = {2, 2.00002};
  request.center = rows({2.00002, 2}, 2);
  request.clip = clip;
  EXPECT_THAT(run().point.at(1) - results[0].point.at(0), DoubleNear(1.9e-5, 0.1e-5));
}

TEST_F(Radius, TargetsPickTheRival) {
  request.rival = APPROX_RIVAL_RUNNER_UP;
  expectRadius(1);
  request.rival = APPROX_RIVAL_LEAST_LIKELY;
  expectRadius(3);
  EXPECT_EQ(results[0].rival, 2);
  request.rival = APPROX_RIVAL_GIVEN;
  request.choice = 2;
  expectRadius(3);
  request.choice = 0;
  EXPECT_FALSE(run().verified) << "the predicted label cannot beat itself";
  request.choice = 3;
  EXPECT_EQ(call(approx_radius, request, results), APPROX_BAD_INPUT);
  request.rival = APPROX_RIVAL_RANDOM;
  EXPECT_THAT(run().rival, testing::AnyOf(1, 2));
}

TEST_F(Radius, TheClipHoldsTheWitnessAndEndsTheSearch) {
  double clip[] = {2.1, 3};
  request.center = rows({3, 2.1}, 2);
  request.clip = clip;
  request.rival = APPROX_RIVAL_RUNNER_UP;
  expectRadius(0.45);
  EXPECT_THAT(results[0].point, Each(testing::AllOf(testing::Ge(2.1), testing::Le(3))));
  request.rival = APPROX_RIVAL_LEAST_LIKELY;
  EXPECT_DOUBLE_EQ(run().lower, 0.9) << "it covers the whole clip";
  EXPECT_EQ(results[0].upper, HUGE_VAL);
}

TEST_F(Radius, AWrongLabelHasNoRadius) {
  request.labels = rows({1}, 1);
  EXPECT_FALSE(run().verified);
  EXPECT_EQ(std::pair(results[0].lower, results[0].upper), std::pair(0.0, 0.0));
}

TEST_F(Radius, WithoutAnEnclosureThereIsNoProofAndNoCounterexample) {
  mock.hook = [](mock::Run &run) { run.rounding = NAN; };
  EXPECT_FALSE(run().verified);
  EXPECT_EQ(results[0].upper, HUGE_VAL);
  EXPECT_TRUE(results[0].point.empty());
}

TEST_F(Radius, InterpolationBeatsBisectionAndDropsProvedRivals) {
  request.effort.method = APPROX_METHOD_CROWN;
  // The margin's bound is 2 - 2 r (1 + 400 r^2), whose root is 0.1296.
  mock.hook = [](mock::Run &run) { run.looseness = 1 + 400 * run.radius() * run.radius(); };
  EXPECT_THAT(run().lower, DoubleNear(0.12951, 0.00008));
  EXPECT_LE(results[0].runs, 7);
  EXPECT_EQ(mock.runs.back().option("forms"), 1);
}

TEST_F(Radius, AJumpInTheBoundIsStillFound) {
  request.effort.method = APPROX_METHOD_CROWN;
  mock.hook = [](mock::Run &run) { run.rounding = run.radius() > 1e-7 ? 1e3 : 0; };
  EXPECT_THAT(run().lower, DoubleNear(0.9995e-7, 0.0005e-7));
}

TEST_F(Radius, AlphaCrownStartsWhereCrownEnded) {
  request.effort.method = APPROX_METHOD_ALPHA_CROWN;
  mock.hook = [](mock::Run &run) { run.looseness = run.program.starts_with("crown") ? 4 : 2; };
  EXPECT_THAT(run().lower, DoubleNear(0.4997, 0.0003));
  EXPECT_EQ(results[0].method, "alpha-crown");
  for (const mock::Run &run : mock.runs)
    EXPECT_TRUE(!run.program.starts_with("alpha") || run.radius() > 0.249);
}

TEST_F(Radius, Float64TakesOverWhereFloat32BlursTheMargin) {
  mock.hook = [](mock::Run &run) { run.rounding = run.program.ends_with("f32") ? 0.1 : 0; };
  expectRadius(1);
  EXPECT_EQ(results[0].precision, APPROX_PRECISION_F64);
}

TEST_F(Radius, AnInterruptionKeepsWhatWasProved) {
  request.center = rows({3, 1, 3, 1}, 2);
  mock.hook = [&](mock::Run &run) {
    run.looseness = run.program.starts_with("ibp") ? 10 : 1;
    if (run.program.starts_with("crown") && run.radius() > 0.9)
      interrupt(run);
  };
  EXPECT_THAT(run().lower, testing::AllOf(testing::Gt(0), testing::Le(0.9)));
  EXPECT_EQ(results[0].common.ending, APPROX_ENDING_CANCELLED);
  EXPECT_FALSE(results.at(1).verified);
  EXPECT_EQ(results[1].common.ending, APPROX_ENDING_CANCELLED);
}

} // namespace
} // namespace approx
