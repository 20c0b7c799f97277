// The C API and the segment driver, on the mock module: y = (a, b, -a).
#include "MockModule.h"
#include "approx/approx.h"

#include <atomic>
#include <cfenv>
#include <cmath>
#include <gmock/gmock.h>
#include <latch>
#include <thread>

extern "C" approx_status lastOutputFromC(const approx_module *module, double *output);

namespace approx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Result : approx_segment_result {
  explicit Result(const approx_segment_result &given)
      : approx_segment_result(given), lowers(lower, lower + events), uppers(upper, upper + events),
        violations(all.violations, all.violations + all.violation_count) {}
  std::vector<double> lowers;
  std::vector<double> uppers;
  std::vector<approx_span> violations;
};

int collect(void *results, const approx_segment_result *result) {
  static_cast<std::vector<Result> *>(results)->emplace_back(*result);
  return 0;
}

approx_array rowsOf(const std::vector<double> &values, int64_t columns) {
  return {values.data(), APPROX_FLOAT64, std::ssize(values) / columns, columns, 0};
}

class Api : public testing::Test {
protected:
  void SetUp() override { ASSERT_EQ(approx_create(&mock.module, &verifier, &error), APPROX_OK); }
  void TearDown() override { approx_destroy(verifier); }

  approx_segment_request request() const {
    approx_segment_request made{};
    made.from = rowsOf(from, 2);
    made.to = rowsOf(to, 2);
    made.event = event;
    made.threshold = rowsOf(threshold, 1);
    made.labels = rowsOf(labels, 1);
    made.attributes = rowsOf(attributes, 3);
    made.width = width;
    return made;
  }

  approx_status call(const approx_segment_request &asked) {
    results.clear();
    return approx_segment(verifier, &asked, &options, collect, &results, &error);
  }

  const Result &run() {
    EXPECT_EQ(call(request()), APPROX_OK) << error.message;
    return results.at(0);
  }

  void expectTight(const Result &result, const std::vector<double> &truth) const {
    ASSERT_EQ(result.events, std::ssize(truth));
    for (size_t i = 0; i < truth.size(); ++i) {
      EXPECT_LE(result.lowers[i], truth[i]) << "event " << i;
      EXPECT_GE(result.uppers[i], truth[i]) << "event " << i;
      EXPECT_LE(result.uppers[i] - result.lowers[i], width) << "event " << i;
    }
    EXPECT_EQ(result.common.ending, APPROX_ENDING_DONE);
  }

  void repeatQuery(int count) {
    for (int i = 1; i < count; ++i)
      from.insert(from.end(), {-1, 2});
  }

  mock::Module mock;
  mock::Behaviour &behaviour = mock.behaviour;
  approx_verifier *verifier = nullptr;
  approx_error error{};
  approx_options options{0, 2, 0, 0, 0, nullptr, nullptr, nullptr, 0, 0, nullptr};
  std::vector<double> from{-1, 2};
  std::vector<double> to{3, 0};
  std::vector<double> threshold{0.5};
  std::vector<double> labels;
  std::vector<double> attributes;
  int32_t event = APPROX_EVENT_ABOVE;
  double width = 1e-6;
  const std::vector<double> above{0.625, 0.75, 0.125}; ///< The truth for those defaults.
  std::vector<Result> results;
};

TEST_F(Api, WorksFromC) {
  double output = 0;
  EXPECT_EQ(lastOutputFromC(&mock.module, &output), APPROX_OK);
  EXPECT_EQ(output, -1.5);
}

TEST_F(Api, UnusableModulesAreErrors) {
  double output = 0;
  EXPECT_EQ(lastOutputFromC(nullptr, &output), APPROX_BAD_INPUT);
  approx_module module = mock.module;
  module.version = 1;
  EXPECT_EQ(lastOutputFromC(&module, &output), APPROX_BAD_INPUT);
  module = mock.module;
  module.instruction_set = "vax";
  EXPECT_EQ(lastOutputFromC(&module, &output), APPROX_MACHINE_FAILURE);
  mock.module.program_count = 1;
  EXPECT_EQ(call(request()), APPROX_BAD_INPUT);
  EXPECT_THAT(error.message, HasSubstr("without the analysis \"segment\""));
}

