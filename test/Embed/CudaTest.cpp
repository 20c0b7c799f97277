// The entry points of --emit=cuda, as an application with its own NVRTC calls them.
#include "SimulatedCard.h"
#include "controller.cuh"
#include "controller.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

using approx::test::SimulatedCard;
using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;
using testing::Pointwise;

namespace {

template <typename Item>
std::span<Item> onDevice(const std::vector<Item> &items) {
  auto *memory = static_cast<Item *>(SimulatedCard::allocate(items.size() * sizeof(Item)));
  std::ranges::copy(items, memory);
  return {memory, items.size()};
}

/// An argument that all queries share.
template <typename Item>
approx_buffer shared(Item item) {
  return {onDevice<Item>({item}).data(), 0, 0};
}

class CudaEntries : public testing::Test {
protected:
  CudaEntries() {
    static SimulatedCard card(CUDA_SOURCE);
    const auto *constants = static_cast<const char *>(model.constants);
    queue.constants = onDevice<char>({constants, constants + model.constants_size}).data();
    queue.workspace_size = model.workspace_size(2);
    queue.workspace = SimulatedCard::allocate(queue.workspace_size);
    queue.launch = SimulatedCard::launch;
    queue.launch_context = &card;
    request.queries = 2;
    request.center = centers.data();
    request.eps = 0.05;
    request.lower = lower.data();
    request.upper = upper.data();
  }

  void bound() { ASSERT_EQ(model.bounds(&queue, &request, &error), APPROX_OK) << error.message; }

  void expectSameAsOnCpu(approx_bounds_request same, double tolerance) {
    bound();
    same.region.center = approx::rows(centers.data(), 2, 3);
    same.region.eps = approx::rows(&request.eps, 1, 1);
    same.effort = request.effort;
    cpu.bounds(same, [&](const approx_bounds_result &result) {
      const auto expectNear = [&](std::span<double> found, const double *wanted) {
        EXPECT_THAT(found.subspan(result.common.query * result.count, result.count),
                    Pointwise(DoubleNear(tolerance), std::vector(wanted, wanted + result.count)))
            << result.common.method;
      };
      expectNear(lower, result.lower);
      expectNear(upper, result.upper);
    });
  }

  /// Binds the fields that are named, and leaves the others null.
  approx_buffers buffersFor(const char *program, std::map<std::string, approx_buffer> named) const {
    const approx_signature &signature = *model.signature(program);
    approx_buffers buffers{};
    for (int64_t i = 0; i < signature.argument_count; ++i)
      buffers.arguments[i] = named[signature.arguments[i].name];
    for (int64_t i = 0; i < signature.result_count; ++i)
      buffers.results[i] = named[signature.results[i].name];
    return buffers;
  }

