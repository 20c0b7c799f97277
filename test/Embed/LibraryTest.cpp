// Two static libraries from --emit=library, in one program.
#include "controller.h"
#include "first_layer.h"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

using testing::HasSubstr;

namespace {

/// Calls for memory or threads that the libraries have made.
std::atomic<int> requests = 0;

} // namespace

// The linker sends each call here. None has more than six arguments, or any but integers.
// NOLINTBEGIN(bugprone-reserved-identifier)
#define COUNT_CALLS_OF(name)                                                                       \
  extern "C" long __real_##name(long, long, long, long, long, long);                               \
  extern "C" long __wrap_##name(long a, long b, long c, long d, long e, long f) {                  \
    ++requests;                                                                                    \
    return __real_##name(a, b, c, d, e, f);                                                        \
  }
COUNT_CALLS_OF(malloc)
COUNT_CALLS_OF(calloc)
COUNT_CALLS_OF(realloc)
COUNT_CALLS_OF(aligned_alloc)
COUNT_CALLS_OF(mmap)
COUNT_CALLS_OF(pthread_create)
// NOLINTEND(bugprone-reserved-identifier)

namespace {

class Library : public testing::Test {
protected:
  /// The least margin of the predicted action.
  double margin(double gap, double eps, approx_method method, const approx_options &options = {}) {
    const double center[] = {gap, 0.5, 0};
    approx_bounds_request request{};
    request.region.center = approx::row(center);
    request.region.eps = approx::rows(&eps, 1, 1);
    request.target = APPROX_TARGET_PREDICTED;
    request.effort.method = method;
    double least = 0;
    const auto keep = [&](const auto &result) {
      least = std::min(result.lower[0], result.lower[1]);
    };
    controller.bounds(request, keep, options);
    return least;
  }

  const approx::Verifier controller{controller_module};
  const double state[3] = {0.2, 0.5, 0};
};

TEST_F(Library, TwoModelsKeepTheirOwnCode) {
  static_assert(CONTROLLER_OUTPUTS == 3 && FIRST_LAYER_OUTPUTS == 16);
  std::vector<double> scores;
  std::vector<double> neurons;
  controller.eval(approx::row(state),
                  [&](const auto &result) { scores.assign(result.output, result.output + 3); });
  approx::Verifier(first_layer_module).eval(approx::row(state), [&](const auto &result) {
    neurons.assign(result.output, result.output + 16);
  });
  EXPECT_GT(scores[0], 0) << "at 20 m, brake";
  EXPECT_LT(scores[2], 0);
  EXPECT_THAT(neurons, testing::AllOf(testing::Each(testing::Ge(0)), testing::Contains(0)));
}

TEST_F(Library, AfterTheFirstOfEachKindQueriesAllocateNothing) {
  approx_options timed{};
  timed.timeout = 100;
  const auto askEachKind = [&](double gap, double eps) {
    controller.eval(approx::row(state), [](const auto &) {});
    for (const approx_method method : {APPROX_METHOD_IBP, APPROX_METHOD_CROWN, APPROX_METHOD_AUTO})
      margin(gap, eps, method, timed);
  };
  const int atFirst = requests;
  askEachKind(0.2, 0.01);
  const int afterSetUp = requests;
  EXPECT_GT(afterSetUp, atFirst) << "the count works";
  // The small boxes take another way: they are run again in float64.
  for (const double eps : {0.0, 1e-9, 0.01, 1.0, 1e38})
    for (int metres = 0; metres < 100; metres += 7)
      askEachKind(metres / 100.0, eps);
  EXPECT_EQ(requests, afterSetUp);
}

TEST_F(Library, ThreadsGetTheAnswersOfOne) {
  const double expected = margin(0.2, 0.01, APPROX_METHOD_CROWN);
  EXPECT_GT(expected, 0);
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int i = 0; i < 200; ++i)
        EXPECT_EQ(margin(0.2, 0.01, APPROX_METHOD_CROWN), expected);
    });
}

TEST_F(Library, FailuresAndAHandlersExceptionsReachTheCaller) {
  EXPECT_THAT([&] { controller.eval(approx::rows(state, 1, 2), [](const auto &) {}); },
              testing::ThrowsMessage<approx::Failure>(HasSubstr("must have [1, 3]")));
  EXPECT_THROW(
      controller.eval(approx::row(state), [](const auto &) { throw std::range_error(""); }),
      std::range_error);
  // Without the wrapper, the library's own C++ runtime has to catch it.
  const approx_array point = approx::row(state);
  const auto thrower = [](void *, const approx_eval_result *) -> int { throw 1; };
  EXPECT_EQ(approx_eval(controller.get(), &point, nullptr, thrower, nullptr, nullptr),
            APPROX_INTERNAL_ERROR);
}

} // namespace