TEST_F(Api, BadRequestsAreErrors) {
  using Request = approx_segment_request;
  const Request good = request();
  EXPECT_EQ(approx_create(&mock.module, nullptr, nullptr), APPROX_BAD_INPUT);
  EXPECT_EQ(approx_segment(nullptr, &good, nullptr, collect, nullptr, nullptr), APPROX_BAD_INPUT);
  EXPECT_EQ(approx_segment(verifier, nullptr, nullptr, collect, nullptr, &error), APPROX_BAD_INPUT);
  EXPECT_EQ(approx_segment(verifier, &good, nullptr, nullptr, nullptr, &error), APPROX_BAD_INPUT);
  static constexpr double kOdd[] = {3, NAN};
  const std::vector<void (*)(Request &)> faults{
      [](Request &r) { r.from.data = nullptr; },
      [](Request &r) { r.from.columns = 1; },
      [](Request &r) { r.from.rows = -1; },
      [](Request &r) { r.to.type = 9; },
      [](Request &r) { r.to.data = kOdd; },
      [](Request &r) { r.width = NAN; },
      [](Request &r) { r.event = 9; },
      [](Request &r) { r.event = APPROX_EVENT_ATTRIBUTES; },
      [](Request &r) {
        r.event = APPROX_EVENT_LABEL;
        r.labels = {kOdd, APPROX_FLOAT64, 1, 1, 0};
      }};
  for (const auto fault : faults) {
    Request bad = good;
    fault(bad);
    EXPECT_EQ(call(bad), APPROX_BAD_INPUT) << error.message;
    EXPECT_TRUE(results.empty());
  }
}

TEST_F(Api, CheapQueryRunsOnce) {
  expectTight(run(), above);
  EXPECT_EQ(results[0].runs, 1);
}

TEST_F(Api, FullyProvedEventsAreExactEvenInParts) {
  behaviour.bytesPerLength = 3e6;
  options.memory = 4 << 20;
  threshold = {-9};
  EXPECT_THAT(run().lowers, ElementsAre(1, 1, 1));
  EXPECT_GT(results[0].runs, 2);
  EXPECT_EQ(results[0].all.holds, APPROX_HOLDS);
  EXPECT_EQ(results[0].mean_lower, 1);
  threshold = {9};
  EXPECT_THAT(run().uppers, ElementsAre(0, 0, 0));
  EXPECT_EQ(results[0].all.holds, APPROX_FAILS);
}

TEST_F(Api, AbsentAttributesTurnEventsAround) {
  event = APPROX_EVENT_ATTRIBUTES;
  attributes = {1, 0, 0};
  expectTight(run(), {0.625, 0.25, 0.875});
  EXPECT_NEAR(results[0].mean_lower, 1.75 / 3, 1e-9);
}

TEST_F(Api, LabelMustBeatEveryOtherOutput) {
  event = APPROX_EVENT_LABEL;
  from = {-4, 1};
  to = {4, 1};
  labels = {1};
  expectTight(run(), {0.25});
  ASSERT_EQ(results[0].violations.size(), 2U);
  EXPECT_LT(results[0].violations[0].end, 0.375);
  EXPECT_GT(results[0].violations[1].begin, 0.625);

  event = APPROX_EVENT_PREDICTED;
  expectTight(run(), {0.375});
  EXPECT_EQ(results[0].label, 2);
}

TEST_F(Api, TiedLabelIsNotProved) {
  event = APPROX_EVENT_PREDICTED;
  from = {1, 1};
  to = {2, 2};
  EXPECT_THAT(run().lowers, ElementsAre(0));
  EXPECT_EQ(results[0].all.holds, APPROX_UNKNOWN);
}

