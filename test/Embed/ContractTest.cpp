// What every analysis of the C API promises, on a compiled model. tools/check-embedding runs this
// under the sanitizers too.
#include "controller.h"

#include <gmock/gmock.h>

#include <thread>

using testing::ElementsAre;

namespace {

constexpr double kStates[] = {0.2, 0.5, 0, 0.35, 0.5, 0, 0.8, 0.5, 0};
constexpr double kEps = 0.01;
constexpr approx_array kPoints{kStates, APPROX_FLOAT64, 3, 3, 0};
constexpr approx_array kRadius{&kEps, APPROX_FLOAT64, 1, 1, 0};

// Each of these has its function, a good request about `points`, and one number of a result.
struct Eval {
  static constexpr auto kFunction = approx_eval;
  static approx_array about(approx_array points) { return points; }
  static double answer(const approx_eval_result &result) { return result.output[0]; }
};

struct Segment {
  static constexpr auto kFunction = approx_segment;
  static approx_segment_request about(approx_array points) {
    approx_segment_request request{};
    request.from = points;
    request.to = approx::rows(kStates + 6, 1, 3);
    request.event = APPROX_EVENT_PREDICTED;
    request.width = 1e-6;
    return request;
  }
  static double answer(const approx_segment_result &result) { return result.lower[0]; }
};

template <typename Request, auto function>
struct OverRegions {
  static constexpr auto kFunction = function;
  static Request about(approx_array points) {
    Request request{};
    request.region.center = points;
    request.region.eps = kRadius;
    return request;
  }
  static double answer(const approx_lipschitz_result &result) { return result.upper; }
  static double answer(const auto &result) { return result.upper[0]; }
};

struct Radius {
  static constexpr auto kFunction = approx_radius;
  static approx_radius_request about(approx_array points) {
    approx_radius_request request{};
    request.center = points;
    return request;
  }
  static double answer(const approx_radius_result &result) { return result.lower; }
};

template <typename Analysis>
class Contract : public testing::Test {
protected:
  approx_status statusOf(approx_array points) {
    const auto request = Analysis::about(points);
    return Analysis::kFunction(verifier.get(), &request, nullptr, kStop, nullptr, nullptr);
  }

  std::vector<double> answers(const approx_options &options) {
    std::vector<double> found;
    const auto keep = [&](const auto &result) { found.push_back(Analysis::answer(result)); };
    verifier.analyse(Analysis::kFunction, Analysis::about(kPoints), keep, options);
    return found;
  }

  static constexpr auto kStop = [](void *, const auto *) { return 1; };
  const approx::Verifier verifier{controller_module};
};

using Analyses = testing::Types<Eval, Segment, OverRegions<approx_bounds_request, approx_bounds>,
                                OverRegions<approx_jacobian_request, approx_jacobian>,
                                OverRegions<approx_lipschitz_request, approx_lipschitz>, Radius>;
TYPED_TEST_SUITE(Contract, Analyses);

TYPED_TEST(Contract, NullPointersAndWrongSizesAreErrors) {
  const auto request = TypeParam::about(kPoints);
  const auto call = TypeParam::kFunction;
  approx_verifier *handle = this->verifier.get();
  EXPECT_EQ(call(handle, &request, nullptr, this->kStop, nullptr, nullptr), APPROX_ABORTED);
  EXPECT_EQ(call(nullptr, &request, nullptr, this->kStop, nullptr, nullptr), APPROX_BAD_INPUT);
  EXPECT_EQ(call(handle, nullptr, nullptr, this->kStop, nullptr, nullptr), APPROX_BAD_INPUT);
  EXPECT_EQ(call(handle, &request, nullptr, nullptr, nullptr, nullptr), APPROX_BAD_INPUT);
  const approx_array wrong[] = {{},
                                {nullptr, APPROX_FLOAT64, 3, 3, 0},
                                {kStates, 7, 3, 3, 0},
                                {kStates, APPROX_FLOAT64, -1, 3, 0},
                                {kStates, APPROX_FLOAT64, 3, 2, 0},
                                {kStates, APPROX_FLOAT64, 1, INT64_MAX, 0},
                                {kStates, APPROX_FLOAT64, 3, 3, -3}};
  for (const approx_array &points : wrong)
    EXPECT_EQ(this->statusOf(points), APPROX_BAD_INPUT) << &points - wrong;
}

TYPED_TEST(Contract, ThreadsAndShardsGetTheAnswersOfOneCall) {
  const std::vector<double> whole = this->answers({});
  ASSERT_EQ(whole.size(), 3);
  std::vector<std::jthread> threads(3);
  for (int32_t shard = 0; shard < 3; ++shard)
    threads[shard] = std::jthread([&, shard] {
      approx_options options{};
      options.threads = 2;
      options.shard = shard;
      options.shards = 3;
      EXPECT_THAT(this->answers(options), ElementsAre(testing::DoubleNear(whole[shard], 1e-3)));
    });
}

TEST(VerifyContract, ThreadsDecidePropertiesAndBadOnesAreErrors) {
  const approx::Verifier verifier(controller_module);
  const auto decide = [&](const char *text) {
    approx_verify_request request{};
    request.text = text;
    int32_t verdict = APPROX_VERDICT_UNKNOWN;
    verifier.verify(request, [&](const auto &result) { verdict = result.verdict; });
    return verdict;
  };
  EXPECT_THROW(decide(nullptr), approx::Failure);
  EXPECT_THROW(decide("(assert"), approx::Failure);

  // At 20 m/s, holding the speed outscores braking at some gap of under 40 m, but not under 20 m.
  const std::string property = R"(
    (declare-const X_0 Real) (declare-const X_1 Real) (declare-const X_2 Real)
    (declare-const Y_0 Real) (declare-const Y_1 Real) (declare-const Y_2 Real)
    (assert (and (>= X_0 0.1) (>= X_1 0.5) (<= X_1 0.5) (>= X_2 0) (<= X_2 0) (>= Y_1 Y_0))))";
  const std::jthread other(
      [&] { EXPECT_EQ(decide((property + "(assert (<= X_0 0.4))").c_str()), APPROX_VERDICT_SAT); });
  EXPECT_EQ(decide((property + "(assert (<= X_0 0.2))").c_str()), APPROX_VERDICT_UNSAT);
}

TEST(AbiContract, AnotherVersionIsAnError) {
  approx_verifier *verifier = nullptr;
  EXPECT_EQ(approx_create_for_abi(APPROX_ABI_VERSION + 1, &controller_module, &verifier, nullptr),
            APPROX_BAD_INPUT);
  approx_module newer = controller_module;
  ++newer.version;
  EXPECT_EQ(approx_create(&newer, &verifier, nullptr), APPROX_BAD_INPUT);
  EXPECT_EQ(verifier, nullptr);
}

} // namespace