  const approx_cuda_model &model = controller_cuda;
  const approx::Verifier cpu{controller_module};
  approx_cuda_queue queue{};
  approx_cuda_bounds_request request{};
  approx_error error{};
  std::span<double> centers = onDevice<double>({0.25, 0.5, 0, 0.5, 0.75, -0.25});
  std::span<double> lower = onDevice(std::vector<double>(6));
  std::span<double> upper = onDevice(std::vector<double>(6));
};

TEST_F(CudaEntries, EvalReadsFloat32) {
  const std::span points = onDevice<float>({centers.begin(), centers.end()});
  ASSERT_EQ(model.eval(&queue, 2, APPROX_FLOAT32, points.data(), lower.data(), &error), APPROX_OK);
  cpu.eval(approx::rows(centers.data(), 2, 3), [&](const approx_eval_result &result) {
    EXPECT_THAT(lower.subspan(3 * result.common.query, 3),
                Pointwise(DoubleNear(1e-12), std::vector(result.output, result.output + 3)));
  });
}

TEST_F(CudaEntries, EveryMethodAgreesWithTheCpu) {
  const std::span objective = onDevice<double>({1, -1, 0, 0, 2, 1, 1, -1, 0, 0, 2, 1});
  for (int method = APPROX_METHOD_IBP; method <= APPROX_METHOD_ALPHA_CROWN; ++method) {
    request.effort = {method, APPROX_PRECISION_F64, method == APPROX_METHOD_ALPHA_CROWN ? 2 : 0};
    request.objective = nullptr;
    request.rows = 0;
    approx_bounds_request same{};
    expectSameAsOnCpu(same, 1e-9);
    request.objective = objective.data();
    request.rows = 2;
    same.target = APPROX_TARGET_OBJECTIVE;
    same.objective = approx::rows(objective.data(), 2, 3);
    expectSameAsOnCpu(same, 1e-9);
  }
}

TEST_F(CudaEntries, QueriesTakeTurnsInASmallWorkspace) {
  request.effort = {APPROX_METHOD_IBP, APPROX_PRECISION_F32, 0};
  queue.workspace_size = 64;
  while (model.bounds(&queue, &request, &error) != APPROX_OK) {
    ASSERT_THAT(error.message, HasSubstr("too small"));
    queue.workspace_size += 64;
  }
  expectSameAsOnCpu({}, 1e-4);
}

TEST_F(CudaEntries, AQueryThatOverflowsItsShareHasNoBounds) {
  request.eps = 10;
  for (queue.workspace_size = 64; model.bounds(&queue, &request, &error) != APPROX_OK;)
    queue.workspace_size += 64;
  EXPECT_THAT(lower, Each(-HUGE_VAL));
  EXPECT_THAT(upper, Each(HUGE_VAL));
}

TEST_F(CudaEntries, BadValuesCostOnlyTheirOwnQueryItsBounds) {
  const std::span radii = onDevice<double>({0.1, 0.1, 0.1, 0.1, -0.1, 0.1});
  request.radius = radii.data();
  bound();
  EXPECT_TRUE(std::isfinite(lower[0] + upper[2]));
  EXPECT_THAT(lower.last(3), Each(-HUGE_VAL));
  radii[4] = 0;
  centers[1] = NAN;
  bound();
  EXPECT_THAT(upper.first(3), Each(HUGE_VAL));
  EXPECT_TRUE(std::isfinite(lower[3] + upper[5]));
}

TEST_F(CudaEntries, FlushingSubnormalsGivesNoBounds) {
  // The simulator cannot flush, so this zeroes the number that the kernel probes with.
  queue.launch = [](void *card, const char *kernel, const uint32_t *grid, uint32_t threads,
                    void **parameters, void *stream) {
    if (std::string_view(kernel).ends_with("read_records"))
      *std::ranges::find(
          std::span(static_cast<float *>(parameters[0]), sizeof(approx_cuda_launch) / 4), 1e-40f) =
          0;
    return SimulatedCard::launch(card, kernel, grid, threads, parameters, stream);
  };
  bound();
  EXPECT_THAT(lower, Each(-HUGE_VAL));
}

TEST_F(CudaEntries, RunTakesAnyProgram) {
  // Output 0 is above 0 at one end of this segment only.
  const std::span record = onDevice<double>({0.1, 0.5, 0, 0.9, 0.5, 0, 0, 0, 0});
  const std::span events = onDevice(std::vector<approx_event>(64));
  const std::span outcome = onDevice(std::vector<approx_outcome>(1));
  approx_call call{};
  call.queries = 1;
  call.buffers = buffersFor("segment", {{"from", {&record[0], 0, 0}},
                                        {"to", {&record[3], 0, 0}},
                                        {"threshold", {&record[6], 0, 0}},
                                        {"begin", shared(0.0)},
                                        {"end", shared(1.0)},
                                        {"pivot", shared<int64_t>(-1)}});
  call.events = events.data();
  call.event_capacity = 64;
  call.outcomes = outcome.data();
  ASSERT_EQ(model.run(&queue, "segment", &call, 0, 0, &error), APPROX_OK) << error.message;
  ASSERT_EQ(outcome[0].progress, APPROX_FINISHED);
  double crossing = 0;
  for (const approx_event &event : events.first(outcome[0].events))
    if (event.output == 0 && event.track == APPROX_MARGIN_POSITIVE)
      crossing = std::max(crossing, event.at);

  approx_segment_request same{};
  same.from = approx::rows(record.data(), 1, 3);
  same.to = approx::rows(record.data() + 3, 1, 3);
  same.threshold = approx::rows(record.data() + 6, 1, 3);
  same.width = 1e-6;
  cpu.segment(same, [&](const auto &result) { EXPECT_NEAR(crossing, result.lower[0], 1e-6); });
  EXPECT_GT(crossing, 0.1);
}

TEST_F(CudaEntries, RunTakesItsCountsFromTheHost) {
  const std::span found = onDevice(std::vector<double>(6));
  const std::span unread = onDevice(std::vector<double>(2 * approx_bounds_rows(3)));
  approx_call call{};
  call.queries = 2;
  call.outcomes = onDevice(std::vector<approx_outcome>(2)).data();
  call.buffers =
      buffersFor("alpha-crown.f64", {{"center", {centers.data(), 3, 0}},
                                     {"radius", {onDevice<double>({0.2, 0.2, 0.2}).data(), 0, 0}},
                                     {"clip_low", shared(-HUGE_VAL)},
                                     {"clip_high", shared(HUGE_VAL)},
                                     {"ball", shared(0.0)},
                                     {"norm", shared<int64_t>(2)},
                                     {"forms", shared<int64_t>(0)},
                                     {"parallel", shared<int64_t>(0)},
                                     {"symbols", shared<int64_t>(1)},
                                     {"output_lower", {found.data(), 3, 0}},
                                     {"output_upper", {upper.data(), 3, 0}},
                                     {"bounds", {unread.data(), approx_bounds_rows(3), 0}}});
  request.eps = 0.2;
  request.effort = {APPROX_METHOD_ALPHA_CROWN, APPROX_PRECISION_F64, 3};
  bound();
  const std::vector wanted(lower.begin(), lower.end());
  ASSERT_EQ(model.run(&queue, "alpha-crown.f64", &call, 1, 3, &error), APPROX_OK) << error.message;
  EXPECT_THAT(found, Pointwise(DoubleNear(1e-9), wanted));
  ASSERT_EQ(model.run(&queue, "alpha-crown.f64", &call, 1, 1, &error), APPROX_OK) << error.message;
  EXPECT_THAT(found, testing::Not(Pointwise(DoubleNear(1e-9), wanted)));

  EXPECT_EQ(model.run(&queue, "alpha-crown.f64", &call, -1, 3, &error), APPROX_BAD_INPUT);
  call.buffers.results[0] = call.buffers.arguments[0] = {};
  EXPECT_EQ(model.run(&queue, "alpha-crown.f64", &call, 1, 3, &error), APPROX_BAD_INPUT);
  EXPECT_THAT(error.message, HasSubstr("a buffer is null"));
}

TEST_F(CudaEntries, BadCallsAreErrors) {
  EXPECT_EQ(model.signature("cotangent"), nullptr);
  EXPECT_EQ(model.signature(nullptr), nullptr);
  EXPECT_EQ(model.bounds(nullptr, &request, &error), APPROX_BAD_INPUT);
  EXPECT_EQ(model.bounds(&queue, nullptr, nullptr), APPROX_BAD_INPUT);
  EXPECT_EQ(model.eval(&queue, 1, APPROX_FLOAT64, nullptr, lower.data(), &error), APPROX_BAD_INPUT);
  request.rows = 1;
  EXPECT_EQ(model.bounds(&queue, &request, &error), APPROX_BAD_INPUT);
  request.rows = 0;
  queue.launch = [](auto...) { return 1; };
  EXPECT_EQ(model.bounds(&queue, &request, &error), APPROX_MACHINE_FAILURE);
  queue.launch = nullptr;
  EXPECT_EQ(model.bounds(&queue, &request, &error), APPROX_BAD_INPUT);
  EXPECT_THAT(error.message, HasSubstr("nvcc did not build"));
}

} // namespace