TEST_F(Api, OnlyUndecidedStretchesRunAgain) {
  behaviour.radiusPerLength = 1e-4;
  expectTight(run(), above);
  EXPECT_EQ(results[0].runs, 4);
  width = 1e-3;
  EXPECT_EQ(run().runs, 1);
}

TEST_F(Api, EventsThatCrossTogetherShareARun) {
  behaviour.radiusPerLength = 1e-4;
  from = {-1, -1};
  to = {3, 3};
  threshold = {0};
  expectTight(run(), {0.75, 0.75, 0.25});
  EXPECT_EQ(results[0].runs, 2);
}

TEST_F(Api, StretchThatDecidesNothingIsBisected) {
  behaviour.radiusPerLength = 100;
  from = {0, 1};
  to = {1, 1};
  threshold = {-1.5};
  expectTight(run(), {1, 1, 1});
  EXPECT_EQ(results[0].all.holds, APPROX_HOLDS);
}

TEST_F(Api, SliverIsRunUntilTheEventHolds) {
  behaviour.radiusPerLength = 1e-7;
  threshold = {-3 - 1e-8};
  EXPECT_EQ(run().all.holds, APPROX_HOLDS);
  EXPECT_EQ(results[0].runs, 2);
}

TEST_F(Api, OutputOnTheThresholdStallsQuickly) {
  behaviour.radiusPerLength = 1e-4;
  from[1] = to[1] = 0.5;
  const Result &result = run();
  EXPECT_EQ(result.common.ending, APPROX_ENDING_STALLED);
  EXPECT_EQ(result.uppers[1] - result.lowers[1], 1);
  EXPECT_LE(result.uppers[0] - result.lowers[0], width);
  EXPECT_LE(result.runs, 8);
}

TEST_F(Api, WidthBelowTheRoundingErrorStalls) {
  width = 0;
  EXPECT_EQ(run().common.ending, APPROX_ENDING_STALLED);
  EXPECT_LE(results[0].runs, 30);
}

TEST_F(Api, HopelessBisectionEnds) {
  behaviour.radiusPerLength = 1e12;
  EXPECT_EQ(run().common.ending, APPROX_ENDING_STALLED);
}

TEST_F(Api, LaterQueriesBeginInEnoughParts) {
  behaviour.bytesPerLength = 8e6;
  options.memory = 4 << 20;
  options.threads = 1;
  mock.programs[1].work = 10'000'000; // So costly that a batch is one query.
  repeatQuery(3);
  std::atomic<int> overflows = 0;
  behaviour.beforeRun = [&](const approx_call &call, double begin, double end) {
    EXPECT_LT(call.workspace_size, options.memory);
    overflows += 8e6 * (end - begin) > static_cast<double>(call.workspace_size);
    return true;
  };
  run();
  expectTight(results.at(2), above);
  EXPECT_EQ(overflows, 1);
}

TEST_F(Api, WorkspaceGrowsUnlessMemoryIsLimited) {
  options.threads = 1;
  int64_t largest = 0;
  behaviour.beforeRun = [&](const approx_call &call, double, double) {
    // The first workspace is too small for any stretch at all.
    largest = std::max(largest, call.workspace_size);
    behaviour.fixedBytes = largest > 128 << 20 ? 0 : int64_t{200} << 20;
    return true;
  };
  expectTight(run(), above);

  largest = 0;
  options.memory = 8 << 20;
  EXPECT_EQ(run().common.ending, APPROX_ENDING_MEMORY);
  EXPECT_THAT(results[0].lowers, ElementsAre(0, 0, 0));
  EXPECT_THAT(results[0].uppers, ElementsAre(1, 1, 1));
}

TEST_F(Api, LimitThatNothingFitsNamesTheNeed) {
  mock.module.constants_size = mock.programs[1].constants_read = 18 << 20;
  options.memory = 16 << 20;
  EXPECT_EQ(call(request()), APPROX_MACHINE_FAILURE);
  EXPECT_THAT(error.message, HasSubstr("needs at least 22M"));
  options.memory = 22 << 20;
  EXPECT_EQ(call(request()), APPROX_OK);
}

