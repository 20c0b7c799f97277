// What `probability` allows for decimals. The mock network, y = (a, b, -a), adds no rounding of its
// own that could hide a missing term.
#include "MockBounds.h"
#include "approx/approx.h"
#include "spec/RandomInput.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

namespace approx::runtime {
namespace {

/// Bounds the first event's probability at one point. A second query, a plane, keeps the call from
/// becoming a segment's.
Interval probabilityAt(double a, double b, approx_probability_request request) {
  const double centers[] = {a, b, 5, -5};
  const double radii[] = {0, 0, 1, 1};
  request.center = {centers, APPROX_FLOAT64, 2, 2, 0};
  request.eps = {radii, APPROX_FLOAT64, 2, 2, 0};
  request.width = 0.1;
  const auto keep = [](void *context, const approx_probability_result *result) {
    if (result->common.query == 0)
      *static_cast<Interval *>(context) = {result->lower[0], result->upper[0]};
    return 0;
  };
  mock::BoundsModule mock;
  approx_verifier *verifier = nullptr;
  approx_error error;
  Interval bounds{NAN, NAN};
  EXPECT_EQ(approx_create(&mock.module, &verifier, &error), APPROX_OK);
  EXPECT_EQ(approx_probability(verifier, &request, nullptr, keep, &bounds, &error), APPROX_OK)
      << error.message;
  approx_destroy(verifier);
  return bounds;
}

// The double 0.1 is 5.6e-18 above a tenth.
TEST(Probability, AThresholdMayBeADecimal) {
  const double tenth = 0.1;
  approx_probability_request request{};
  request.event = APPROX_EVENT_ABOVE;
  request.threshold = {&tenth, APPROX_FLOAT64, 1, 1, 0};
  EXPECT_EQ(probabilityAt(tenth, 0, request).upper, 1);
  EXPECT_EQ(probabilityAt(0.09, 0, request).upper, 0);
}

TEST(Probability, AWeightOfASpecIsItsDecimal) {
  const std::string spec = "(declare-const Y_0 Real) (declare-const Y_1 Real)"
                           "(declare-const Y_2 Real)"
                           "(assert (> (- (* 0.1 Y_0) Y_1) -1e-18))";
  approx_probability_request request{};
  request.event = APPROX_EVENT_SPEC;
  request.spec = spec.data();
  request.spec_size = std::ssize(spec);
  EXPECT_EQ(probabilityAt(1, 0.1, request).lower, 0);
  EXPECT_EQ(probabilityAt(1, 0.09, request).lower, 1);
}

TEST(Probability, InputsAreCoveredAndProvedBoxesStayWithinTheirDecimals) {
  const RandomInput input({{0.1, 0.7}}, {}, {}, 0);
  const mpq_class lower(-3, 5);
  const mpq_class upper(4, 5);
  Parallelotope inputs;
  input.cover(input.whole(), inputs);
  EXPECT_LE(mpq_class(inputs.center[0]) - inputs.radius[0], lower);
  EXPECT_GE(mpq_class(inputs.center[0]) + inputs.radius[0], upper);
  const Box proved = input.inZ({{0}, {0.5}}).value_or(Box{{0}, {1}});
  EXPECT_GE(mpq_class(proved.lower[0]), mpq_class(1, 10));
  EXPECT_LE(mpq_class(proved.upper[0]), mpq_class(9, 20));
}

} // namespace
} // namespace approx::runtime
