// The elementary functions keep to the error bounds that docs/activations.md states.
#include "Real.h"
#include "ScalarCode.h"

#include "approx/Activations/Elementary.h"

#include <gtest/gtest.h>

#include <bit>
#include <numbers>
#include <random>

namespace approx::test {
namespace {

struct Function {
  const char *name;
  Enclosure (*built)(Enclosure);
  double error; ///< In unit roundoffs.
  Real (*exact)(const Real &);
  double (*inDouble)(double); ///< As good as exact, for f32.
  double reach = INFINITY;
};

#define STANDARD(name, error)                                                                      \
  #name, name, error, [](const Real &x) { return Real::of(mpfr_##name, x); },                      \
      [](double x) { return std::name(x); }

constexpr Function kFunctions[] = {
    {STANDARD(exp, 3)},
    {STANDARD(expm1, 7)},
    {STANDARD(log, 8)},
    {STANDARD(tanh, 10)},
    {STANDARD(erf, 24)},
    {STANDARD(erfc, 24)},
    {STANDARD(atan, 8)},
    {STANDARD(sin, 8), 0x1p26},
    {STANDARD(cos, 8), 0x1p26},
    {"sigmoid", sigmoid, 6, logistic, [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"softplus", softplus, 16, softRamp,
     [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }},
};

/// Gives the estimate, and the two ends of the enclosure.
ScalarCode codeOf(const Function &function, int width) {
  return {width, 1, [&](const Exprs &x) {
            const Enclosure enclosure = function.built(Enclosure::exactly(x[0]));
            return Exprs{function.built(Enclosure::estimate(x[0])).lower, enclosure.lower,
                         enclosure.upper};
          }};
}

/// Checks every `stride`th float32 value, and returns the worst error in unit roundoffs.
double sweep(const Function &function, uint64_t stride) {
  ScalarCode code = codeOf(function, 32);
  double worst = 0;
  std::vector<Column> operands(1);
  Column &x = operands[0];
  for (uint64_t bits = 0; bits >> 32 == 0;) {
    for (x.clear(); x.size() < 2048 && bits >> 32 == 0; bits += stride)
      x.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    const std::vector<Column> y = code.run(operands);
    for (size_t i = 0; i < x.size(); ++i) {
      const double exact = function.inDouble(x[i]);
      bool right = !(y[1][i] > exact) && !(y[2][i] < exact);
      if (std::isnan(exact) || std::abs(x[i]) > function.reach)
        right = right && std::isnan(y[0][i]);
      else if (std::isinf(y[0][i]))
        right = right && exact / std::copysign(FLT_MAX, y[0][i]) > 1 - function.error * 0x1p-24;
      else if (!(std::abs(y[0][i] - exact) <= 0x1p-100)) {
        const double error = std::abs(y[0][i] / exact - 1) * 0x1p24;
        worst = std::max(worst, error);
        right = right && error <= function.error;
      }
      if (!right) {
        ADD_FAILURE() << "at " << x[i] << ": " << y[0][i] << " for " << exact;
        return worst;
      }
    }
  }
  return worst;
}

/// Of every size, most of them moderate, and some next to where a reduction changes its step.
Column seededDoubles(uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Column x{0, 0.5, -0.5, 1, 5e-324, -707, -745, 709.7, 2 * std::numbers::pi};
  for (int draw = 0; draw < 1500; ++draw) {
    for (const double scale : {1.0, 2.0, 7.0, 30.0, 709.0, std::exp2(1000 * uniform(random))})
      x.push_back(scale * uniform(random));
    x.push_back((std::round(4 * uniform(random)) + 0.5) * std::numbers::ln2 + uniform(random) / 99);
    x.push_back(std::round(std::exp2(25 * std::abs(uniform(random)))) * std::numbers::pi / 2);
    x.push_back(std::exp2(36 + 10 * uniform(random)));
  }
  return x;
}

class Elementary : public testing::TestWithParam<Function> {};

TEST_P(Elementary, KeepsItsBoundInFloat64) {
  const Function &function = GetParam();
  const Column x = seededDoubles(1);
  const std::vector<Column> y = codeOf(function, 64).run({x});
  double worst = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const Real exact = function.exact(x[i]);
    if (std::isnan(exact.nearest()))
      continue;
    ASSERT_TRUE(std::isnan(y[1][i]) || y[1][i] <= exact) << x[i];
    ASSERT_TRUE(std::isnan(y[2][i]) || exact <= y[2][i]) << x[i];
    if (std::abs(x[i]) > function.reach || y[0][i] == exact.nearest())
      continue;
    const double absolute = std::isinf(function.reach) ? 0x1p-900 : 0x1p-76;
    const double error = std::abs((y[0][i] - exact).nearest()) - absolute;
    ASSERT_LE(error, function.error * 0x1p-53 * std::abs(exact.nearest())) << x[i];
    worst = std::max(worst, error * 0x1p53 / std::abs(exact.nearest()));
  }
  RecordProperty("worst", std::to_string(worst));
}

TEST_P(Elementary, KeepsItsBoundInFloat32) {
  RecordProperty("worst", std::to_string(sweep(GetParam(), 4099)));
}

// Takes minutes for each function. Run it with --gtest_also_run_disabled_tests.
TEST_P(Elementary, DISABLED_KeepsItsBoundOnEveryFloat32) {
  RecordProperty("worst", std::to_string(sweep(GetParam(), 1)));
}

INSTANTIATE_TEST_SUITE_P(, Elementary, testing::ValuesIn(kFunctions),
                         [](const auto &info) { return info.param.name; });

} // namespace
} // namespace approx::test