TEST_F(Api, LongListOfTogglesIsReadWhole) {
  behaviour.idleToggles = 5000;
  expectTight(run(), above);
}

TEST_F(Api, BrokenModuleProvesNothing) {
  behaviour.afterRun = [](approx_event *events, approx_outcome &) { events[0].at = NAN; };
  EXPECT_EQ(call(request()), APPROX_INTERNAL_ERROR);
  behaviour.afterRun = [](approx_event *, approx_outcome &outcome) { outcome.progress = 7; };
  EXPECT_EQ(call(request()), APPROX_INTERNAL_ERROR);
  EXPECT_TRUE(results.empty());
}

TEST_F(Api, OneCostlyQueryKeepsBothThreadsBusy) {
  mock.programs[1].work = 10'000'000;
  std::latch bothRunning(2);
  std::atomic<int> arrivals = 0;
  behaviour.beforeRun = [&](const approx_call &, double, double) {
    if (arrivals++ < 2)
      bothRunning.arrive_and_wait();
    return true;
  };
  expectTight(run(), above);
}

TEST_F(Api, ManyResultsComeInOrderOnTheCallingThread) {
  options.threads = 5;
  repeatQuery(20000);
  static thread_local int64_t next;
  next = 0;
  const auto inOrder = [](void *, const approx_segment_result *result) -> int {
    return result->common.query != next++;
  };
  const approx_segment_request asked = request();
  EXPECT_EQ(approx_segment(verifier, &asked, &options, inOrder, nullptr, &error), APPROX_OK);
  EXPECT_EQ(next, 20000);
  const auto refuse = [](void *, const approx_segment_result *) { return 1; };
  EXPECT_EQ(approx_segment(verifier, &asked, &options, refuse, nullptr, &error), APPROX_ABORTED);
}

TEST_F(Api, CancellingKeepsWhatWasProved) {
  behaviour.radiusPerLength = 1e-3;
  static volatile int32_t cancel;
  cancel = 0;
  options.cancel = &cancel;
  behaviour.beforeRun = [](const approx_call &call, double begin, double end) {
    if (end - begin == 1)
      return true;
    __atomic_store_n(&cancel, 1, __ATOMIC_RELAXED);
    return mock::waitForStop(call);
  };
  EXPECT_EQ(run().common.ending, APPROX_ENDING_CANCELLED);
  EXPECT_NEAR(results[0].lowers[0], 0.62475, 1e-9);
  EXPECT_NEAR(results[0].uppers[0], 0.62525, 1e-9);
}

TEST_F(Api, TimeoutAnswersEveryQuery) {
  event = APPROX_EVENT_PREDICTED;
  repeatQuery(500);
  options.timeout = 0.01;
  behaviour.beforeRun = [](const approx_call &call, double, double) {
    return mock::waitForStop(call);
  };
  run();
  ASSERT_EQ(results.size(), 500U);
  for (const Result &result : results) {
    EXPECT_EQ(result.common.ending, APPROX_ENDING_TIMEOUT);
    EXPECT_EQ(result.uppers[0] - result.lowers[0], 1);
  }
}

TEST_F(Api, ProgramsRoundToNearestWhateverTheCallerDoes) {
  behaviour.beforeRun = [](const approx_call &, double, double) {
    return std::fegetround() == FE_TONEAREST;
  };
  std::fesetround(FE_UPWARD);
  const approx_status status = call(request());
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(status, APPROX_OK);
}

TEST_F(Api, ThreadsShareAVerifier) {
  behaviour.radiusPerLength = 1e-4;
  repeatQuery(200);
  const approx_segment_request asked = request();
  std::vector<std::jthread> callers(4);
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      std::vector<Result> mine;
      ASSERT_EQ(approx_segment(verifier, &asked, &options, collect, &mine, nullptr), APPROX_OK);
      expectTight(mine.at(199), above);
    });
}

} // namespace
} // namespace approx
